// A code is a double's distance from an origin, cut down to 16 bits. A register holds four times as
// many, and they settle most comparisons: a lower code means a shorter distance. Only equal codes
// need the values themselves.
#pragma once

#include "bits/doubles.hpp"

namespace lexiclique {

using Code = std::int16_t;
constexpr Code kInfiniteCode = 0x7f80;  // also that of NaN, and of what is too far for a float
constexpr Code kLastCode = 0x7fff;      // no value has it

using Codes = Code __attribute__((vector_size(sizeof(Lanes))));
constexpr size_t kCodeLanes = sizeof(Codes) / sizeof(Code);

inline Codes load_codes(const Code* codes) {
  Codes some;
  std::memcpy(&some, codes, sizeof some);
  return some;
}

// The exponent and first 7 binary places of the distance from `origin`, which must be finite. So
// codes are finest near it.
inline Code code_of(double value, double origin) {
  const float difference = static_cast<float>(value - origin);
  const Code with_sign = static_cast<Code>(std::bit_cast<std::int32_t>(difference) >> 16);
  return std::min<Code>(with_sign & kLastCode, kInfiniteCode);
}

// The room for `count` codes: whole words' worth.
constexpr size_t code_room(size_t count) { return ceil_div(count, kWordBits) * kWordBits; }

// Fills code_room(values.size()) codes; those past the values are kLastCode.
inline void encode(std::span<const double> values, double origin, Code* __restrict codes) {
  for (size_t i = 0; i < values.size(); ++i) codes[i] = code_of(values[i], origin);
  std::fill(codes + values.size(), codes + code_room(values.size()), kLastCode);
}

// How many codes are at most `limit`. Their number must be a multiple of kWordBits.
inline size_t count_up_to(std::span<const Code> codes, Code limit) {
  constexpr size_t kBlock = 1 << 14;  // so that 16 bits hold a block's count
  constexpr size_t kRegisters = kWordBits / kCodeLanes;
  size_t above = 0;
  for (size_t begin = 0; begin < codes.size(); begin += kBlock) {
    const size_t end = std::min(codes.size(), begin + kBlock);
    Codes counts[kRegisters] = {};
    for (size_t i = begin; i < end; i += kWordBits)
      for (size_t r = 0; r < kRegisters; ++r)
        counts[r] -= load_codes(&codes[i + r * kCodeLanes]) > limit;
    for (size_t r = 1; r < kRegisters; ++r) counts[0] += counts[r];
    // The product gathers a word's four counts in its top 16 bits.
    above += sum_lanes(Lanes(counts[0])) * 0x0001000100010001 >> 48;
  }
  return codes.size() - above;
}

// Bit i is set where codes[i] <= limit, for a word's worth of codes.
inline Word codes_up_to(const Code* codes, Code limit) {
  Word above = 0;
#if LEXICLIQUE_AVX512
  for (size_t i = 0; i < kWordBits; i += kCodeLanes)
    above |= Word(_mm512_movepi16_mask(__m512i(load_codes(codes + i) > limit))) << i;
#elif defined(__AVX2__)
  for (size_t i = 0; i < kWordBits; i += 2 * kCodeLanes) {
    const __m256i interleaved =
        _mm256_packs_epi16(__m256i(load_codes(codes + i) > limit),
                           __m256i(load_codes(codes + i + kCodeLanes) > limit));
    const __m256i in_order = _mm256_permute4x64_epi64(interleaved, 0b11'01'10'00);
    above |= Word(std::uint32_t(_mm256_movemask_epi8(in_order))) << i;
  }
#else
  pack_bits(kWordBits, &above, [=](size_t i) { return codes[i] > limit; });
#endif
  return ~above;
}

// All ones in the lanes of a set's members, from `first` on, which is a multiple of kCodeLanes.
inline Codes spread_to_codes(const Word* set, size_t first) {
  std::uint32_t mask = 0;
  std::memcpy(&mask, reinterpret_cast<const char*>(set) + first / 8, kCodeLanes / 8);
#if LEXICLIQUE_AVX512
  return Codes(_mm512_movm_epi16(mask));
#else
  Codes own_bit;
  for (size_t lane = 0; lane < kCodeLanes; ++lane) own_bit[lane] = static_cast<Code>(1 << lane);
  return (own_bit & static_cast<Code>(mask)) != 0;
#endif
}

// The least code of a set's members.
inline Code least_code(const Code* codes, const Word* set, size_t words) {
  Codes least = Codes{} + kLastCode;
  for (size_t w = 0; w < words; ++w) {
    for (size_t bit = 0; bit < kWordBits; bit += kCodeLanes) {
      const Codes outside = ~spread_to_codes(set, w * kWordBits + bit) & kLastCode;
      const Codes some = load_codes(codes + w * kWordBits + bit) | outside;
      least = some < least ? some : least;
    }
  }
  Code overall = kLastCode;
#pragma omp simd reduction(min : overall)
  for (size_t lane = 0; lane < kCodeLanes; ++lane) overall = std::min<Code>(overall, least[lane]);
  return overall;
}

}  // namespace lexiclique
