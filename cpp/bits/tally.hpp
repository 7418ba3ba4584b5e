// A counter for every vertex, stored as bit planes: counting a whole set is a ripple of XORs.
#pragma once

#include "bits/bitset.hpp"

namespace lexiclique {

template <size_t W>
class Tally {
 public:
  Tally(size_t words, size_t greatest)
      : planes_(std::max<size_t>(1, std::bit_width(greatest)), Bitset<W>(words)), work_(words) {}

  // The vertex's count must be 0.
  void set(Index v, size_t count) {
    for (size_t p = 0; p < planes_.size(); ++p)
      planes_[p].data()[v / kWordBits] |= Word(count >> p & 1) << v % kWordBits;
  }

  void increment(const Word* set) {
    work_.assign(set);
    for (Bitset<W>& plane : planes_) plane.flip(work_), work_.drop(plane);
  }

  void decrement(const Word* set) {
    work_.assign(set);
    for (Bitset<W>& plane : planes_) plane.flip(work_), work_.keep(plane);
  }

  void keep_greatest(Bitset<W>& set) {
    for (auto plane = planes_.rbegin(); plane != planes_.rend(); ++plane)
      if (set.meets(*plane)) set.keep(*plane);
  }

  void keep_below_two(Bitset<W>& set) const {
    for (size_t p = 1; p < planes_.size(); ++p) set.drop(planes_[p]);
  }

  const Bitset<W>& odd() const { return planes_[0]; }

 private:
  std::vector<Bitset<W>> planes_;  // least significant first
  Bitset<W> work_;
};

}  // namespace lexiclique
