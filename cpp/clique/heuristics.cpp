#include "clique/heuristics.hpp"

#include "bits/tally.hpp"
#include "clique/bound.hpp"

namespace lexiclique {
namespace {

// Adds a vertex that conflicts with no member, or else swaps in one that conflicts with one, or
// else forces in any. A vertex that leaves may not return for a few moves.
template <size_t W>
class Tabu {
 public:
  Tabu(const Subproblem& problem, Random random)
      : problem_(problem),
        conflicts_(problem.graph->conflicts),
        random_(random),
        members_(conflicts_.words()),
        allowed_(problem.candidate_set<W>()),
        moves_(members_),
        additions_(members_),
        counts_(conflicts_.words(), conflicts_.rows()) {
    releases_.fill(kNobody);
  }

  void run(size_t steps, Incumbent& best, const Slice& slice) {
    for (step_ = 0; step_ < steps; ++step_) {
      if (step_ % kStepsPerCheck == kStepsPerCheck - 1 && slice.over()) break;
      release(step_);
      moves_ = allowed_;
      counts_.keep_below_two(moves_);
      additions_ = moves_;
      additions_.drop(counts_.odd());
      if (additions_.any()) {
        put_in(pick(additions_));
        continue;
      }
      if (problem_.clique.size() + size_ > best.size()) offer(best);
      const bool shake = !moves_.any() || random_.below(kMovesPerShake) == 0;
      if (shake && !allowed_.any()) continue;
      const Index v = pick(shake ? allowed_ : moves_);
      moves_.assign_common(members_, conflicts_[v]);
      moves_.for_each([&](Index rival) { take_out(rival); });
      put_in(v);
    }
    offer(best);
  }

 private:
  static constexpr Index kNobody = ~Index{0};
  static constexpr size_t kStepsPerCheck = 256;  // of the clock
  // More shakes leave a plateau sooner, but search each less well.
  static constexpr size_t kMovesPerShake = 128;
  // A longer ban breaks longer cycles, but leaves fewer moves. Its length is drawn at random.
  static constexpr size_t kShortestBan = 4, kBanLengths = 10;

  Index pick(const Bitset<W>& set) { return nth_member(set, random_.below(set.count())); }

  Index& due_at(size_t step) { return releases_[step % releases_.size()]; }

  // Allows again the vertex whose ban ends at this step.
  void release(size_t step) {
    Index& v = due_at(step);
    if (v != kNobody) allowed_.insert(v);
    v = kNobody;
  }

  void put_in(Index v) {
    members_.insert(v);
    allowed_.erase(v);
    counts_.increment(conflicts_[v]);
    ++size_;
  }

  void take_out(Index v) {
    members_.erase(v);
    const size_t end_of_ban = step_ + kShortestBan + random_.below(kBanLengths);
    release(end_of_ban);  // a step holds one vertex, so any other there returns early
    due_at(end_of_ban) = v;
    counts_.decrement(conflicts_[v]);
    --size_;
  }

  void offer(Incumbent& best) {
    clique_ = problem_.clique;
    members_.for_each([&](Index v) { clique_.push_back(problem_.graph->labels[v]); });
    best.offer(clique_);
  }

  const Subproblem& problem_;
  const BitMatrix& conflicts_;
  Random random_;
  Bitset<W> members_, allowed_, moves_, additions_;
  Tally<W> counts_;                 // of the members that each vertex conflicts with
  std::array<Index, 16> releases_;  // a ring, longer than any ban: by step, whose ban ends
  std::vector<Index> clique_;
  size_t size_ = 0, step_ = 0;
};

}  // namespace

void greedy_clique(const Subproblem& problem, Incumbent& best) {
  std::vector<Index> clique = problem.clique;
  with_width(problem.candidates.size(), [&]<size_t W>() {
    for (Bitset<W> open = problem.candidate_set<W>(); open.any();) {
      const Index v = open.first();
      clique.push_back(problem.graph->labels[v]);
      open.drop(problem.graph->conflicts[v]);
      open.erase(v);
    }
  });
  best.offer(clique);
}

void tabu_search(const Subproblem& problem, size_t steps, Random random, Incumbent& best,
                 const Slice& slice) {
  with_width(problem.candidates.size(),
             [&]<size_t W>() { Tabu<W>(problem, random).run(steps, best, slice); });
}

Colouring::Colouring(const Subproblem& problem) : graph_(problem.graph) {
  with_width(problem.candidates.size(), [&]<size_t W>() {
    for (Bitset<W> uncoloured = problem.candidate_set<W>(); uncoloured.any();) {
      std::vector<Index>& members = classes_.emplace_back();
      take_colour_class(graph_->conflicts, uncoloured, [&](Index v) { members.push_back(v); });
    }
  });
}

void Colouring::improve(Random& random, const Slice& slice) {
  if (slice.over()) return;
  // The new order of the classes: random, largest first, or, half of the time, reversed.
  switch (random.below(4)) {
    case 0: random.shuffle(classes_); break;
    case 1: std::ranges::stable_sort(classes_, std::greater(), &std::vector<Index>::size); break;
    default: std::ranges::reverse(classes_);
  }
  std::vector<Index> order;
  for (const std::vector<Index>& members : classes_)
    order.insert(order.end(), members.begin(), members.end());
  const BitMatrix conflicts = graph_->conflicts.induced(order);
  with_width(conflicts.words(), [&]<size_t W>() {
    Bitset<W> uncoloured(conflicts.words());
    insert_first(uncoloured.data(), order.size());
    size_t colours = 0;
    for (; uncoloured.any(); ++colours) {
      classes_[colours].clear();
      take_colour_class(conflicts, uncoloured,
                        [&](Index v) { classes_[colours].push_back(order[v]); });
    }
    classes_.resize(colours);
  });
}

}  // namespace lexiclique
