// A set that is cut down again and again. It is a list of blocks, each one vector register wide.
// Empty blocks are dropped now and then, so that later cuts cost less.
#pragma once

#include "bits/bit_matrix.hpp"

namespace lexiclique {

class ShrinkingSet {
 public:
  ShrinkingSet(size_t universe, Indices everyone)
      : all_starts_(ceil_div(words_for(universe), kLanes)),
        some_starts_(all_starts_.size()),
        sets_(3, all_starts_.size() * kBlockBits) {
    for (Index member : everyone) insert(sets_[kEveryone], member);
    for (size_t block = 0; block < all_starts_.size(); ++block) all_starts_[block] = block * kLanes;
  }

  void refill() {
    bits_ = sets_[0];
    spare_ = sets_[1];
    starts_ = all_starts_.data();
    blocks_ = all_starts_.size();
    std::copy_n(sets_[kEveryone], blocks_ * kLanes, bits_);
  }

  struct Cut {
    bool lost_members;
    bool may_be_single;  // false only if two or more are left
  };

  // Keeps the members of `set`, a row of a BitMatrix; or everyone, if there are none.
  Cut keep_those_in(const Word* set) {
    const Trial trial =
        is_wide() ? try_cut<true>(std::array{set}) : try_cut<false>(std::array{set});
    const bool is_cut = trial.folded != 0;
    Word* const choices[] = {bits_, spare_};  // a branch here would often be mispredicted
    bits_ = choices[is_cut];
    spare_ = choices[!is_cut];
    if (is_wide() && is_cut) drop_blocks_if_sparse(trial.occupied_words);
    return {.lost_members = bool(is_cut & trial.last_took_members),
            .may_be_single = std::popcount(trial.folded) == 1};
  }

  // Makes several cuts in one pass, provided that the last takes members, and that several are
  // left. Otherwise it changes nothing, and returns false.
  template <size_t kSets>
  bool keep_those_in_all(const std::array<const Word*, kSets>& sets) {
    const Trial trial = try_cut<true>(sets);
    if (std::popcount(trial.folded) < 2 || !trial.last_took_members) return false;
    std::swap(bits_, spare_);
    drop_blocks_if_sparse(trial.occupied_words);
    return true;
  }

  bool is_wide() const { return blocks_ > kFewBlocks; }

  size_t size() const { return count_members(bits_, blocks_ * kLanes); }

  // Writes the members in ascending order, and returns their number.
  size_t list(Index* members) const {
    Index* next = members;
    for_each_member(bits_, blocks_ * kLanes, [&](Index place) {
      *next++ = starts_[place / kBlockBits] * kWordBits + place % kBlockBits;
    });
    return next - members;
  }

 private:
  static constexpr size_t kBlockBits = kLanes * kWordBits;
  static constexpr size_t kEveryone = 2;  // sets 0 and 1 take turns
  // Up to here empty blocks stay: a loop of steady length is predicted, and that saves more.
  static constexpr size_t kFewBlocks = 4;

  struct Trial {
    Word folded;  // the OR of all the words that are left
    bool last_took_members;
    size_t occupied_words;  // known only if asked for
  };

  // Writes the members that are in all the sets to `spare_`.
  template <bool kCountWords, size_t kSets>
  Trial try_cut(const std::array<const Word*, kSets> sets) {
    const Word* const before = bits_;
    Word* const after = spare_;
    const Index* const starts = starts_;
    const size_t blocks = blocks_;
    Lanes any_kept{}, any_lost{}, empty_words{};
    for (size_t block = 0; block < blocks; ++block) {
      const size_t start = starts[block];
      Lanes members = load_lanes(before + block * kLanes);
      for (size_t i = 0; i + 1 < kSets; ++i) members &= load_lanes(sets[i] + start);
      const Lanes kept = members & load_lanes(sets.back() + start);
      store_lanes(after + block * kLanes, kept);
      any_kept |= kept;
      any_lost |= members ^ kept;
      if constexpr (kCountWords) empty_words -= Lanes(kept == 0);
    }
    return {or_lanes(any_kept), any_bit(any_lost), blocks * kLanes - sum_lanes(empty_words)};
  }

  void drop_blocks_if_sparse(size_t occupied_words) {
    if (occupied_words > std::max(kFewBlocks, blocks_ / 2)) return;
    size_t kept = 0;
    for (size_t block = 0, blocks = blocks_; block < blocks; ++block) {
      const Lanes members = load_lanes(bits_ + block * kLanes);
      store_lanes(spare_ + kept * kLanes, members);
      some_starts_[kept] = starts_[block];
      kept += any_bit(members);
    }
    std::swap(bits_, spare_);
    starts_ = some_starts_.data();
    blocks_ = kept;
  }

  Buffer<Index> all_starts_, some_starts_;
  BitMatrix sets_;
  Word *bits_ = nullptr, *spare_ = nullptr;
  const Index* starts_ = nullptr;  // for each block, the word at which it lies in the whole set
  size_t blocks_ = 0;
};

}  // namespace lexiclique
