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

  // The same, from those that are least: compare(a, b) is negative if a is less. Spoils the pool.
  template <class Compare>
  Index draw_least(std::span<Index> pool, Random& random, Compare compare) const {
    size_t tied = 1;
    for (const Index row : pool.subspan(1)) {
      const auto verdict = compare(row, pool[0]);
      if (verdict < 0) tied = 0;
      if (verdict <= 0) pool[tied++] = row;
    }
    return draw(pool.first(tied), random);
  }

 private:
  void list_groups();

  std::vector<Index> representative_of_, representatives_;
  std::vector<Index> start_, grouped_;  // row r's copies are grouped_[start_[r] … start_[r + 1])
};

}  // namespace lexiclique
