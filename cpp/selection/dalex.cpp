// DALex (Ni, Ding & Spector 2024): the least sum of errors, weighted by a softmax of normal draws.
#include "selection/dalex.hpp"

#include "population/sums.hpp"

namespace lexiclique {
namespace {

// The reciprocal of the finite costs' standard deviation; 0 if they are all alike.
double inverse_spread(std::span<const double> costs) {
  double count = 0, largest = 0, origin = 0;
  for (const double cost : costs) {
    if (!std::isfinite(cost)) continue;
    ++count;
    origin = cost;
    largest = std::max(largest, std::abs(cost));
  }
  if (largest < 0x1p-1000) return 0;
  // In units of the largest cost, no square can overflow.
  const auto unit = [&](double cost) { return cost / largest - origin / largest; };
  double mean = 0, squares = 0;
  for (const double cost : costs) mean += std::isfinite(cost) ? unit(cost) / count : 0;
  for (const double cost : costs)
    squares += std::isfinite(cost) ? (unit(cost) - mean) * (unit(cost) - mean) : 0;
  return squares > 0 ? 1 / largest / std::sqrt(squares / count) : 0;
}

std::vector<double> case_scales(const Matrix& matrix, bool relaxed, Runtime& runtime) {
  std::vector<double> scales(matrix.cases, kSumScale);
  if (relaxed) {
    for_each_case(matrix, runtime,
                  [&](size_t c, auto costs, Deviation&) { scales[c] = inverse_spread(costs); });
  }
  return scales;
}

// Every weight is positive, so a row's sum is of the same kind whatever the draw. The best is
// first.
enum class SumKind { minus_infinity, finite, plus_infinity, nan };

SumKind kind_of(double total) {
  if (std::isnan(total)) return SumKind::nan;
  if (std::isfinite(total)) return SumKind::finite;
  return total < 0 ? SumKind::minus_infinity : SumKind::plus_infinity;
}

}  // namespace

void select_dalex(const Matrix& matrix, double pressure, bool relaxed, Draws draws,
                  Runtime& runtime) {
  const Duplicates duplicates(matrix, runtime);
  const RowSums sums(matrix, runtime);
  SumKind best_kind = SumKind::nan;
  for (const double total : sums.total) best_kind = std::min(best_kind, kind_of(total));
  std::vector<Index> contenders;
  for (const Index row : duplicates.representatives())
    if (kind_of(sums.total[row]) == best_kind) contenders.push_back(row);
  if (best_kind != SumKind::finite) {
    return runtime.for_each(draws.parents.size(), 10.0 + contenders.size(), [&](size_t event) {
      Random random(draws.seed, event);
      draws.parents[event] = duplicates.draw(contenders, random);
    });
  }

  const std::vector<double> scales = case_scales(matrix, relaxed, runtime);
  const Contest contest{matrix, duplicates, contenders, scales, pressure};
  // Where the two ways cost alike, and the largest product whose floats still fit the caches.
  constexpr double kLowPressure = 8, kProductCells = 4e6;
  if (pressure < kLowPressure && contenders.size() * matrix.cases <= kProductCells) {
    select_by_product(contest, draws, runtime);
  } else {
    select_by_screening(contest, draws, runtime);
  }
}

}  // namespace lexiclique
