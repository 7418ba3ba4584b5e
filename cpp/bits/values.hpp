// Vector kernels on errors of any type.
#pragma once

#include "bits/doubles.hpp"

namespace lexiclique {

// One vector register of values.
template <class T>
struct Register {
  typedef T Values __attribute__((vector_size(sizeof(Lanes))));
  static constexpr size_t kSize = sizeof(Lanes) / sizeof(T);

  static Values load(const T* values) {
    Values some;
    std::memcpy(&some, values, sizeof some);
    return some;
  }

  // Bit i is set where a comparison came true in lane i.
  static Word to_bits(Lanes verdicts) {
#if LEXICLIQUE_AVX512
    if constexpr (sizeof(T) == 8) return _mm512_movepi64_mask(__m512i(verdicts));
    if constexpr (sizeof(T) == 4) return _mm512_movepi32_mask(__m512i(verdicts));
    if constexpr (sizeof(T) == 1) return _mm512_movepi8_mask(__m512i(verdicts));
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 8) return _mm256_movemask_pd(__m256d(verdicts));
    if constexpr (sizeof(T) == 4) return _mm256_movemask_ps(__m256(verdicts));
    if constexpr (sizeof(T) == 1) return std::uint32_t(_mm256_movemask_epi8(__m256i(verdicts)));
#endif
    Word bits = 0;
    for (size_t lane = 0; lane < kSize; ++lane) {
      const size_t place = lane * sizeof(T) * 8;
      bits |= (verdicts[place / kWordBits] >> place % kWordBits & 1) << lane;
    }
    return bits;
  }
};

// Sets bit i where test(values, i) holds. The test is given a register of values and the place of
// its first; or, if there are fewer than a word's worth, single values.
template <class T, class Test>
void pack_tested(const T* values, size_t count, Word* bits, Test test) {
  using R = Register<T>;
  if (count < kWordBits) {
    return pack_bits(count, bits, [&](size_t i) { return test(values[i], i); });
  }
  for (size_t word = 0; word * kWordBits < count; ++word) {
    // A short last word is read as a full one that overlaps its neighbour.
    const size_t begin = std::min(word * kWordBits, count - kWordBits);
    Word packed = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < kWordBits; i += R::kSize)
      packed |= R::to_bits(Lanes(test(R::load(values + begin + i), begin + i))) << i;
    bits[word] = packed >> (word * kWordBits - begin);
  }
}

// Marks the values that equal `wanted`. Returns whether all the others equal `other`.
template <class T>
bool pack_one_of_two(const T* values, size_t count, T wanted, T other, Word* bits) {
  Lanes strangers{};
  pack_tested(values, count, bits, [&](auto some, size_t) {
    const auto is_wanted = some == wanted;
    if constexpr (std::is_arithmetic_v<decltype(some)>) {
      strangers[0] |= !is_wanted && some != other;
    } else {
      strangers |= ~Lanes(is_wanted | (some == other));
    }
    return is_wanted;
  });
  return nonzero_lanes(strangers) == 0;
}

// Marks the places at which two lines are equal.
template <class T>
void pack_equal(const T* values, const T* others, size_t count, Word* bits) {
  pack_tested(values, count, bits, [&](auto some, size_t i) {
    if constexpr (std::is_arithmetic_v<decltype(some)>) {
      return some == others[i];
    } else {
      return some == Register<T>::load(others + i);
    }
  });
}

// A term of a hash for each lane (the NH of Black et al. 1999). Both zeros hash alike, as do all
// NaN.
inline Lanes hash_lanes(Doubles values, Lanes salts) {
  const Lanes salted = (Lanes(values + 0.0) | Lanes(values != values)) ^ salts;
#if LEXICLIQUE_AVX512
  return Lanes(_mm512_maskz_mul_epu32(0xff, __m512i(salted), __m512i(salted >> 32)));
#elif defined(__AVX2__)
  return Lanes(_mm256_mul_epu32(__m256i(salted), __m256i(salted >> 32)));
#else
  return (salted & 0xffffffff) * (salted >> 32);
#endif
}

}  // namespace lexiclique
