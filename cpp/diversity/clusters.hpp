// Average-linkage clusters of elitized vectors (Helmuth, McPhee & Spector 2016).
#pragma once

#include "bits/bit_matrix.hpp"
#include "runtime/runtime.hpp"

namespace lexiclique {

// Two clusters merge while their mean distance is below numerator / denominator.
struct Cut {
  std::uint64_t numerator, denominator;
  bool merge_at_limit;  // and also when it equals that
};

// Labels each row with its cluster; clusters are numbered in the order of their first rows.
// Identical rows always share a cluster.
std::vector<Index> cluster_labels(const BitMatrix& elitized, const Cut& cut, Runtime& runtime);

}  // namespace lexiclique
