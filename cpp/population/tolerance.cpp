#include "population/tolerance.hpp"

#include "bits/values.hpp"

namespace lexiclique {
void for_each_case(const Matrix& matrix, Runtime& runtime, const VisitCase& visit) {
  const size_t rows = matrix.rows;
  // Where rows are contiguous, a strip of cases takes whole cache lines from each.
  const size_t width = matrix.by_case ? 1 : std::min<size_t>(16, matrix.cases);
  runtime.share(ceil_div(matrix.cases, width), width * (100 + 1.5 * rows), [&] {
    return
        [&, costs = Buffer<double>(width * rows), deviation = Deviation()](size_t strip) mutable {
          const size_t first = strip * width, count = std::min(width, matrix.cases - first);
          matrix.read_strip_costs(first, count, costs.data());
          for (size_t i = 0; i < count; ++i) visit(first + i, {&costs[i * rows], rows}, deviation);
        };
  });
}

PassMark::PassMark(std::span<const double> costs, double tolerance)
    : best_(least_of(costs.size(), [costs](size_t i) { return costs[i]; })),
      all_nan_(best_ == kInfinity && std::ranges::find(costs, kInfinity) == costs.end()) {
  set_tolerance(tolerance);
}

void PassMark::pack_up_to(double limit, std::span<const double> costs, Word* bits) const {
  if (all_nan_) return insert_first(bits, costs.size());
  pack_tested(costs.data(), costs.size(), bits, [=](auto some, size_t) { return some <= limit; });
}

std::vector<double> median_deviations(const Matrix& matrix, Runtime& runtime) {
  std::vector<double> deviations(matrix.cases);
  for_each_case(matrix, runtime, [&](size_t c, auto costs, Deviation& deviation) {
    deviations[c] = deviation.of(costs);
  });
  return deviations;
}

Elite find_passing(const Matrix& matrix, Tolerances tolerance, Runtime& runtime) {
  BitMatrix by_case(matrix.cases, matrix.rows);
  for_each_case(matrix, runtime, [&](size_t c, auto costs, Deviation& deviation) {
    const PassMark mark(costs, tolerance.empty() ? deviation.of(costs) : tolerance[c]);
    mark.pack_passing(costs, by_case[c]);
  });
  BitMatrix by_row = by_case.transposed();
  return {std::move(by_case), std::move(by_row), true};
}

BitMatrix elite_cases(const Matrix& matrix, Tolerances tolerance, Runtime& runtime) {
  if (std::ranges::find(tolerance, 0.0) == tolerance.end())
    return find_passing(matrix, tolerance, runtime).by_row;
  Elite exact = find_elite(matrix, all_indices(matrix.rows), runtime);
  if (all_zero(tolerance)) return std::move(exact.by_row);
  BitMatrix by_case = find_passing(matrix, tolerance, runtime).by_case;
  for (size_t c = 0; c < matrix.cases; ++c)
    if (tolerance[c] == 0) std::copy_n(exact.by_case[c], by_case.words(), by_case[c]);
  return by_case.transposed();
}

}  // namespace lexiclique
