// Maximum clique, for dense graphs with cliques of hundreds. The search can be paused at any time,
// and always holds a real clique and a proved upper bound.
#pragma once

#include <memory>

#include "bits/bit_matrix.hpp"
#include "runtime/runtime.hpp"

namespace lexiclique {

struct Clique {
  std::vector<Index> members;  // the largest clique found, in ascending order
  size_t upper_bound = 0;      // no clique is larger

  bool exact() const { return members.size() == upper_bound; }
};

class CliqueSearch {
 public:
  // Takes the graph's complement: two vertices conflict if no edge joins them. Makes a first,
  // short attempt on the calling thread, which settles most graphs.
  CliqueSearch(BitMatrix conflicts, Runtime& runtime);
  ~CliqueSearch();

  const Clique& result() const { return result_; }

  // Searches on, on all the runtime's threads, for about `seconds`. With `tighten`, part of the
  // time goes to lowering the upper bound, which only pays if the search may have to stop early.
  void advance(double seconds, bool tighten, Runtime& runtime);

  // Adopts what is known from elsewhere: a clique of this graph, or a bound on its cliques.
  void learn_clique(Indices members);
  void learn_bound(size_t upper_bound);

 private:
  struct State;
  void collect();

  Clique result_;
  std::unique_ptr<State> state_;  // null once the result is exact
};

}  // namespace lexiclique
