// Vectors of small codes, stored as bit planes, for Hamming distances to many vectors at once.
//
// 64 cases make a block, which has as many planes as its widest code has bits. Two vectors differ
// on a case if any plane differs. A plane lists one word for each vector, so a vector register
// compares several vectors, and nothing has to be summed across its lanes.
#pragma once

#include "bits/bit_matrix.hpp"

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
        for (; depth > 0; --depth, plane += stride_)
          for (size_t r = 0; r < kRegisters; ++r)
            differing[r] |= load_lanes(plane + begin + r * kLanes) ^ plane[origin];
        for (size_t r = 0; r < kRegisters; ++r) totals[r] += popcount_lanes(differing[r]);
      }
      Word counts[kStep];
      std::memcpy(counts, totals, sizeof counts);
      Distance narrow[kStep];
      for (size_t i = 0; i < kStep; ++i) narrow[i] = static_cast<std::int32_t>(counts[i]);
      if (count - begin >= kStep) {
        std::copy_n(narrow, kStep, distances + begin);
      } else {
        std::copy_n(narrow, count - begin, distances + begin);
      }
    }
  }

 private:
  static constexpr size_t kRegisters = 4, kStep = kRegisters * kLanes;

  size_t stride_, planes_ = 0;
  std::vector<size_t> depths_;
  Buffer<Word> words_;
};

}  // namespace lexiclique
