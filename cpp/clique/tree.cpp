#include "clique/tree.hpp"

#include "clique/bound.hpp"
#include "clique/order.hpp"
#include "clique/reduce.hpp"

namespace lexiclique {

bool simplify(Subproblem& problem, size_t floor, Runtime& runtime) {
  return with_width(problem.candidates.size(), [&]<size_t W>() {
    const size_t left = reduce<W>(problem, floor, runtime);
    if (left == 0) return false;
    if (!problem.graph->ordered || left < 0.85 * problem.graph->conflicts.rows())
      compact(problem, degeneracy_order<W>(problem));
    return true;
  });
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
          const bool check_clock = top.candidates.size() > 4 || nodes_ % 16 == 0;
          expand(top);
          over = ++nodes_ >= max_nodes || (check_clock && slice_.over());
        } else if (top.branches.empty()) {
          --depth_;
        } else {
          descend();
          if (tree_.shortage_.load(std::memory_order_relaxed) > 0) donate();
        }
      }
      publish([&] {
        std::move(stack_.begin(), stack_.begin() + depth_, std::back_inserter(tree_.open_));
        --tree_.busy_;
      });
    }
  }

 private:
  // Waits for an open subproblem. False if the tree is exhausted or the slice is over.
  bool claim() {
    for (std::unique_lock lock(tree_.mutex_);; lock.lock()) {
      tree_.shortage_ = ++tree_.waiting_ - int(tree_.open_.size());
      const bool settled = tree_.changed_.wait_for(lock, std::chrono::milliseconds(2), [&] {
        return !tree_.open_.empty() || tree_.busy_ == 0;
      });
      tree_.shortage_ = --tree_.waiting_ - int(tree_.open_.size()) + !tree_.open_.empty();
      if (settled) {
        if (tree_.open_.empty()) return false;
        stack_[0] = std::move(tree_.open_.back());
        tree_.open_.pop_back();
        ++tree_.busy_;
        depth_ = 1;
        return true;
      }
      lock.unlock();
      if (slice_.over()) return false;
    }
  }

  template <class Change>
  void publish(Change change) {
    const std::lock_guard lock(tree_.mutex_);
    change();
    tree_.shortage_ = tree_.waiting_ - int(tree_.open_.size());
    tree_.changed_.notify_all();
  }

  void expand(Subproblem& problem) {
    problem.expanded = true;
    problem.branches.clear();
    const bool open = simplify(problem, tree_.floor(), slice_.runtime);
    tree_.best_.offer(problem.clique);
    if (!open) return;
    with_width(problem.candidates.size(), [&]<size_t W>() {
      Bound<W>(problem, scratch_, slice_.runtime)
          .unabsorbed(tree_.floor() - problem.clique.size())
          .for_each([&](Index v) { problem.branches.push_back(v); });
    });
  }

  void descend() {
    if (depth_ == stack_.size()) stack_.emplace_back();
    Subproblem &parent = stack_[depth_ - 1], &child = stack_[depth_];
    ++depth_;
    const Index v = parent.branches.back();
    parent.branches.pop_back();
    erase(parent.candidates.data(), v);
    child = parent;
    child.expanded = false;
    child.clique.push_back(child.graph->labels[v]);
    const Word* conflicts = child.graph->conflicts[v];
    for (size_t w = 0; w < child.candidates.size(); ++w) child.candidates[w] &= ~conflicts[w];
  }

  // Gives away the later half of the branches that are nearest the root.
  void donate() {
    for (size_t level = 0; level + 1 < depth_; ++level) {
      std::vector<Index>& own = stack_[level].branches;
      if (own.empty()) continue;
      Subproblem gift = stack_[level];
      gift.branches.resize(ceil_div(own.size(), 2));
      own.erase(own.begin(), own.begin() + gift.branches.size());
      for (Index v : own) erase(gift.candidates.data(), v);
      return publish([&] { tree_.open_.push_back(std::move(gift)); });
    }
  }

  Tree& tree_;
  const Slice& slice_;
  std::vector<Subproblem> stack_;
  size_t depth_ = 0, nodes_ = 0;
  BoundScratch scratch_;
};

void Tree::explore(const Slice& slice, size_t max_nodes) { Explorer(*this, slice).run(max_nodes); }

}  // namespace lexiclique
