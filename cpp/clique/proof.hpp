// One attempt to show that no clique is larger than a floor: a tree, the pieces of it that are lent
// to other processes, and how fast it is going.
//
// A lent piece is remembered until its remainder comes back. So the proof is complete only when
// every piece has been searched, and a piece that is lost is simply searched again.
#pragma once

#include <map>

#include "clique/record.hpp"
#include "clique/tree.hpp"

namespace lexiclique {

class Proof {
 public:
  Proof(Subproblem root, Incumbent& best, size_t floor = 0);
  Proof(RecordReader& reader, Incumbent& best);
  void write(RecordWriter& writer) const;

  void explore(const Slice& slice, size_t threads, size_t max_nodes = ~size_t{0});

  size_t floor() const { return tree_->floor(); }
  void raise_floor(size_t floor);
  bool is_complete() const { return tree_->open().empty() && lent_.empty(); }
  bool has_work() const { return !tree_->open().empty(); }

  // Seconds are summed over threads.
  double seconds_spent() const { return spent_; }
  double seconds_left() const;  // at the recent pace

  // Lends a piece of about `seconds`, under a number that has not been used. Null if there is none
  // to spare.
  const Subproblem* lend(size_t number, double seconds);
  bool has_lent(size_t number) const { return lent_.contains(number); }
  void take_back_unsearched(size_t number);
  void take_back(size_t number, std::vector<Subproblem> remainder, double seconds);

 private:
  double share_left() const;
  void note_progress(double share, double seconds);

  std::optional<Tree> tree_;
  std::map<size_t, Subproblem> lent_;
  double spent_ = 0;
  double recent_share_ = 0, recent_seconds_ = 0;  // older work counts for less
};

}  // namespace lexiclique
