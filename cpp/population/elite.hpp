// Who is elite where, one bit for each individual and case.
#pragma once

#include "bits/bit_matrix.hpp"
#include "population/duplicates.hpp"

namespace lexiclique {

struct Elite {
  BitMatrix by_case;  // for each case, its elite
  BitMatrix by_row;   // for each individual, the cases on which it is elite
  bool complete;      // the bits tell all: whoever is not elite on a case ties with the others
};

// Those with exactly the best error. `rows` must include every distinct vector; the bits of the
// other rows may be left unset.
Elite find_elite(const Matrix& matrix, Indices rows, Runtime& runtime);

struct Grouped {
  Duplicates duplicates;
  Elite elite;  // covers at least the representatives
};

Grouped find_duplicates_and_elite(const Matrix& matrix, Runtime& runtime);

}  // namespace lexiclique
