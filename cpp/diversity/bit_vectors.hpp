// Vectors of small codes, stored as bit planes, for Hamming distances to many vectors at once.
//
// 64 cases make a block, which has as many planes as its widest code has bits. Two vectors differ
// on a case if any plane differs. A plane lists one word for each vector, so a vector register
// compares several vectors, and nothing has to be summed across its lanes.
#pragma once

#include "bits/bit_matrix.hpp"
#include "bits/doubles.hpp"

namespace lexiclique {

class BitVectors {
 public:
  explicit BitVectors(size_t count) : stride_(ceil_div(count, kStep) * kStep + kLanes) {}

  // Vectors with one bit for each case: the given rows of a matrix.
  BitVectors(const BitMatrix& matrix, Indices rows) : BitVectors(rows.size()) {
    for (size_t w = 0; w < words_for(matrix.columns()); ++w) add_block(1);
    allocate();
    for (size_t i = 0; i < rows.size(); ++i)
      for (size_t w = 0; w < depths_.size(); ++w) plane(w)[i] = matrix[rows[i]][w];
  }

  // Returns the number of the block's first plane.
  size_t add_block(size_t depth) {
    depths_.push_back(depth);
    return std::exchange(planes_, planes_ + depth);
  }
  void allocate() { words_.assign(planes_ * stride_, 0); }
  size_t planes() const { return planes_; }
  Word* plane(size_t number) { return &words_[number * stride_]; }

  // Writes the distances from one vector to the first `count`.
  template <class Distance>
  void distances_from(size_t origin, size_t count, Distance* distances) const {
    for (size_t begin = 0; begin < count; begin += kStep) {
      Lanes totals[kRegisters] = {};
      const Word* plane = words_.data();
      for (size_t depth : depths_) {
        Lanes differing[kRegisters] = {};
#pragma GCC unroll 1
        for (; depth > 0; --depth, plane += stride_)
          for (size_t r = 0; r < kRegisters; ++r)
            differing[r] |= load_lanes(plane + begin + r * kLanes) ^ plane[origin];
        for (size_t r = 0; r < kRegisters; ++r) totals[r] += popcount_lanes(differing[r]);
      }
      Distance narrow[kStep];
      for (size_t r = 0; r < kRegisters; ++r) store_counts(totals[r], narrow + r * kLanes);
      if (count - begin >= kStep) {  // a copy of a fixed size is inlined
        std::copy_n(narrow, kStep, distances + begin);
      } else {
        std::copy_n(narrow, count - begin, distances + begin);
      }
    }
  }

 private:
  // A count in the low bits of 2^52 reads as 2^52 + count. AVX2 has no such conversion of its own.
  static void store_counts(Lanes counts, double* out) {
    const Doubles some = Doubles(counts | std::bit_cast<Word>(0x1p52)) - 0x1p52;
    std::memcpy(out, &some, sizeof some);
  }
  static void store_counts(Lanes counts, std::uint16_t* out) {
    using Narrow = std::uint16_t __attribute__((vector_size(kLanes * 2)));
    const Narrow some = __builtin_convertvector(counts, Narrow);
    std::memcpy(out, &some, sizeof some);
  }

  static constexpr size_t kRegisters = 4, kStep = kRegisters * kLanes;

  size_t stride_;  // words from one plane to the next
  size_t planes_ = 0;
  std::vector<size_t> depths_;  // how many planes each block has
  Buffer<Word> words_;
};

}  // namespace lexiclique
