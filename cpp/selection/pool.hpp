// The individuals still in the running during one event: a bitset while they are many, so that a
// step is an AND, and a list of rows, in ascending order, once they are few.
#pragma once

#include "population/tolerance.hpp"

namespace lexiclique {

class Pool {
 public:
  Pool(size_t rows, Indices everyone)
      : keys(rows),
        costs(rows),
        spare_rows(rows),
        spare_sets(2, rows),
        rows_(rows),
        words_(words_for(rows)),
        everyone_(everyone),
        sets_(3, rows),
        list_(rows + kListOverrun) {
    for (Index row : everyone) insert(sets_[kEveryone], row);
  }

  void refill() {
    bits_ = sets_[kEveryone];
    size_ = everyone_.size();
  }

  void assign(Indices members) {
    std::ranges::copy(members, list_.begin());
    size_ = members.size();
    bits_ = nullptr;
  }

  size_t size() const { return size_; }
  bool is_full() const { return size_ == everyone_.size(); }
  bool is_list() const { return bits_ == nullptr; }
  const Word* bits() const { return bits_; }  // unless it is a list

  // Turns the pool into a list.
  Indices members() {
    if (bits_) {
      const auto list = size_ > words_ ? list_members : list_sparse;
      list(bits_, words_, list_.data());
      bits_ = nullptr;
    }
    return {list_.data(), size_};
  }

  bool lies_in(const Word* set) const {
    Word outside = 0;
    if (is_list()) {
      for (size_t i = 0; i < size_; ++i) outside |= !has(set, list_[i]);
    } else {
      for (size_t w = 0; w < words_; ++w) outside |= bits_[w] & ~set[w];
    }
    return outside == 0;
  }

  // Lists them in spare_rows.
  Indices members_outside(const Word* set) {
    size_t count = 0;
    for (const Index row : members()) {
      spare_rows[count] = row;
      count += !has(set, row);
    }
    return {spare_rows.data(), count};
  }

  // Keeps the members of `set`. If there are none, keeps everyone and returns false.
  bool keep_those_in(const Word* set) {
    if (is_list()) return keep_positions([&](size_t i) { return has(set, list_[i]); });
    Word* common = bits_ == sets_[0] ? sets_[1] : sets_[0];
    const size_t count = intersect(bits_, set, sets_.words(), common);
    if (count == 0) return false;
    bits_ = common;
    size_ = count;
    const bool list_is_quicker = count <= 2 + words_ / 8;
    if (list_is_quicker) members();
    return true;
  }

  // As keep_those_in, for the rows that pass test(row). While the pool is a bitset, every row is
  // tested.
  template <class Test>
  bool keep_rows(Test test) {
    if (is_list()) return keep_positions([&](size_t i) { return test(list_[i]); });
    pack_bits(rows_, spare_sets[0], test);
    return keep_those_in(spare_sets[0]);
  }

  // As keep_those_in, for the places in members() that pass test(place).
  template <class Test>
  bool keep_positions(Test test) {
    const Index first = list_[0];  // the only one that is overwritten if nobody passes
    size_t kept = 0;
    for (size_t i = 0, size = size_; i < size; ++i) {
      const bool passes = test(i);
      list_[kept] = list_[i];
      kept += passes;
    }
    list_[0] = kept ? list_[0] : first;
    size_ = kept ? kept : size_;
    return kept > 0;
  }

  // Keeps the members with the least of keys[place].
  void keep_least_key() {
    const std::int64_t least = *std::min_element(keys.begin(), keys.begin() + size_);
    keep_positions([&](size_t i) { return keys[i] == least; });
  }

  // Keeps the members whose costs[place] is within `epsilon` of the least.
  void keep_within(double epsilon) {
    const size_t before = size_;
    const PassMark mark({costs.data(), size_}, epsilon);
    keep_positions([&](size_t i) { return mark.passes(costs[i]); });
    // A large pool that hardly shrinks will meet many more cases, faster as a bitset.
    if (size_ > 2 * words_ && 8 * size_ > 7 * before) turn_into_bitset();
  }

  // Scratch space for the rules, with room for every row.
  Buffer<std::int64_t> keys;
  Buffer<double> costs;
  Buffer<Index> spare_rows;
  BitMatrix spare_sets;
  Deviation deviation;

 private:
  void turn_into_bitset() {
    std::fill_n(sets_[0], words_, 0);
    for (Index row : members()) insert(sets_[0], row);
    bits_ = sets_[0];
  }

  static constexpr size_t kEveryone = 2;  // sets 0 and 1 hold the pool in turn

  size_t rows_, words_, size_ = 0;
  Indices everyone_;
  BitMatrix sets_;
  const Word* bits_ = nullptr;  // null while the pool is a list
  Buffer<Index> list_;
};

}  // namespace lexiclique
