// Maximum cliques of a chain of graphs, each a subgraph of the next, on one time budget.
#pragma once

#include "clique/clique.hpp"

namespace lexiclique {

struct NestedGraphs {
  size_t vertices;
  std::function<BitMatrix(size_t)> conflicts;  // builds the complement of the i-th graph
  // One for each graph. The graph with the least offset + clique number is the one that matters
  // most, so those that may yet be it get their time first.
  std::vector<double> offsets;
};

// Given the cliques so far, a few times a second, on the calling thread.
using Progress = std::function<void(const std::vector<Clique>&)>;

std::vector<Clique> max_cliques(const NestedGraphs& graphs, double time_limit,
                                const Progress& progress, Runtime& runtime);

}  // namespace lexiclique
