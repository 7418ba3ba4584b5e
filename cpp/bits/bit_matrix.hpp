// Sets as runs of words, and a matrix with one such set in each row.
#pragma once

#include "bits/simd.hpp"

namespace lexiclique {

constexpr size_t words_for(size_t bits) { return ceil_div(bits, kWordBits); }
constexpr Word bit_of(size_t index) { return Word{1} << (index % kWordBits); }

inline bool has(const Word* set, size_t index) {
  return set[index / kWordBits] >> (index % kWordBits) & 1;
}
inline void insert(Word* set, size_t index) { set[index / kWordBits] |= bit_of(index); }
inline void erase(Word* set, size_t index) { set[index / kWordBits] &= ~bit_of(index); }

// Inserts 0 … count − 1 into an empty set.
inline void insert_first(Word* set, size_t count) {
  std::fill_n(set, count / kWordBits, ~Word{0});
  if (count % kWordBits) set[count / kWordBits] = bit_of(count) - 1;
}

inline size_t count_members(const Word* set, size_t words) {
  size_t count = 0;
  for (size_t w = 0; w < words; ++w) count += std::popcount(set[w]);
  return count;
}

inline bool meet(const Word* a, const Word* b, size_t words) {
  Word common = 0;
  for (size_t w = 0; w < words; ++w) common |= a[w] & b[w];
  return common != 0;
}

// Writes the common members of two sets, and returns their number.
inline size_t intersect(const Word* a, const Word* b, size_t words, Word* common) {
  Lanes counts{};
  size_t w = 0;
  for (; w + kLanes <= words; w += kLanes) {
    const Lanes some = load_lanes(a + w) & load_lanes(b + w);
    store_lanes(common + w, some);
    counts += popcount_lanes(some);
  }
  size_t count = sum_lanes(counts);
  for (; w < words; ++w) {
    common[w] = a[w] & b[w];
    count += std::popcount(common[w]);
  }
  return count;
}

// Empty words are passed over without a branch for each, which would often be mispredicted.
template <class Visit>
inline void for_each_member(const Word* set, size_t words, Visit visit) {
  for (size_t begin = 0; begin < words; begin += kWordBits) {
    const size_t size = std::min(kWordBits, words - begin);
    Word occupied = 0;
    const size_t in_vectors = size - size % kLanes;
    for (size_t i = 0; i < in_vectors; i += kLanes)
      occupied |= Word{nonzero_lanes(load_lanes(set + begin + i))} << i;
    for (size_t i = in_vectors; i < size; ++i) occupied |= Word{set[begin + i] != 0} << i;
    for (; occupied; occupied &= occupied - 1) {
      const size_t w = begin + std::countr_zero(occupied);
      for (Word left = set[w]; left; left &= left - 1)
        visit(static_cast<Index>(w * kWordBits + std::countr_zero(left)));
    }
  }
}

constexpr size_t kListOverrun = 4;

// Writes the members to a list that has room for kListOverrun more, and returns their number. So
// many are taken from a word at a time, whether it has them or not, so that few branches depend on
// the bits.
inline size_t list_members(const Word* set, size_t words, Index* list) {
  size_t size = 0;
  for (size_t w = 0; w < words; ++w) {
    Word left = set[w];
    Index* next = list + size;
    size += std::popcount(left);
    do {
      for (size_t i = 0; i < kListOverrun; ++i) {
        *next++ = w * kWordBits + std::countr_zero(left);
        left &= left - 1;
      }
    } while (left);
  }
  return size;
}

// As list_members, but quicker where most words are empty.
inline size_t list_sparse(const Word* set, size_t words, Index* list) {
  Index* next = list;
  for_each_member(set, words, [&](Index member) { *next++ = member; });
  return next - list;
}

// The member that has `rank` members below it.
inline Index nth_member(const Word* set, size_t rank) {
  size_t w = 0;
  for (; rank >= size_t(std::popcount(set[w])); ++w) rank -= std::popcount(set[w]);
  return static_cast<Index>(w * kWordBits + nth_bit(set[w], rank));
}

class BitMatrix {
 public:
  BitMatrix() = default;
  // All zeros. Rows are padded, with zeros, to 1, 2, 4, 8 or a multiple of 8 words. A whole vector
  // register can be read from any row.
  BitMatrix(size_t rows, size_t columns)
      : rows_(rows),
        columns_(columns),
        words_(padded(words_for(columns))),
        bits_(rows * words_ + kLanes) {
    std::fill(bits_.begin(), bits_.end(), 0);
  }

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t words() const { return words_; }
  Word* operator[](size_t row) { return bits_.data() + row * words_; }
  const Word* operator[](size_t row) const { return bits_.data() + row * words_; }
  bool operator==(const BitMatrix&) const = default;

  BitMatrix transposed() const;
  // For a symmetric matrix: the rows and columns that `order` names, in that order.
  BitMatrix induced(Indices order) const;
  // Makes a square matrix symmetric, given its lower triangle and zeros above it.
  void mirror_lower_triangle();
  // Flips every bit of a square matrix, and clears the diagonal.
  void complement_off_diagonal();

 private:
  static size_t padded(size_t words) {
    return words <= 8 ? std::bit_ceil(words) : ceil_div(words, 8) * 8;
  }

  size_t rows_ = 0, columns_ = 0, words_ = 0;
  Buffer<Word> bits_;
};

}  // namespace lexiclique
