// Rows grouped by error vector. A hash proposes the groups and a comparison confirms them.
#pragma once

#include "bits/bit_matrix.hpp"
#include "population/matrix.hpp"
#include "runtime/random.hpp"

namespace lexiclique {

// Each group is known by its first row, its representative.
class Duplicates {
 public:
  Duplicates(const Matrix& matrix, Runtime& runtime);
  explicit Duplicates(const BitMatrix& matrix);
  // Every row in a group of its own.
  explicit Duplicates(size_t rows);

  size_t rows() const { return representative_of_.size(); }
  Indices representatives() const { return representatives_; }
  Index representative_of(size_t row) const { return representative_of_[row]; }
  Indices copies(Index representative) const {
    return {&grouped_[start_[representative]], start_[representative + 1] - start_[representative]};
  }

  // A row drawn uniformly from all the copies of the given representatives.
  Index draw(Indices pool, Random& random) const;

 private:
  void list_groups();

  std::vector<Index> representative_of_, representatives_;
  std::vector<Index> start_, grouped_;  // row r's copies are grouped_[start_[r] … start_[r + 1])
};

}  // namespace lexiclique
