// A set of vertices whose width, W words, is known to the compiler, so that it lives in registers.
// W = 0 stands for a width that is known only at run time.
#pragma once

#include "bits/bit_matrix.hpp"

namespace lexiclique {

template <size_t W>
class Bitset {
 public:
  explicit Bitset(size_t words) {
    if constexpr (W == 0) words_.resize(words);
    clear();
  }
  Bitset(const Word* source, size_t words) {
    if constexpr (W == 0) words_.resize(words);
    assign(source);
  }

  size_t words() const { return words_.size(); }
  operator const Word*() const { return words_.data(); }
  Word* data() { return words_.data(); }

  bool has(size_t v) const { return lexiclique::has(*this, v); }
  void insert(size_t v) { lexiclique::insert(data(), v); }
  void erase(size_t v) { lexiclique::erase(data(), v); }

  void clear() { update([](size_t) { return 0; }); }
  void assign(const Word* other) { update([&](size_t w) { return other[w]; }); }
  void assign_common(const Word* a, const Word* b) { update([&](size_t w) { return a[w] & b[w]; }); }
  void keep(const Word* other) { update([&](size_t w) { return words_[w] & other[w]; }); }
  void drop(const Word* other) { update([&](size_t w) { return words_[w] & ~other[w]; }); }
  void add(const Word* other) { update([&](size_t w) { return words_[w] | other[w]; }); }
  void flip(const Word* other) { update([&](size_t w) { return words_[w] ^ other[w]; }); }

  bool any() const { return meets(*this); }
  bool meets(const Word* other) const { return meet(*this, other, words()); }
  bool within(const Word* other) const {
    Word outside = 0;
    for (size_t w = 0; w < words(); ++w) outside |= words_[w] & ~other[w];
    return outside == 0;
  }

  size_t count() const { return count_in(*this); }
  size_t count_in(const Word* other) const {
    size_t count = 0;
    for (size_t w = 0; w < words(); ++w) count += std::popcount(words_[w] & other[w]);
    return count;
  }

  // These three need a member to find.
  Index first() const { return first_in(*this); }
  Index first_in(const Word* other) const {
    size_t w = 0;
    while ((words_[w] & other[w]) == 0) ++w;
    return w * kWordBits + std::countr_zero(words_[w] & other[w]);
  }
  Index last() const {
    size_t w = words() - 1;
    while (words_[w] == 0) --w;
    return w * kWordBits + std::bit_width(words_[w]) - 1;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for_each_member(*this, words(), visit);
  }

  // Empties the set: takes its first member v, keeps only keep_after(v), and so on.
  // keep_after(v) is a function from a word's number to its mask, and must exclude v.
  template <class KeepAfter>
  void take_greedily(KeepAfter keep_after) {
#pragma GCC unroll 8
    for (size_t w = 0; w < words(); ++w) {
      for (Word current = words_[w]; current;) {
        const auto mask = keep_after(static_cast<Index>(w * kWordBits + std::countr_zero(current)));
        current &= (current - 1) & mask(w);
        for (size_t later = w + 1; later < words(); ++later) words_[later] &= mask(later);
      }
      words_[w] = 0;
    }
  }

 private:
  template <class NewWord>
  void update(NewWord new_word) {
    const size_t count = words();
#pragma omp simd
    for (size_t w = 0; w < count; ++w) words_[w] = new_word(w);
  }

  std::conditional_t<W == 0, Buffer<Word>, std::array<Word, W>> words_;
};

// Calls work.operator()<W>() with the width that suits rows of `words` words.
template <class Work>
decltype(auto) with_width(size_t words, Work work) {
  switch (words) {
    case 1: return work.template operator()<1>();
    case 2: return work.template operator()<2>();
    case 4: return work.template operator()<4>();
    case 8: return work.template operator()<8>();
    case 16: return work.template operator()<16>();
    default: return work.template operator()<0>();
  }
}

}  // namespace lexiclique
