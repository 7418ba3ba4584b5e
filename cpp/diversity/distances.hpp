// On how many cases each two individuals differ. One such table serves every ε.
#pragma once

#include "population/tolerance.hpp"

namespace lexiclique {

// Both the individuals and the cases must be countable in 16 bits.
class Distances {
 public:
  Distances(const Matrix& matrix, Indices rows, Tolerances tolerance, Runtime& runtime);

  size_t size() const { return size_; }

  // The distances from the i-th of the rows to those before it.
  const std::uint16_t* before(size_t i) const { return triangle_.data() + i * (i - 1) / 2; }

  // The pairs that are at least `cutoff` apart.
  BitMatrix at_least(size_t cutoff) const;

  // Writes all size() × size() distances.
  void fill_square(std::int32_t* cells) const;

 private:
  std::uint16_t* line(size_t i) { return triangle_.data() + i * (i - 1) / 2; }
  void compare_exactly(const Matrix& matrix, Indices rows, Runtime& runtime);
  void compare_within(const Matrix& matrix, Indices rows, Tolerances tolerance, Runtime& runtime);

  size_t size_;
  Buffer<std::uint16_t> triangle_;
};

}  // namespace lexiclique
