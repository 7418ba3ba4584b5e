// Quick ways to a large clique and to a low upper bound.
#pragma once

#include "clique/subproblem.hpp"
#include "runtime/random.hpp"

namespace lexiclique {

// Offers the clique that takes each candidate in turn, if it can.
void greedy_clique(const Subproblem& problem, Incumbent& best);

// Offers the best clique met in `steps` moves of a tabu search.
void tabu_search(const Subproblem& problem, size_t steps, Random random, Incumbent& best,
                 const Slice& slice);

// A colouring of a whole subgraph, improved by iterated greedy (Culberson & Luo 1996): colouring
// the vertices again, class by class, never needs more colours and often fewer.
class Colouring {
 public:
  explicit Colouring(const Subproblem& problem);

  size_t colours() const { return classes_.size(); }
  void improve(Random& random, const Slice& slice);

 private:
  std::shared_ptr<const Subgraph> graph_;
  std::vector<std::vector<Index>> classes_;
};

}  // namespace lexiclique
