// Lazy lexicase: an error is asked for only when a member of a pool meets its case, and only once.
//
// Both forms take the plain filter, the dynamic one, and the semi-dynamic one with a given ε. For a
// seed they give the same parents.
#pragma once

#include "selection/pool.hpp"
#include "selection/selection.hpp"

namespace lexiclique {

// Gives the errors of some rows on one case, as costs: lower is better.
using Evaluate = std::function<std::vector<Exact>(Indices rows, Index on_case)>;

// One event after another, with one call for each step that lacks errors. Returns how many errors
// it asked for.
size_t select_lazily(const Evaluate& evaluate, size_t rows, size_t cases, const Lexicase& method,
                     Draws draws, Runtime& runtime);

// The errors that have been evaluated so far.
class KnownErrors {
 public:
  KnownErrors(size_t rows, size_t cases) : known_(cases, rows), costs_(cases), remainders_(cases) {}

  const Word* rows_on(Index on_case) const { return known_[on_case]; }
  bool covers(Indices rows, Index on_case) const;
  void learn(Index row, Index on_case, Exact error);

  // Applies one step, to a pool whose errors on the case are all known.
  void narrow(Pool& pool, Index on_case, const Lexicase& method) const;

 private:
  BitMatrix known_;
  std::vector<Buffer<double>> costs_;            // by case; empty until one is known
  std::vector<std::vector<double>> remainders_;  // by case; empty until one is not 0
};

// All events go as far as the known errors allow, and what they wait for is asked in one round.
// Near-twins would need a round for each case, so every round looks further ahead than the last.
class LazyRounds {
 public:
  struct Cell {
    Index row, on_case;
  };

  // The spans in `method` must outlive this.
  LazyRounds(size_t rows, size_t cases, const Lexicase& method, size_t parents, std::uint64_t seed);

  void learn(Cell cell, Exact error) { known_.learn(cell.row, cell.on_case, error); }

  // The cells to evaluate next, case by case; none once all parents are drawn. They depend only on
  // the seed, the known errors and `round`, which counts from 0.
  std::vector<Cell> advance(size_t round, Runtime& runtime);

  const std::vector<std::int64_t>& parents() const { return parents_; }

 private:
  struct Event {
    std::vector<Index> pool;  // empty before its first step
    size_t steps = 0;
    bool is_over = false;
  };
  class Runner;

  size_t rows_, cases_;
  Lexicase method_;
  std::uint64_t seed_;
  std::vector<Index> everyone_;
  KnownErrors known_;
  std::vector<Event> events_;
  std::vector<std::int64_t> parents_;
};

}  // namespace lexiclique
