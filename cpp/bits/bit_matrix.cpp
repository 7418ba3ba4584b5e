#include "bits/bit_matrix.hpp"

#include <algorithm>

namespace lexiclique {
namespace {

// Writes the transpose of word `word` of up to 64 rows; row_at(i) gives the i-th of them.
template <class RowAt>
void read_transposed(size_t rows, size_t word, RowAt row_at, Word* block) {
  if (rows >= kWordBits) {
    for (size_t i = 0; i < kWordBits; ++i) block[i] = row_at(i)[word];
  } else {
    std::fill_n(block, kWordBits, 0);
    for (size_t i = 0; i < rows; ++i) block[i] = row_at(i)[word];
  }
  transpose_block(block);
}

// Calls write(row, word, bits) for each word of the transpose that comes from a chosen block.
template <class Chosen, class Write>
void transpose_blocks(const BitMatrix& matrix, Chosen chosen, Write write) {
  alignas(64) Word block[kWordBits];
  for (size_t top = 0; top < matrix.rows(); top += kWordBits) {
    for (size_t left = 0; left < matrix.columns() && chosen(top, left); left += kWordBits) {
      read_transposed(
          matrix.rows() - top, left / kWordBits, [&](size_t i) { return matrix[top + i]; }, block);
      for (size_t i = 0; i < std::min(kWordBits, matrix.columns() - left); ++i)
        write(left + i, top / kWordBits, block[i]);
    }
  }
}

}  // namespace

BitMatrix BitMatrix::transposed() const {
  BitMatrix result(columns_, rows_);
  transpose_blocks(
      *this, [](size_t, size_t) { return true; },
      [&](size_t row, size_t word, Word bits) { result[row][word] = bits; });
  return result;
}

void BitMatrix::mirror_lower_triangle() {
  transpose_blocks(
      *this, [](size_t top, size_t left) { return left <= top; },
      [&](size_t row, size_t word, Word bits) { (*this)[row][word] |= bits; });
}

// By symmetry, column v of the chosen rows is row v of the result. So one transpose is enough.
BitMatrix BitMatrix::induced(Indices order) const {
  BitMatrix result(order.size(), order.size());
  Buffer<Word> chosen(words_, 0);
  for (Index index : order) insert(chosen.data(), index);
  Buffer<Word> columns(words_ * kWordBits);
  for (size_t top = 0; top < order.size(); top += kWordBits) {
    for (size_t word = 0; word < words_; ++word) {
      if (chosen[word] == 0) continue;
      read_transposed(
          order.size() - top, word, [&](size_t i) { return (*this)[order[top + i]]; },
          &columns[word * kWordBits]);
    }
    for (size_t row = 0; row < order.size(); ++row)
      result[row][top / kWordBits] = columns[order[row]];
  }
  return result;
}

void BitMatrix::complement_off_diagonal() {
  Buffer<Word> all(words_, 0);
  insert_first(all.data(), columns_);
  for (size_t row = 0; row < rows_; ++row) {
    Word* bits = (*this)[row];
    for (size_t w = 0; w < all.size(); ++w) bits[w] ^= all[w];
    erase(bits, row);
  }
}

}  // namespace lexiclique
