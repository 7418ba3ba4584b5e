// What a matrix of floating-point values could be stored as, with nothing lost.
#pragma once

#include "population/matrix.hpp"

namespace lexiclique {

struct Survey {
  bool is_whole = true;    // every value is a whole number or infinite; none is NaN
  bool fits_float = true;  // every value is NaN or survives as a float
  double lowest = kInfinity, highest = -kInfinity;  // known only if is_whole
};

Survey survey(const Matrix& matrix);

}  // namespace lexiclique
