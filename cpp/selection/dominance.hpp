// The vectors that lexicase can select at all: elite somewhere, and dominated by no other.
#pragma once

#include "population/duplicates.hpp"
#include "population/elite.hpp"

namespace lexiclique {

// Returns representatives, in ascending order.
std::vector<Index> pareto_boundary(const Matrix& matrix, const Duplicates& duplicates,
                                   const Elite& elite, Runtime& runtime);

}  // namespace lexiclique
