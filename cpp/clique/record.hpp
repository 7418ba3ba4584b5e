// A search's state as a row of numbers. Vertices are written by their labels, so that any process
// that has the graph can take it up.
#pragma once

#include <stdexcept>

#include "clique/subproblem.hpp"

namespace lexiclique {

using Record = std::vector<Index>;

struct DamagedRecord : std::invalid_argument {
  DamagedRecord() : std::invalid_argument("the record of a search is damaged") {}
};

class RecordWriter {
 public:
  void count(size_t value) { record_.push_back(value); }
  void amount(double value);
  void list(Indices labels);
  void subproblem(const Subproblem& problem);
  void subproblems(std::span<const Subproblem> problems);

  Record finish() { return std::move(record_); }

 private:
  Record record_;
};

// Throws DamagedRecord rather than read out of bounds, or take a false clique.
class RecordReader {
 public:
  // `whole` is the complement of the whole graph.
  RecordReader(Indices record, const BitMatrix& whole) : rest_(record), whole_(whole) {}

  size_t count();
  double amount();
  std::vector<Index> clique();
  Subproblem subproblem();
  std::vector<Subproblem> subproblems();

 private:
  std::vector<Index> list();

  Indices rest_;
  const BitMatrix& whole_;
};

}  // namespace lexiclique
