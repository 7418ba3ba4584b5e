// A step is one AND, with no branch that depends on the bits. Near-twins would wait long for a case
// that splits them, so after many idle steps the event draws only among the cases that do.
#include "selection/pass_fail.hpp"

#include "bits/shrinking_set.hpp"
#include "selection/case_order.hpp"

namespace lexiclique {
namespace {

class PassFailSelector {
 public:
  PassFailSelector(const Elite& passes, const Duplicates& duplicates)
      : passes_(passes),
        duplicates_(duplicates),
        pool_(duplicates.rows(), duplicates.representatives()),
        order_(passes.by_case.rows(), {}),
        members_(duplicates.rows()),
        splitting_(words_for(passes.by_case.rows())) {}

  Index select(Random random) {
    pool_.refill();
    order_.restart();
    leap_while_wide(random);
    if (duplicates_.representatives().size() > 1) take_random_cases(random);
    std::span<Index> members(members_.data(), pool_.list(members_.data()));
    while (members.size() > 1) {
      const size_t choices = find_splitting_cases(members);
      if (choices == 0) break;
      const Index on_case = nth_member(splitting_.data(), random.below(choices));
      members = keep_passing(members, on_case);
    }
    return duplicates_.draw(members, random);
  }

 private:
  // An event loses patience after kPatience idle steps, and one more for each kWordsPerStep words
  // that finding the splitting cases would read. A change here changes a seed's parents.
  static constexpr size_t kPatience = 8, kWordsPerStep = 16;

  // A wide pool takes several steps in one pass, for as long as none of them can end the event.
  void leap_while_wide(Random& random) {
    constexpr size_t kLeap = 6;  // longer leaps save passes over the pool, but fail more often
    std::array<const Word*, kLeap> passers;
    while (pool_.is_wide() && order_.left() >= kLeap) {
      Random ahead = random;
      for (const Word*& set : passers) set = passes_.by_case[order_.next(ahead)];
      if (!pool_.keep_those_in_all(passers)) return order_.take_back(kLeap);
      random = ahead;
    }
  }

  void take_random_cases(Random& random) {
    size_t idle_steps = 0, patience = kPatience;
    while (order_.left() > 0) {
      const auto cut = pool_.keep_those_in(passes_.by_case[order_.next(random)]);
      if (cut.may_be_single && pool_.size() == 1) return;
      idle_steps = (idle_steps + 1) * !cut.lost_members;
      if (idle_steps <= kPatience) continue;
      if (idle_steps == kPatience + 1)
        patience = kPatience + pool_.size() * splitting_.size() / kWordsPerStep;
      if (idle_steps > patience) return;
    }
  }

  // Marks the cases that some members pass and others fail, and returns their number.
  // A case that was used splits nothing, so it cannot come again.
  size_t find_splitting_cases(Indices members) {
    const size_t words = splitting_.size();
    Word* __restrict splitting = splitting_.data();
    const Word* first = passes_.by_row[members[0]];
    std::fill_n(splitting, words, 0);
    for (Index row : members.subspan(1)) {
      const Word* other = passes_.by_row[row];
      for (size_t w = 0; w < words; ++w) splitting[w] |= first[w] ^ other[w];
    }
    return count_members(splitting, words);
  }

  std::span<Index> keep_passing(std::span<Index> members, Index on_case) const {
    size_t kept = 0;
    for (const Index row : members) {
      members[kept] = row;
      kept += has(passes_.by_case[on_case], row);
    }
    return members.first(kept);
  }

  const Elite& passes_;
  const Duplicates& duplicates_;
  ShrinkingSet pool_;
  CaseOrder order_;
  Buffer<Index> members_;
  Buffer<Word> splitting_;
};

}  // namespace

void run_pass_fail_events(const Elite& passes, const Duplicates& duplicates, Draws draws,
                          Runtime& runtime) {
  runtime.share(draws.parents.size(), 150 + 0.05 * duplicates.rows(), [&] {
    return [&, selector = PassFailSelector(passes, duplicates)](size_t event) mutable {
      draws.parents[event] = selector.select(Random(draws.seed, event));
    };
  });
}

}  // namespace lexiclique
