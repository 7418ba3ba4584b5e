#pragma once

#include "population/matrix.hpp"

namespace lexiclique {

// 1 − the mean Pearson correlation over pairs of rows. Rows that are constant or not finite are
// left out; NaN if fewer than two are left.
double correlation_diversity(const Matrix& matrix, Runtime& runtime);

}  // namespace lexiclique
