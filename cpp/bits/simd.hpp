// Vector kernels on bits. The core is compiled once for each instruction set. Intrinsics stay in
// this folder; all other code is plain loops, which the compiler vectorises.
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

inline void store_lanes(Word* words, Lanes lanes) { std::memcpy(words, &lanes, sizeof lanes); }

// Bit i is set where lane i is not zero.
inline unsigned nonzero_lanes(Lanes x) {
#if LEXICLIQUE_AVX512
  return _mm512_test_epi64_mask(__m512i(x), __m512i(x));
#elif defined(__AVX2__)
  return 0xf ^ _mm256_movemask_pd(__m256d(x == 0));
#else
  return (x[0] != 0) | (x[1] != 0) << 1;
#endif
}

inline bool any_bit(Lanes x) {
#if defined(__AVX2__) && !LEXICLIQUE_AVX512
  return !_mm256_testz_si256(__m256i(x), __m256i(x));
#else
  return nonzero_lanes(x) != 0;
#endif
}

inline Word or_lanes(Lanes x) {
  Word any = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) any |= x[lane];
  return any;
}

inline Word sum_lanes(Lanes x) {
#if LEXICLIQUE_AVX512
  const __m256i four = _mm256_add_epi64(_mm512_maskz_extracti64x4_epi64(0xf, __m512i(x), 0),
                                        _mm512_maskz_extracti64x4_epi64(0xf, __m512i(x), 1));
  const __m128i two =
      _mm_add_epi64(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));
  return _mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
#else
  Word sum = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) sum += x[lane];
  return sum;
#endif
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

// Each lane's partner: the lane whose number differs from its own by `distance`.
template <size_t distance, size_t... lane>
Lanes partner_lanes(Lanes x, std::index_sequence<lane...>) {
  return Lanes{x[lane ^ distance]...};
}

// Transposes 64 × 64 bits in place, by swapping ever smaller off-diagonal squares.
inline void transpose_block(Word* block) {
  constexpr size_t kRegisters = kWordBits / kLanes;
  Lanes rows[kRegisters];
  std::memcpy(rows, block, sizeof rows);
  const auto swap_squares = [&]<size_t side>(Word left) {
    Lanes lane;
    for (size_t i = 0; i < kLanes; ++i) lane[i] = i;
    const auto upper = (lane & side) == 0;
#pragma GCC unroll 32
    for (size_t r = 0; r < kRegisters; ++r) {
      if constexpr (side < kLanes) {
        const Lanes partner = partner_lanes<side>(rows[r], std::make_index_sequence<kLanes>());
        const Lanes kept = Lanes(upper) ^ ~left;
        const Lanes moved = upper ? partner << side : partner >> side;
        rows[r] = (rows[r] & kept) | (moved & ~kept);
      } else if ((r * kLanes & side) == 0) {
        const Lanes change = ((rows[r] >> side) ^ rows[r + side / kLanes]) & left;
        rows[r] ^= change << side;
        rows[r + side / kLanes] ^= change;
      }
    }
  };
  swap_squares.template operator()<32>(0x00000000ffffffff);
  swap_squares.template operator()<16>(0x0000ffff0000ffff);
  swap_squares.template operator()<8>(0x00ff00ff00ff00ff);
  swap_squares.template operator()<4>(0x0f0f0f0f0f0f0f0f);
  swap_squares.template operator()<2>(0x3333333333333333);
  swap_squares.template operator()<1>(0x5555555555555555);
  std::memcpy(block, rows, sizeof rows);
}

}  // namespace lexiclique
