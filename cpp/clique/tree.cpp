#include "clique/tree.hpp"

#include "clique/bound.hpp"
#include "clique/order.hpp"
#include "clique/reduce.hpp"

namespace lexiclique {

bool simplify(Subproblem& problem, size_t floor, Runtime& runtime) {
  return with_width(problem.candidates.size(), [&]<size_t W>() {
    const size_t left = reduce<W>(problem, floor, runtime);
    if (left == 0) return false;
    // Below this part of the matrix, a fresh order saves more nodes than it costs.
    constexpr double kShrunk = 0.85;
    if (!problem.graph->ordered || left < kShrunk * problem.graph->conflicts.rows())
      compact(problem, degeneracy_order<W>(problem));
    return true;
  });
}

// Splits off the `count` branches that would have been tried last. By then the other branches would
// have left the candidates, so they are no candidates of the new part.
static Subproblem split_branches(Subproblem& problem, size_t count) {
  Subproblem part = problem;
  part.branches.resize(count);
  part.share = problem.share * count / problem.branches.size();
  problem.share -= part.share;
  problem.branches.erase(problem.branches.begin(), problem.branches.begin() + count);
  for (Index v : problem.branches) erase(part.candidates.data(), v);
  return part;
}

// One thread's depth-first walk. Entries of the stack above `depth_` are kept for their storage.
class Tree::Explorer {
 public:
  Explorer(Tree& tree, const Slice& slice) : tree_(tree), slice_(slice), stack_(1) {}

  void run(size_t max_nodes) {
    bool over = false;
    while (!over && claim()) {
      while (depth_ > 0 && !over) {
        Subproblem& top = stack_[depth_ - 1];
        if (!top.expanded) {
          const bool check_clock =
              top.candidates.size() > kCheapWords || nodes_ % kCheapNodesPerCheck == 0;
          expand(top);
          ++nodes_;
          over = nodes_ >= max_nodes || (check_clock && slice_.over());
        } else if (top.branches.empty()) {
          --depth_;
        } else {
          descend();
          if (tree_.shortage_.load(std::memory_order_relaxed) > 0) donate();
        }
      }
      hand_back();
    }
  }

 private:
  // A node of so few words is too quick to be worth a look at the clock each time.
  static constexpr size_t kCheapWords = 4, kCheapNodesPerCheck = 16;

  // Waits for an open subproblem. False if the tree is exhausted or the slice is over.
  bool claim() {
    constexpr std::chrono::milliseconds kWaitPerCheck(2);
    const auto is_settled = [&] { return !tree_.open_.empty() || tree_.busy_ == 0; };
    std::unique_lock lock(tree_.mutex_);
    while (true) {
      ++tree_.waiting_;
      update_shortage();
      const bool settled = tree_.changed_.wait_for(lock, kWaitPerCheck, is_settled);
      --tree_.waiting_;
      if (!tree_.open_.empty()) break;
      update_shortage();
      if (settled) return false;
      lock.unlock();
      if (slice_.over()) return false;
      lock.lock();
    }
    stack_[0] = std::move(tree_.open_.back());
    tree_.open_.pop_back();
    update_shortage();
    ++tree_.busy_;
    depth_ = 1;
    return true;
  }

  // Returns to the tree what is left of the subproblem that was claimed.
  void hand_back() {
    publish([&] {
      for (Subproblem& problem : std::span(stack_).first(depth_))
        if (!problem.expanded || !problem.branches.empty())
          tree_.open_.push_back(std::move(problem));
      --tree_.busy_;
    });
  }

  // Needs the tree's mutex.
  void update_shortage() { tree_.shortage_ = tree_.waiting_ - int(tree_.open_.size()); }

  template <class Change>
  void publish(Change change) {
    const std::lock_guard lock(tree_.mutex_);
    change();
    update_shortage();
    tree_.changed_.notify_all();
  }

  // Nearly all subproblems are leaves, and nearly all of those fall to a bound in their parent's
  // order. Only the others repay reductions and an order of their own.
  void expand(Subproblem& problem) {
    problem.expanded = true;
    problem.branches.clear();
    tree_.best_.offer(problem.clique);
    if (problem.graph->ordered && find_branches(problem, few_branches(problem))) return;
    const bool open = simplify(problem, tree_.floor(), slice_.runtime);
    tree_.best_.offer(problem.clique);
    if (open) find_branches(problem, problem.graph->conflicts.rows());
  }

  // So few branches cost less to try than reductions and a new order do. But where the clique is to
  // take a large share of the candidates, conflicts are rare, and reductions settle most of them.
  size_t few_branches(const Subproblem& problem) const {
    constexpr size_t kFewBranches = 6, kCandidatesPerPlace = 3;
    const size_t candidates = count_members(problem.candidates.data(), problem.candidates.size());
    const size_t room = tree_.floor() - problem.clique.size();
    return candidates < kCandidatesPerPlace * room ? 0 : kFewBranches;
  }

  // Lists the branches. Returns false, and lists none, if there would be more than `most`.
  bool find_branches(Subproblem& problem, size_t most) {
    return with_width(problem.candidates.size(), [&]<size_t W>() {
      Bound<W> bound(problem, scratch_, slice_.runtime);
      const size_t room = tree_.floor() - problem.clique.size();
      const Bitset<W>& rest = bound.unabsorbed(room, most);
      if (rest.count() > most) return false;
      rest.for_each([&](Index v) { problem.branches.push_back(v); });
      return true;
    });
  }

  void descend() {
    if (depth_ == stack_.size()) stack_.emplace_back();
    Subproblem& parent = stack_[depth_ - 1];
    Subproblem& child = stack_[depth_];
    ++depth_;
    const Index v = parent.branches.back();
    child.share = parent.share / parent.branches.size();
    parent.share -= child.share;
    parent.branches.pop_back();
    erase(parent.candidates.data(), v);
    if (child.graph != parent.graph) child.graph = parent.graph;  // spares a shared counter
    child.clique = parent.clique;
    child.candidates = parent.candidates;
    child.expanded = false;
    child.clique.push_back(child.graph->labels[v]);
    const Word* conflicts = child.graph->conflicts[v];
    for (size_t w = 0; w < child.candidates.size(); ++w) child.candidates[w] &= ~conflicts[w];
  }

  // Gives away the later half of the branches that are nearest the root.
  void donate() {
    for (size_t level = 0; level + 1 < depth_; ++level) {
      const size_t branches = stack_[level].branches.size();
      if (branches == 0) continue;
      Subproblem gift = split_branches(stack_[level], ceil_div(branches, 2));
      publish([&] { tree_.open_.push_back(std::move(gift)); });
      return;
    }
  }

  Tree& tree_;
  const Slice& slice_;
  std::vector<Subproblem> stack_;
  size_t depth_ = 0, nodes_ = 0;
  BoundScratch scratch_;
};

void Tree::explore(const Slice& slice, size_t max_nodes) { Explorer(*this, slice).run(max_nodes); }

double Tree::share_left() const {
  double share = 0;
  for (const Subproblem& problem : open_) share += problem.share;
  return share;
}

std::optional<Subproblem> Tree::split_off(double share) {
  if (open_.empty()) return {};
  const auto largest = std::ranges::max_element(open_, {}, &Subproblem::share);
  const size_t branches = largest->expanded ? largest->branches.size() : 1;
  const size_t count = std::max(1.0, std::min<double>(branches, branches * share / largest->share));
  if (count < branches) return split_branches(*largest, count);
  if (open_.size() == 1) return {};
  Subproblem whole = std::move(*largest);
  open_.erase(largest);
  return whole;
}

}  // namespace lexiclique
