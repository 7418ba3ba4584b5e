// Renumbering a subproblem into a smaller matrix, in an order that colours well.
#pragma once

#include "bits/tally.hpp"
#include "clique/subproblem.hpp"

namespace lexiclique {

// Degeneracy order: the vertex with the most conflicts goes last, then the same among the rest.
template <size_t W>
std::vector<Index> degeneracy_order(const Subproblem& problem) {
  const BitMatrix& conflicts = problem.graph->conflicts;
  Bitset<W> left = problem.candidate_set<W>(), worst(conflicts.words());
  std::vector<Index> order(left.count());
  Tally<W> counts(conflicts.words(), order.size());
  left.for_each([&](Index v) { counts.set(v, left.count_in(conflicts[v])); });
  for (size_t place = order.size(); place-- > 0;) {
    // Counts only fall, so those that still have the greatest need no new search.
    if (!worst.any()) {
      worst = left;
      counts.trim_to(left);
      counts.keep_greatest(worst);
    }
    const Index v = worst.last();
    order[place] = v;
    left.erase(v);
    worst.erase(v);
    worst.drop(conflicts[v]);
    counts.decrement(conflicts[v]);
  }
  return order;
}

// Moves the candidates to a matrix of their own, in the given order.
inline void compact(Subproblem& problem, std::vector<Index> order) {
  BitMatrix conflicts = problem.graph->conflicts.induced(order);
  for (Index& v : order) v = problem.graph->labels[v];
  problem.take_all_of(
      std::make_shared<Subgraph>(Subgraph{std::move(conflicts), std::move(order), true}));
}

}  // namespace lexiclique
