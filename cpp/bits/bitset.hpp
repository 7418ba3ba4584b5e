// A set of vertices whose width, W words, is known to the compiler, so that it lives in registers.
// W = 0 stands for a width that is known only at run time.
#pragma once

#include <functional>

#include "bits/bit_matrix.hpp"

namespace lexiclique {

template <size_t W>
class Bitset {
 public:
  // Wide sets are worked on a vector register at a time, narrow ones a word at a time.
  static constexpr bool kVectors = kLanes > 2 && W % kLanes == 0;
  static constexpr size_t kStep = kVectors ? kLanes : 1;
  using Part = std::conditional_t<kVectors, Lanes, Word>;

  static Part part(const Word* set, size_t w) {
    Part some;
    std::memcpy(&some, set + w, sizeof some);
    return some;
  }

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

  void insert(size_t v) { lexiclique::insert(data(), v); }
  void erase(size_t v) { lexiclique::erase(data(), v); }

  void clear() {
    update([] { return Part{}; });
  }
  void assign(const Word* other) {
    update([](auto a) { return a; }, other);
  }
  void assign_common(const Word* a, const Word* b) { update(kBoth, a, b); }
  void keep(const Word* other) { update(kBoth, *this, other); }
  void drop(const Word* other) {
    update([](auto a, auto b) { return a & ~b; }, *this, other);
  }
  void add(const Word* other) { update(std::bit_or(), *this, other); }

  bool any() const { return meets(*this); }
  bool meets(const Word* other) const {
    Part common{};
    for (size_t w = 0; w < words(); w += kStep) common |= part(*this, w) & part(other, w);
    return nonzero(common);
  }

  size_t count() const { return count_in(*this); }
  size_t count_in(const Word* other) const {
    Part counts{};
    for (size_t w = 0; w < words(); w += kStep) {
      const Part common = part(*this, w) & part(other, w);
      if constexpr (kVectors) {
        counts += popcount_lanes(common);
      } else {
        counts += std::popcount(common);
      }
    }
    if constexpr (kVectors) {
      return sum_lanes(counts);
    } else {
      return counts;
    }
  }

  // These three need a member to find.
  Index first() const { return first_in(*this); }
  Index first_in(const Word* other) const {
    const auto common_words = [&](size_t w) { return nonzero(part(*this, w) & part(other, w)); };
    size_t w = 0;
    while (!common_words(w)) w += kStep;
    w += std::countr_zero(common_words(w));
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

  // Goes through the members in order, and spoils the set. visit(v) returns the set to which the
  // members still to come are cut down.
  template <class Visit>
  void take_greedily(Visit visit) {
    for (size_t begin = 0; begin < words(); begin += kStep) {
      unsigned passed = 0;  // a bit for each word of this part that is done
      while (true) {
        const unsigned found = nonzero(part(*this, begin)) & ~passed;
        if (!found) break;
        const size_t w = begin + std::countr_zero(found);
        passed = found ^ (found - 1);  // up to and including w
        for (Word current = words_[w]; current;) {
          const Word* kept = visit(Index(w * kWordBits + std::countr_zero(current)));
          current &= (current - 1) & kept[w];
          keep(kept);
        }
      }
    }
  }

 private:
  static constexpr std::bit_and<> kBoth{};

  // A bit for each word of a part that is not zero.
  static unsigned nonzero(Word word) { return word != 0; }
  static unsigned nonzero(Lanes lanes) { return nonzero_lanes(lanes); }

  template <class Combine, class... Sets>
  void update(Combine combine, const Sets&... sets) {
    for (size_t w = 0, count = words(); w < count; w += kStep) {
      const Part result = combine(part(sets, w)...);
      std::memcpy(data() + w, &result, sizeof result);
    }
  }

  using Storage = std::conditional_t<W == 0, Buffer<Word>, std::array<Word, W>>;
  static constexpr size_t kAlignment = std::clamp<size_t>(W, 1, kLanes) * sizeof(Word);

  alignas(kAlignment) Storage words_;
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
