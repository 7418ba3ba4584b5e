// With each row centred and scaled to length 1, the correlations of all ordered pairs, a row with
// itself included, add up to the squared length of the rows' sum. So no pair need be visited.
#include "diversity/correlation.hpp"

#include "population/duplicates.hpp"

namespace lexiclique {
namespace {

// Added in a fixed order, so that every instruction set gives the same figure.
template <class Term>
double sum_of(size_t count, Term term) {
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size())
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(i + lane);
  for (; i < count; ++i) sums[0] += term(i);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

// Leaves the row's deviations from its mean, on some scale, in `values`. Returns false if the row
// is constant or not finite.
bool centre(const Matrix& matrix, Index row, Buffer<double>& values) {
  const size_t cases = matrix.cases;
  matrix.read_row_costs(row, values.data());
  // Infinity or NaN, times 0, is NaN.
  const bool is_finite = sum_of(cases, [&](size_t c) { return values[c] * 0; }) == 0;
  if (!is_finite) return false;
  const auto largest = [&] {
    return -least_of(cases, [&](size_t c) { return -std::abs(values[c]); });
  };
  // Measuring from the first value keeps small differences between large values. Halving keeps
  // the differences from overflowing.
  const Exact first = matrix.exact(row, 0);
  const bool rounded = largest() >= 0x1p53;
  for (double& value : values) value = value / 2 - first.cost / 2;
  for (size_t c = 0; rounded && c < cases; ++c)
    values[c] += (matrix.exact(row, c).remainder - first.remainder) / 2;
  const double scale = largest();
  if (scale == 0) return false;
  for (double& value : values) value /= scale;
  const double mean = sum_of(cases, [&](size_t c) { return values[c]; }) / cases;
  for (double& value : values) value -= mean;
  return true;
}

}  // namespace

double correlation_diversity(const Matrix& matrix, Runtime& runtime) {
  const Duplicates duplicates(matrix, runtime);
  const auto squared_length = [](const Buffer<double>& vector) {
    return sum_of(vector.size(), [&](size_t c) { return vector[c] * vector[c]; });
  };
  Buffer<double> values(matrix.cases), total(matrix.cases, 0);
  double rows = 0;
  for (Index row : duplicates.representatives()) {
    if (!centre(matrix, row, values)) continue;
    const double copies = duplicates.copies(row).size();
    const double weight = copies / std::sqrt(squared_length(values));
    for (size_t c = 0; c < matrix.cases; ++c) total[c] += weight * values[c];
    rows += copies;
  }
  if (rows < 2) return std::numeric_limits<double>::quiet_NaN();
  return std::clamp(1 - (squared_length(total) - rows) / (rows * (rows - 1)), 0.0, 2.0);
}

}  // namespace lexiclique
