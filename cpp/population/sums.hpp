// Sums of errors, compared exactly. Doubles settle nearly every comparison; where two sums lie
// within their rounding errors of each other, a wide fixed-point accumulator decides.
#pragma once

#include <array>
#include <compare>

#include "population/duplicates.hpp"

namespace lexiclique {

// Rounded sums are taken of costs times this, so that they cannot overflow.
constexpr double kSumScale = 0x1p-32;

// The sum of one row over some cases, with no rounding (Kulisch's long accumulator).
class ExactSum {
 public:
  ExactSum(const Matrix& matrix, Index row, Indices cases);  // of finite values only
  auto operator<=>(const ExactSum&) const = default;

 private:
  void add(double value);
  static constexpr size_t kDigits = 68;         // of 32 bits each: the whole range of a double
  std::array<std::int64_t, kDigits> digits_{};  // most significant first
};

struct RowSums {
  std::vector<double> total;       // over all cases, rounded and scaled
  std::vector<double> largest;     // no finite magnitude is greater
  std::vector<char> has_fraction;  // whether any finite value is not a whole number

  RowSums(const Matrix& matrix, Runtime& runtime);

  // How far a rounded, scaled sum of `terms` of the row's values can be from the true one.
  double error(Index row, size_t terms) const;
};

// Compares rows by their total errors, exactly, with NaN last. It is for one thread only.
class Totals {
 public:
  Totals(const Matrix& matrix, Runtime& runtime);

  bool are_all_exact() const;
  bool is_less(Index a, Index b) {
    const double gap = sums_.total[a] - sums_.total[b];
    const double error = errors_[a] + errors_[b];
    const bool is_settled = (std::abs(gap) > error) | ((gap == 0) & (error == 0));
    return is_settled ? gap < 0 : is_less_when_close(a, b);
  }

 private:
  bool is_less_when_close(Index a, Index b);
  const ExactSum& exact(Index row);

  const Matrix& matrix_;
  RowSums sums_;
  std::vector<double> errors_;  // for each row, how far its rounded total can be off
  std::vector<Index> cases_;    // all of them
  std::vector<Index> twins_;    // for each row, the first that is known to have the same errors
  std::vector<std::unique_ptr<ExactSum>> exact_;  // for each row, once it is needed
};

// For each row, the rank of its total error: equal totals share one, and NaN comes last.
std::vector<Index> rank_totals(const Matrix& matrix, Runtime& runtime);

}  // namespace lexiclique
