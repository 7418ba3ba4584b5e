#include "population/sums.hpp"

namespace lexiclique {

ExactSum::ExactSum(const Matrix& matrix, Index row, Indices cases) {
  for (Index on_case : cases) {
    const Exact value = matrix.exact(row, on_case);
    add(value.cost);
    if (value.remainder != 0) add(value.remainder);
  }
  for (size_t digit = kDigits - 1; digit > 0; --digit) {
    digits_[digit - 1] += digits_[digit] >> 32;
    digits_[digit] &= 0xffffffff;
  }
}

void ExactSum::add(double value) {
  const Word bits = std::bit_cast<Word>(value), exponent = bits >> 52 & 0x7ff;
  const Word mantissa = (bits & (bit_of(52) - 1)) | (exponent ? bit_of(52) : 0);
  const size_t shift = std::max<Word>(exponent, 1) - 1;
  const auto shifted = static_cast<unsigned __int128>(mantissa) << shift % 32;
  for (size_t part = 0; part < 3; ++part) {
    const auto digit = static_cast<std::int64_t>(shifted >> 32 * part & 0xffffffff);
    digits_[kDigits - 1 - shift / 32 - part] += value < 0 ? -digit : digit;
  }
}

namespace {

double finite_magnitude(double cost) { return std::abs(cost) < kInfinity ? std::abs(cost) : 0.0; }

// Adding 2^52 rounds to a whole number. Larger magnitudes are never trusted anyway.
double fraction_of(double magnitude) { return std::abs((magnitude + 0x1p52 - 0x1p52) - magnitude); }

}  // namespace

RowSums::RowSums(const Matrix& matrix, Runtime& runtime)
    : total(matrix.rows), largest(matrix.rows), fraction(matrix.rows) {
  if (matrix.by_case) {
    Buffer<double> costs(matrix.rows);
    for (size_t c = 0; c < matrix.cases; ++c) {
      matrix.read_costs(c, costs.data());
#pragma omp simd
      for (size_t row = 0; row < costs.size(); ++row) {
        const double magnitude = finite_magnitude(costs[row]), most = largest[row];
        total[row] += costs[row] * kSumScale;
        largest[row] = magnitude > most ? magnitude : most;
        fraction[row] += fraction_of(magnitude);
      }
    }
    return;
  }
  runtime.share(matrix.rows, 10 + 0.25 * matrix.cases, [&] {
    return [&, costs = Buffer<double>(matrix.cases)](size_t row) mutable {
      matrix.read_row_costs(row, costs.data());
      double sum = 0, most = 0, fractions = 0;
#pragma omp simd reduction(+ : sum, fractions) reduction(max : most)
      for (size_t c = 0; c < costs.size(); ++c) {
        const double magnitude = finite_magnitude(costs[c]);
        sum += costs[c] * kSumScale;
        most = magnitude > most ? magnitude : most;
        fractions += fraction_of(magnitude);
      }
      total[row] = sum, largest[row] = most, fraction[row] = fractions;
    };
  });
}

double RowSums::error(Index row, size_t terms) const {
  if (fraction[row] == 0 && largest[row] * terms < 0x1p52) return 0;
  constexpr double kUnderflow = 0x1p-1000;
  return largest[row] * kSumScale * 0x1p-51 * terms * terms + kUnderflow;
}

std::vector<Index> rank_totals(const Matrix& matrix, Runtime& runtime) {
  const RowSums sums(matrix, runtime);
  const std::vector<Index> cases = all_indices(matrix.cases);
  std::vector<std::unique_ptr<ExactSum>> exact(matrix.rows);
  const auto exact_total = [&](Index row) -> const ExactSum& {
    if (!exact[row]) exact[row] = std::make_unique<ExactSum>(matrix, row, cases);
    return *exact[row];
  };
  const auto less = [&](Index a, Index b) {
    const double x = sums.total[a], y = sums.total[b];
    if (!std::isfinite(x) || !std::isfinite(y)) return x < y || (std::isnan(y) && !std::isnan(x));
    const double error = sums.error(a, matrix.cases) + sums.error(b, matrix.cases);
    return error == 0 || std::abs(x - y) > error ? x < y : exact_total(a) < exact_total(b);
  };

  const Duplicates duplicates(matrix, runtime);
  std::vector<Index> order(duplicates.representatives().begin(),
                           duplicates.representatives().end());
  std::ranges::sort(order, less);
  std::vector<Index> ranks(matrix.rows);
  Index rank = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    rank += i > 0 && less(order[i - 1], order[i]);
    for (Index row : duplicates.copies(order[i])) ranks[row] = rank;
  }
  return ranks;
}

}  // namespace lexiclique
