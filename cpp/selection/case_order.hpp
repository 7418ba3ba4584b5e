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
    drawn_[used_++] = on_case;
    return on_case;
  }

  // Draws cases until one is wanted, or `most` are drawn, or none is left.
  template <class IsWanted>
  void next_until(Random& random, size_t most, IsWanted is_wanted) {
    const size_t end = used_ + std::min(most, left());
    Random own = random;  // a copy can stay in a register
    while (used_ < end && !is_wanted(next(own))) continue;
    random = own;
  }

  // Undoes the last draws, which were without weights.
  void take_back(size_t count) {
    for (; count > 0; --count) {
      --used_;
      unused_[places_[used_]] = drawn_[used_];
    }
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
    const Index place = random.below(left());
    places_[used_] = place;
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
    sums_[node] = weight;
    for (double sum = weight; node > 1; node /= 2) {
      sum += sums_[node ^ 1];
      sums_[node / 2] = sum;
    }
  }

  std::vector<Index> unused_;  // the first left() of these
  Buffer<Index> drawn_;
  Buffer<Index> places_;  // where in unused_ each was drawn from
  size_t used_ = 0;
  std::span<const double> weights_;
  std::vector<double> sums_;  // node n has the children 2n and 2n + 1; the leaves are the cases
};

}  // namespace lexiclique
