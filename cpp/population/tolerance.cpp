#include "population/tolerance.hpp"

#include "bits/values.hpp"
#include "runtime/random.hpp"

namespace lexiclique {
namespace {

double midpoint(double a, double b) { return std::isinf(a + b) ? a / 2 + b / 2 : (a + b) / 2; }

double median_of_three(double a, double b, double c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

// Calls visit(case, costs, deviation) for every case.
template <class Visit>
void for_each_case(const Matrix& given, Runtime& runtime, Visit visit) {
  const Matrix matrix = given.arranged_by_case(runtime);
  runtime.share(matrix.cases, 50 + 2.0 * matrix.rows, [&] {
    return [&, costs = Buffer<double>(matrix.rows), deviation = Deviation()](size_t c) mutable {
      matrix.read_costs(c, costs.data());
      visit(c, costs, deviation);
    };
  });
}

}  // namespace

PassMark::PassMark(std::span<const double> costs, double slack)
    : best_(least_of(costs.size(), [costs](size_t i) { return costs[i]; })),
      limit_(best_ == -kInfinity ? best_ : best_ + slack),
      all_nan_(best_ == kInfinity && std::ranges::find(costs, kInfinity) == costs.end()) {}

void PassMark::pack_up_to(double limit, std::span<const double> costs, Word* bits) const {
  if (all_nan_) return insert_first(bits, costs.size());
  pack_tested(costs.data(), costs.size(), bits, [=](auto some, size_t) { return some <= limit; });
}

// A quickselect on vector registers. For an even count it tracks the value just below the middle.
double Deviation::median(size_t count) {
  const bool even = count % 2 == 0;
  const double* values = finite_.data();
  size_t rank = count / 2;
  double floor = -kInfinity;  // the greatest value discarded from below
  for (Random random(count);;) {
    const auto sample = [&] { return values[random.below(count)]; };
    const double a = sample(), b = sample(), c = sample(), pivot = median_of_three(a, b, c);
    const Sides sides = split_around(pivot, values, count, below_.data(), above_.data());
    if (rank < sides.below) {
      values = below_.data();
      count = sides.below;
    } else if (rank >= count - sides.above) {
      values = above_.data();
      rank -= count - sides.above;
      count = sides.above;
      floor = pivot;
    } else if (!even || rank > sides.below) {
      return pivot;
    } else {
      const double greatest = -least_of(sides.below, [&](size_t i) { return -below_[i]; });
      return midpoint(std::max(floor, greatest), pivot);
    }
  }
}

double Deviation::of(std::span<const double> costs) {
  for (Buffer<double>* buffer : {&finite_, &below_, &above_})
    if (buffer->size() < costs.size() + kLanes) buffer->resize(costs.size() + kLanes);
  // NaN falls on neither side of a pivot, so two splits leave the finite values.
  size_t count =
      split_around(kInfinity, costs.data(), costs.size(), finite_.data(), above_.data()).below;
  if (least_of(count, [values = finite_.data()](size_t i) { return values[i]; }) == -kInfinity)
    count = split_around(-kInfinity, finite_.data(), count, below_.data(), finite_.data()).above;
  if (count == 0) return 0;
  const double centre = median(count);
  for (size_t i = 0; i < count; ++i) finite_[i] = std::abs(finite_[i] - centre);
  return median(count);
}

std::vector<double> median_deviations(const Matrix& matrix, Runtime& runtime) {
  std::vector<double> deviations(matrix.cases);
  for_each_case(matrix, runtime, [&](size_t c, const Buffer<double>& costs, Deviation& deviation) {
    deviations[c] = deviation.of(costs);
  });
  return deviations;
}

Elite find_passing(const Matrix& matrix, Slack slack, Runtime& runtime) {
  BitMatrix by_case(matrix.cases, matrix.rows);
  for_each_case(matrix, runtime, [&](size_t c, const Buffer<double>& costs, Deviation& deviation) {
    const PassMark mark(costs, slack.empty() ? deviation.of(costs) : slack[c]);
    mark.pack_passing(costs, by_case[c]);
  });
  BitMatrix by_row = by_case.transposed();
  return {std::move(by_case), std::move(by_row), true};
}

BitMatrix elite_cases(const Matrix& matrix, Slack tolerance, Runtime& runtime) {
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
