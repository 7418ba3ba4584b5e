// What the search passes around: a clique so far, and the vertices that could extend it.
#pragma once

#include <memory>

#include "bits/bitset.hpp"
#include "runtime/runtime.hpp"

namespace lexiclique {

struct Subgraph {
  BitMatrix conflicts;        // the pairs that no edge joins
  std::vector<Index> labels;  // each vertex's number in the whole graph
  bool ordered;               // the most conflicted vertices come last
};

struct Subproblem {
  std::shared_ptr<const Subgraph> graph;
  std::vector<Index> clique;  // labels; joined to every candidate
  Buffer<Word> candidates;
  // Once expanded: any better clique holds one of these. They are tried from the back, and each
  // leaves the candidates when it has been tried.
  std::vector<Index> branches;
  bool expanded = false;
  double share = 1;  // of the whole tree, if all branches at a level were of one size

  // Moves to a graph in which every vertex is a candidate.
  void take_all_of(std::shared_ptr<const Subgraph> other) {
    graph = std::move(other);
    candidates.assign(graph->conflicts.words(), 0);
    insert_first(candidates.data(), graph->conflicts.rows());
  }

  template <size_t W>
  Bitset<W> candidate_set() const {
    return {candidates.data(), candidates.size()};
  }
};

// The best clique so far, shared by all threads.
class Incumbent {
 public:
  size_t size() const { return size_.load(std::memory_order_relaxed); }

  std::vector<Index> members() const {
    const std::lock_guard lock(mutex_);
    return members_;
  }

  void offer(Indices clique) {
    if (clique.size() <= size()) return;
    const std::lock_guard lock(mutex_);
    if (clique.size() <= size()) return;
    members_.assign(clique.begin(), clique.end());
    size_ = clique.size();
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Index> members_;
  std::atomic<size_t> size_ = 0;
};

// How long one stretch of the search may run.
struct Slice {
  Runtime& runtime;
  double end = kInfinity;

  bool over() const { return runtime.should_stop() || (end < kInfinity && seconds_now() >= end); }
};

}  // namespace lexiclique
