// Vector kernels on arrays of doubles and floats.
#pragma once

#include <cmath>

#include "bits/simd.hpp"

namespace lexiclique {

// The lanes whose bit is set in the low bits of `mask`, as all ones.
inline Lanes spread_bits(Word mask) {
  Lanes own_bit;
  for (size_t lane = 0; lane < kLanes; ++lane) own_bit[lane] = Word{1} << lane;
  return Lanes((own_bit & mask) != 0);
}

using Doubles = double __attribute__((vector_size(sizeof(Lanes))));

// The least of f(0) … f(count − 1), passing over NaN; infinity if nothing is left.
template <class F>
double least_of(size_t count, F f) {
  constexpr size_t kBlock = 4 * kLanes;
  double least = kInfinity;
  if (count < kBlock) {
    for (size_t i = 0; i < count; ++i) least = std::min(least, f(i));
    return least;
  }
  Doubles leasts[4] = {Doubles{} + least, Doubles{} + least, Doubles{} + least, Doubles{} + least};
  for (size_t next = 0; next < count; next += kBlock) {
    const size_t begin = std::min(next, count - kBlock);
#pragma GCC unroll 4
    for (size_t r = 0; r < 4; ++r) {
      Doubles some;
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) some[lane] = f(begin + r * kLanes + lane);
      leasts[r] = some < leasts[r] ? some : leasts[r];
    }
  }
  for (size_t r = 1; r < 4; ++r) leasts[0] = leasts[r] < leasts[0] ? leasts[r] : leasts[0];
  for (size_t lane = 0; lane < kLanes; ++lane) least = std::min<double>(least, leasts[0][lane]);
  return least;
}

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

// A panel holds kPanel rows, case after case.
constexpr size_t kPanel = 4 * kLanes, kPanelEvents = 4;

// The products of kPanelEvents rows of weights with a panel's rows. Rows of sums are `stride`
// apart.
inline void multiply_panel(const float* weights, const float* panel, size_t cases, float* sums,
                           size_t stride) {
  using Floats = float __attribute__((vector_size(sizeof(Lanes)), aligned(4), may_alias));
  const auto* halves = reinterpret_cast<const Floats*>(panel);
  Floats totals[kPanelEvents][2] = {};
  for (size_t c = 0; c < cases; ++c)
    for (size_t e = 0; e < kPanelEvents; ++e)
      for (size_t half = 0; half < 2; ++half)
        totals[e][half] += weights[e * cases + c] * halves[2 * c + half];
  for (size_t e = 0; e < kPanelEvents; ++e)
    for (size_t half = 0; half < 2; ++half)
      reinterpret_cast<Floats*>(sums + e * stride)[half] = totals[e][half];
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
    below[sides.below] = value;
    above[sides.above] = value;
    sides.below += value < pivot;
    sides.above += value > pivot;
  }
  return sides;
}

}  // namespace lexiclique
