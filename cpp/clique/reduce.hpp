// Reductions that keep at least one clique larger than `floor`, if there is any (Chang 2019).
#pragma once

#include "clique/subproblem.hpp"

namespace lexiclique {

// Repeats until nothing changes:
//   drop a vertex that has too few neighbours to beat the floor;
//   take a vertex that conflicts with nothing, with one vertex, or with two that conflict.
// Returns the number of candidates left: 0 if they cannot beat the floor.
template <size_t W>
size_t reduce(Subproblem& problem, size_t floor, Runtime& runtime) {
  const BitMatrix& conflicts = problem.graph->conflicts;
  Bitset<W> candidates = problem.candidate_set<W>(), rivals(conflicts.words());
  size_t left = candidates.count();
  for (size_t before = 0; before != left;) {
    if (W == 0 && runtime.should_stop()) break;  // only the widest graphs take long
    before = left;
    for (size_t w = candidates.words(); w-- > 0;) {
      for (Word unseen = candidates[w]; unseen; unseen &= candidates[w]) {
        const Index v = w * kWordBits + std::bit_width(unseen) - 1;
        unseen ^= bit_of(v);
        const size_t count = candidates.count_in(conflicts[v]);
        if (problem.clique.size() + left - count <= floor) {
          candidates.erase(v);
          --left;
          if (problem.clique.size() + left <= floor) return 0;
        } else if (count <= 2) {
          rivals.assign_common(candidates, conflicts[v]);
          if (count == 2 && !rivals.meets(conflicts[rivals.first()])) continue;
          problem.clique.push_back(problem.graph->labels[v]);
          candidates.drop(rivals);
          candidates.erase(v);
          left -= count + 1;
        }
      }
    }
  }
  std::copy_n(candidates.data(), candidates.words(), problem.candidates.data());
  return left;
}

}  // namespace lexiclique
