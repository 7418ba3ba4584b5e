// Maximum clique, for dense graphs with cliques of hundreds. The search can be paused, saved and
// shared out at any time, and always holds a real clique and a proved upper bound.
#pragma once

#include <memory>

#include "clique/record.hpp"

namespace lexiclique {

struct Clique {
  std::vector<Index> members;  // the largest clique found, in ascending order
  size_t upper_bound = 0;      // no clique is larger

  bool exact() const { return members.size() == upper_bound; }
};

class CliqueSearch {
 public:
  // Takes the graph's complement: two vertices conflict if no edge joins them. Goes on from what
  // save() gave. Without that, or if it is damaged, it makes a first, short attempt on the calling
  // thread, which settles most graphs.
  CliqueSearch(BitMatrix conflicts, Runtime& runtime, Indices saved = {});
  ~CliqueSearch();

  const Clique& result() const { return result_; }
  Record save() const;

  // Searches on, on all the runtime's threads, for about `seconds`. `budget` is what one thread
  // would have left in all. The less hope of a proof that leaves, the more of the time goes to
  // lowering the upper bound.
  void advance(double seconds, double budget, Runtime& runtime);

  // Whether all that is left of the proof is lent.
  bool is_waiting() const;

  // Adopts what is known from elsewhere: a clique of this graph, or a bound on its cliques.
  void learn_clique(Indices members);
  void learn_bound(size_t upper_bound);

  // A piece of about so many seconds, for work_on; empty if there is none to spare.
  Record lend(size_t number, double seconds, double budget);
  // With what work_on gave. If that is empty or damaged, the piece is searched here after all.
  void take_back(size_t number, Indices report);

 private:
  struct State;
  void collect();

  Clique result_;
  std::unique_ptr<State> state_;  // null once the result is exact
};

// Searches a lent piece until the runtime stops. Reports the best clique, and what is left.
Record work_on(const BitMatrix& conflicts, Indices piece, Runtime& runtime);

}  // namespace lexiclique
