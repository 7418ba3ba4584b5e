// DALex's two ways to find the least weighted sum. They draw the weights differently, so the choice
// between them is a part of what a seed means.
#pragma once

#include "selection/selection.hpp"

namespace lexiclique {

struct Contest {
  const Matrix& matrix;
  const Duplicates& duplicates;
  Indices contenders;              // the representatives whose errors are all finite
  std::span<const double> scales;  // for each case, what its errors are multiplied by
  double pressure;
};

// For high pressure, where few cases count in any one event.
void select_by_screening(const Contest& contest, Draws draws, Runtime& runtime);

// For low pressure, where many do.
void select_by_product(const Contest& contest, Draws draws, Runtime& runtime);

}  // namespace lexiclique
