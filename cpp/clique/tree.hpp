// Branch and bound, on any number of threads, and in as many slices as it takes.
#pragma once

#include <condition_variable>
#include <optional>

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
  Tree(std::vector<Subproblem> open, Incumbent& best, size_t floor = 0)
      : best_(best), floor_(floor), open_(std::move(open)) {}

  // Any number of threads may call this at once. Each expands at most `max_nodes` subproblems.
  void explore(const Slice& slice, size_t max_nodes = ~size_t{0});

  size_t floor() const { return std::max(floor_, best_.size()); }

  // The rest is only for when no thread is exploring.

  // A clique that is larger than floor() lies in one of these, or in one that was split off.
  const std::vector<Subproblem>& open() const { return open_; }
  double share_left() const;

  // Removes about this share of the whole tree, to be explored elsewhere. Never all that is open.
  std::optional<Subproblem> split_off(double share);
  void add(Subproblem problem) { open_.insert(open_.begin(), std::move(problem)); }

  // What was ruled out under the old floor stays ruled out.
  void raise_floor(size_t floor) { floor_ = std::max(floor_, floor); }

 private:
  class Explorer;

  Incumbent& best_;
  size_t floor_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::vector<Subproblem> open_;
  size_t busy_ = 0;                // threads that hold a subproblem
  std::atomic<int> shortage_ = 0;  // threads that wait, less the subproblems that are open
  int waiting_ = 0;                // threads
};

}  // namespace lexiclique
