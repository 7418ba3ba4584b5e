// Branch and bound, on any number of threads, and in as many slices as it takes.
#pragma once

#include <condition_variable>

#include "clique/subproblem.hpp"

namespace lexiclique {

// Applies the reductions, and renumbers what is left if it has shrunk. Returns false if nothing is
// left that could beat `floor`; the clique so far may still do so.
bool simplify(Subproblem& problem, size_t floor, Runtime& runtime);

// Looks for a clique larger than both the incumbent and `floor`. The open subproblems are all of
// its state: a thread that stops hands its stack back, and one that runs dry is given part of
// another's, from as near the root as possible.
class Tree {
 public:
  Tree(Subproblem root, Incumbent& best, size_t floor = 0) : best_(best), floor_(floor) {
    open_.push_back(std::move(root));
  }

  // Any number of threads may call this at once. Each expands at most `max_nodes` subproblems.
  void explore(const Slice& slice, size_t max_nodes = ~size_t{0});

  // If so, no clique is larger than floor(). Only for when no thread is exploring.
  bool exhausted() const { return open_.empty(); }
  size_t floor() const { return std::max(floor_, best_.size()); }

 private:
  class Explorer;

  Incumbent& best_;
  size_t floor_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::vector<Subproblem> open_;
  size_t busy_ = 0;
  std::atomic<int> shortage_ = 0;  // threads that wait, less the subproblems that are open
  int waiting_ = 0;
};

}  // namespace lexiclique
