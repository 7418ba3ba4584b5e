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
  // Takes the graph's complement: two vertices conflict if no edge joins them. Resumes from
  // `saved`, a record that save() gave. If that is empty or damaged, it makes a first, short
  // attempt on the calling thread, which settles most graphs.
  CliqueSearch(BitMatrix conflicts, Runtime& runtime, Indices saved = {});
  ~CliqueSearch();

  const Clique& result() const { return result_; }
  Record save() const;

  // Searches for about `seconds` more, on all the runtime's threads. `budget` is all the time that
  // is left, summed over threads. The less likely a proof is within it, the more of the time goes
  // to lowering the upper bound.
  void advance(double seconds, double budget, Runtime& runtime);

  // Whether all that is left of the main proof is lent to other processes.
  bool is_waiting() const;

  // Adopts what is known from elsewhere: a clique of this graph, or a bound on its cliques.
  void learn_clique(Indices members);
  void learn_bound(size_t upper_bound);

  // Lends about `seconds` of the search, for work_on, under a number that has not been used.
  // Returns an empty record if there is no piece to spare.
  Record lend(size_t number, double seconds, double budget);
  // Ends a loan with work_on's report. If that is empty or damaged, the piece is searched here.
  void take_back(size_t number, Indices report);

 private:
  struct State;
  void update_result();

  Clique result_;
  std::unique_ptr<State> state_;  // null once the result is exact
};

// Searches a lent piece until the runtime stops. Reports the best clique, and what is left.
Record work_on(const BitMatrix& conflicts, Indices piece, Runtime& runtime);

}  // namespace lexiclique
