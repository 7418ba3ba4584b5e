// The only file with intrinsics. The core is compiled once for each instruction set; everything
// else is written as plain loops over these operations, and left to the compiler's vectoriser.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#include "runtime/buffer.hpp"

namespace lexiclique {

using Word = std::uint64_t;
constexpr size_t kWordBits = 64;
static_assert(std::endian::native == std::endian::little);

#if defined(__AVX512VPOPCNTDQ__)
#define LEXICLIQUE_AVX512 1
constexpr size_t kLanes = 8;
#elif defined(__AVX2__)
constexpr size_t kLanes = 4;
#else
constexpr size_t kLanes = 2;
#endif

// One vector register of words.
using Lanes = Word __attribute__((vector_size(kLanes * sizeof(Word))));

inline Lanes load_lanes(const Word* words) {
  Lanes lanes;
  std::memcpy(&lanes, words, sizeof lanes);
  return lanes;
}

inline Lanes popcount_lanes(Lanes x) {
#if LEXICLIQUE_AVX512
  return Lanes(_mm512_popcnt_epi64(__m512i(x)));
#elif defined(__AVX2__)
  const __m256i in_nibble =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  const __m256i low = _mm256_shuffle_epi8(in_nibble, __m256i(x & 0x0f0f0f0f0f0f0f0f));
  const __m256i high = _mm256_shuffle_epi8(in_nibble, __m256i((x >> 4) & 0x0f0f0f0f0f0f0f0f));
  return Lanes(_mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256()));
#else
  return Lanes{Word(std::popcount(x[0])), Word(std::popcount(x[1]))};
#endif
}

// Bit i is set where byte i of 64 is 0xff; the others must be 0.
inline Word pack_flags(const std::uint8_t* flags) {
#if LEXICLIQUE_AVX512
  return _mm512_movepi8_mask(_mm512_loadu_si512(flags));
#else
  Word packed = 0;
#if defined(__AVX2__)
  for (size_t i = 0; i < kWordBits; i += 32) {
    const __m256i part = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + i));
    packed |= Word(std::uint32_t(_mm256_movemask_epi8(part))) << i;
  }
#else
  for (size_t i = 0; i < kWordBits; i += 8) {
    Word part;
    std::memcpy(&part, flags + i, 8);
    packed |= ((part & 0x8040201008040201) * 0x0101010101010101) >> 56 << i;
  }
#endif
  return packed;
#endif
}

// Sets bit i of `bits` to test(i), for every i < count.
template <class Test>
inline void pack_bits(size_t count, Word* bits, Test test) {
  alignas(64) std::uint8_t flags[kWordBits] = {};
  const auto full_word = [&](size_t begin) {
#pragma omp simd
    for (size_t i = 0; i < kWordBits; ++i) flags[i] = test(begin + i) ? 0xff : 0;
    return pack_flags(flags);
  };
  if (count < kWordBits) {
    for (size_t i = 0; i < count; ++i) flags[i] = test(i) ? 0xff : 0;
    if (count > 0) bits[0] = pack_flags(flags);
    return;
  }
  for (size_t word = 0; word * kWordBits < count; ++word) {
    // A short last word is read as a full one that overlaps its neighbour.
    const size_t begin = std::min(word * kWordBits, count - kWordBits);
    bits[word] = full_word(begin) >> (word * kWordBits - begin);
  }
}

// The position of the set bit that has `rank` set bits below it.
inline size_t nth_bit(Word word, size_t rank) {
#if LEXICLIQUE_AVX512  // pdep is microcoded on some processors that have only AVX2
  return std::countr_zero(_pdep_u64(Word{1} << rank, word));
#else
  for (; rank > 0; --rank) word &= word - 1;
  return std::countr_zero(word);
#endif
}

// Transposes 64 × 64 bits in place, by swapping ever smaller off-diagonal squares.
inline void transpose_block(Word* block) {
  const auto swap_squares = [&]<size_t side>(Word low_columns) {
    for (size_t corner = 0; corner < kWordBits; corner += 2 * side) {
      for (size_t row = corner; row < corner + side; ++row) {
        const Word change = ((block[row] >> side) ^ block[row + side]) & low_columns;
        block[row] ^= change << side;
        block[row + side] ^= change;
      }
    }
  };
  swap_squares.template operator()<32>(0x00000000ffffffff);
  swap_squares.template operator()<16>(0x0000ffff0000ffff);
  swap_squares.template operator()<8>(0x00ff00ff00ff00ff);
  swap_squares.template operator()<4>(0x0f0f0f0f0f0f0f0f);
  swap_squares.template operator()<2>(0x3333333333333333);
  swap_squares.template operator()<1>(0x5555555555555555);
}

// The lanes whose bit is set in the low bits of `mask`, as all ones.
inline Lanes spread_bits(Word mask) {
  Lanes own_bit;
  for (size_t lane = 0; lane < kLanes; ++lane) own_bit[lane] = Word{1} << lane;
  return Lanes((own_bit & mask) != 0);
}

using Doubles = double __attribute__((vector_size(sizeof(Lanes))));

// values[i] += amount, for each member i of a set; `values` covers all its words.
inline void add_where(const Word* set, size_t words, double amount, double* values) {
  for (size_t w = 0; w < words; ++w) {
    for (size_t bit = 0; bit < kWordBits && set[w]; bit += kLanes) {
      Doubles some;
      std::memcpy(&some, values + w * kWordBits + bit, sizeof some);
      some += Doubles(spread_bits(set[w] >> bit) & std::bit_cast<Word>(amount));
      std::memcpy(values + w * kWordBits + bit, &some, sizeof some);
    }
  }
}

// The sum of values[i] over a set's members, added in the same order on every instruction set.
inline double sum_where(const Word* set, size_t words, const double* values) {
  constexpr size_t kSums = 32;
  Doubles sums[kSums / kLanes] = {};
  for (size_t w = 0; w < words; ++w) {
    if (set[w] == 0) continue;
    for (size_t bit = 0; bit < kWordBits; bit += kLanes) {
      Lanes some;
      std::memcpy(&some, values + w * kWordBits + bit, sizeof some);
      sums[bit % kSums / kLanes] += Doubles(spread_bits(set[w] >> bit) & some);
    }
  }
  double total = 0;
  for (size_t i = 0; i < kSums; ++i) total += sums[i / kLanes][i % kLanes];
  return total;
}

struct Sides {
  size_t below = 0, above = 0;
};

// Copies the values below and above `pivot` to two lists, each with room for kLanes more than
// `count`. Either list may be `values` itself.
inline Sides split_around(double pivot, const double* values, size_t count, double* below,
                          double* above) {
  Sides sides;
  size_t i = 0;
#if LEXICLIQUE_AVX512
  for (const __m512d pivots = _mm512_set1_pd(pivot); i < count; i += kLanes) {
    const __mmask8 present = count - i >= kLanes ? 0xff : (1u << (count - i)) - 1;
    const __m512d some = _mm512_mask_loadu_pd(pivots, present, values + i);
    const auto append = [&](__mmask8 chosen, double* list, size_t& size) {
      _mm512_storeu_pd(list + size, _mm512_maskz_compress_pd(chosen, some));
      size += std::popcount(chosen);
    };
    append(_mm512_cmp_pd_mask(some, pivots, _CMP_LT_OQ), below, sides.below);
    append(_mm512_cmp_pd_mask(some, pivots, _CMP_GT_OQ), above, sides.above);
  }
#elif defined(__AVX2__)
  alignas(32) static constexpr auto kCompress = [] {
    std::array<std::array<int, 8>, 16> table{};
    for (int chosen = 0; chosen < 16; ++chosen)
      for (int half = 0, size = 0; half < 8; ++half)
        if (chosen >> (half / 2) & 1) table[chosen][size++] = half;
    return table;
  }();
  for (const __m256d pivots = _mm256_set1_pd(pivot); i + kLanes <= count; i += kLanes) {
    const __m256d some = _mm256_loadu_pd(values + i);
    const auto append = [&](__m256d verdicts, double* list, size_t& size) {
      const unsigned chosen = _mm256_movemask_pd(verdicts);
      const __m256i order = _mm256_load_si256(reinterpret_cast<const __m256i*>(&kCompress[chosen]));
      _mm256_storeu_pd(list + size, __m256d(_mm256_permutevar8x32_ps(__m256(some), order)));
      size += std::popcount(chosen);
    };
    append(_mm256_cmp_pd(some, pivots, _CMP_LT_OQ), below, sides.below);
    append(_mm256_cmp_pd(some, pivots, _CMP_GT_OQ), above, sides.above);
  }
#endif
  for (; i < count; ++i) {
    const double value = values[i];
    below[sides.below] = above[sides.above] = value;
    sides.below += value < pivot;
    sides.above += value > pivot;
  }
  return sides;
}

}  // namespace lexiclique
