// DALex under low pressure, where many cases count in every event: a matrix product.
#pragma once

#include "population/duplicates.hpp"
#include "selection/selection.hpp"

namespace lexiclique {

// `contenders` are representatives whose errors are all finite; a case's errors count `scales`
// times.
void select_by_product(const Matrix& matrix, const Duplicates& duplicates, Indices contenders,
                       std::span<const double> scales, double pressure, Draws draws,
                       Runtime& runtime);

}  // namespace lexiclique
