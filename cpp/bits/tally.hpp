// A counter for every vertex, stored as bit planes: counting a whole set is a ripple of XORs.
#pragma once

#include "bits/bitset.hpp"

namespace lexiclique {

template <size_t W>
class Tally {
 public:
  Tally(size_t words, size_t greatest)
      : words_(words),
        planes_(std::max<size_t>(1, std::bit_width(greatest))),
        bits_(planes_ * words, 0) {}

  // The vertex's count must be 0.
  void set(Index v, size_t count) {
    for (size_t p = 0; p < planes_; ++p)
      plane(p)[v / kWordBits] |= Word(count >> p & 1) << v % kWordBits;
  }

  void increment(const Word* set) { ripple<true>(set); }
  void decrement(const Word* set) { ripple<false>(set); }

  // Cuts `set` down to its members with the greatest count.
  void keep_greatest(Bitset<W>& set) {
    for (size_t p = planes_; p-- > 0;)
      if (set.meets(plane(p))) set.keep(plane(p));
  }

  void keep_below_two(Bitset<W>& set) {
    for (size_t p = 1; p < planes_; ++p) set.drop(plane(p));
  }

  // Forgets the planes that are 0 throughout `set`, whose counts must not grow again.
  void trim_to(const Bitset<W>& set) {
    while (planes_ > 1 && !set.meets(plane(planes_ - 1))) --planes_;
  }

  // The vertices whose count is odd.
  const Word* odd() { return plane(0); }

 private:
  using Part = typename Bitset<W>::Part;

  size_t words() const { return W ? W : words_; }
  Word* plane(size_t p) { return &bits_[p * words()]; }

  // The carry stays in a register all the way up.
  template <bool kUpwards>
  void ripple(const Word* set) {
    Word* const bits = bits_.data();
    const size_t width = words(), planes = planes_;
    for (size_t w = 0; w < width; w += Bitset<W>::kStep) {
      Part carry = Bitset<W>::part(set, w);
      for (size_t p = 0; p < planes; ++p) {
        const Part sum = Bitset<W>::part(bits + p * width, w) ^ carry;
        std::memcpy(bits + p * width + w, &sum, sizeof sum);
        carry &= kUpwards ? ~sum : sum;
      }
    }
  }

  size_t words_, planes_;
  Buffer<Word> bits_;  // plane after plane, the least significant first
};

}  // namespace lexiclique
