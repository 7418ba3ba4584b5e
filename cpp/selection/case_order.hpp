// A random order of the cases, drawn one at a time: most events end after a few.
#pragma once

#include <bit>

#include "runtime/random.hpp"

namespace lexiclique {

// Without weights this is a Fisher–Yates shuffle; with them, a descent through a tree of sums.
// restart() restores the very first state, so that no event depends on the one before it.
class CaseOrder {
 public:
  CaseOrder(size_t cases, std::span<const double> weights)
      : unused_(all_indices(cases)), drawn_(cases), places_(cases), weights_(weights) {
    if (weights.empty()) return;
    sums_.assign(2 * std::bit_ceil(cases), 0);
    for (size_t c = 0; c < cases; ++c) set_weight(c, weights[c]);
  }

  size_t left() const { return drawn_.size() - used_; }
  Indices drawn() const { return {drawn_.data(), used_}; }

  Index next(Random& random) {
    const Index on_case = weights_.empty() ? take_uniform(random) : take_weighted(random);
    return drawn_[used_++] = on_case;
  }

  void restart() {
    for (size_t i = 0; i < used_; ++i) {
      if (weights_.empty()) {
        unused_[places_[i]] = places_[i];
      } else {
        set_weight(drawn_[i], weights_[drawn_[i]]);
      }
    }
    used_ = 0;
  }

 private:
  Index take_uniform(Random& random) {
    const Index place = places_[used_] = random.below(left());
    return std::exchange(unused_[place], unused_[left() - 1]);
  }

  Index take_weighted(Random& random) {
    const size_t leaves = sums_.size() / 2;
    double point = random.fraction() * sums_[1];
    size_t node = 1;
    while (node < leaves) {
      node *= 2;
      const bool right = (point >= sums_[node]) & (sums_[node + 1] > 0);
      point -= right ? sums_[node] : 0;
      node += right;
    }
    set_weight(node - leaves, 0);
    return node - leaves;
  }

  void set_weight(size_t on_case, double weight) {
    size_t node = sums_.size() / 2 + on_case;
    for (sums_[node] = weight; node > 1; node /= 2) sums_[node / 2] = weight += sums_[node ^ 1];
  }

  std::vector<Index> unused_;
  Buffer<Index> drawn_, places_;
  size_t used_ = 0;
  std::span<const double> weights_;
  std::vector<double> sums_;
};

}  // namespace lexiclique
