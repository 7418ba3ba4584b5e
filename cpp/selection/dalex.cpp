// DALex (Ni, Ding & Spector 2024): the least sum of errors, weighted by a softmax of normal draws.
//
// Under high pressure the weights are drawn in descending order, and a row is dropped once the
// weight that is left cannot save it, so few cases are read. The last rows are compared in pairs,
// on their differences: a matrix product would round away the small weights that tell near-twins
// apart.
#include <numbers>

#include "population/sums.hpp"
#include "selection/case_order.hpp"
#include "selection/dalex_product.hpp"
#include "selection/pool.hpp"
#include "selection/selection.hpp"

namespace lexiclique {
namespace {

// The x with P(Z > x) = tail: Abramowitz & Stegun 26.2.23, refined by one step of Halley's method.
double normal_above(double tail) {
  if (tail > 0.5) return -normal_above(std::max(1 - tail, 0x1p-60));
  const double t = std::sqrt(-2 * std::log(tail));
  const double x = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                           (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const double step = (std::erfc(x / std::numbers::sqrt2) / 2 - tail) / density;
  return x + step / (1 - x * step / 2);
}

// One event's cases by falling importance: a random order, and the order statistics of normal
// draws.
class Importance {
 public:
  Importance(size_t cases, double pressure) : order_(cases, {}), pressure_(pressure) {}

  void restart(Random random) {
    random_ = random;
    order_.restart();
    normals_.clear();
    log_uniform_ = 0;
  }

  Index case_at(size_t rank) {
    while (normals_.size() <= rank) {
      log_uniform_ += std::log(random_.fraction()) / order_.left();
      normals_.push_back(normal_above(-std::expm1(log_uniform_)));
      order_.next(random_);
    }
    return order_.drawn()[rank];
  }

  // The weight at `rank`, relative to that at an earlier rank.
  double weight(size_t rank, size_t reference) {
    case_at(rank);
    return std::exp(pressure_ * std::min(0.0, normals_[rank] - normals_[reference]));
  }

 private:
  Random random_{0};
  CaseOrder order_;
  double pressure_, log_uniform_ = 0;
  std::vector<double> normals_;
};

// The reciprocal of the finite costs' standard deviation; 0 if they are all alike.
double inverse_spread(std::span<const double> costs) {
  double count = 0, largest = 0, origin = 0, mean = 0, squares = 0;
  for (double cost : costs) {
    if (!std::isfinite(cost)) continue;
    ++count;
    origin = cost;
    largest = std::max(largest, std::abs(cost));
  }
  if (largest < 0x1p-1000) return 0;
  const auto unit = [&](double cost) { return cost / largest - origin / largest; };
  for (double cost : costs) mean += std::isfinite(cost) ? unit(cost) / count : 0;
  for (double cost : costs)
    squares += std::isfinite(cost) ? (unit(cost) - mean) * (unit(cost) - mean) : 0;
  return squares > 0 ? 1 / largest / std::sqrt(squares / count) : 0;
}

std::vector<double> case_scales(const Matrix& matrix, bool relaxed) {
  std::vector<double> scales(matrix.cases, kSumScale);
  Buffer<double> costs(matrix.rows);
  for (size_t c = 0; relaxed && c < matrix.cases; ++c) {
    matrix.read_costs(c, costs.data());
    scales[c] = inverse_spread(costs);
  }
  return scales;
}

class Dalex {
 public:
  Dalex(const Matrix& matrix, std::span<const double> scales, Indices finite_rows)
      : matrix_(matrix),
        scales_(scales),
        origins_(matrix.cases),
        positive_(matrix.rows, kInfinity) {
    for (Index row : finite_rows) positive_[row] = 0;
    // Costs count from each case's least, unless that could overflow or magnify a rounding.
    const bool is_float = matrix.type == Type::f32 || matrix.type == Type::f64;
    const double largest_origin = is_float ? 0x1p900 : 0x1p52;
    Buffer<double> costs(matrix.rows);
    for (size_t c = 0; c < matrix.cases; ++c) {
      matrix.read_costs(c, costs.data());
      const double scale = scales_[c];
      const double least = least_of(matrix.rows, [&](size_t row) { return costs[row]; });
      const double origin = origins_[c] = std::abs(least) < largest_origin ? least : 0;
      negative_ += std::max(0.0, origin - least) * scale;
      for (size_t row = 0; row < costs.size(); ++row)
        positive_[row] += costs[row] > origin ? (costs[row] - origin) * scale : 0;
    }
  }

  // Drops the rows that cannot win. Rounded sums lose sight of small weights, so it begins again
  // at the first case on which those who are left differ. Returns that case's rank.
  size_t screen(Pool& pool, Importance& importance) const {
    for (size_t first = 0;;) {
      screen_from(first, pool, importance);
      const size_t before = first;
      if (pool.size() <= 2) return first;
      while (first < matrix_.cases && matrix_.is_tied(importance.case_at(first), pool.members()))
        ++first;
      if (first == before || first == matrix_.cases) return first;
    }
  }

  // Negative if a's weighted sum is less than b's. They must tie on all cases before `first`.
  long double compare(Index a, Index b, size_t first, Importance& importance) const {
    long double difference = 0;
    for (size_t rank = first, reference = first; rank < matrix_.cases; ++rank) {
      const Index on_case = importance.case_at(rank);
      if (difference == 0) reference = rank;
      const long double weight = rank == reference ? 1 : importance.weight(rank, reference);
      if (difference > weight * (positive_[b] + negative_) + 0x1p-1000) break;
      if (-difference > weight * (positive_[a] + negative_) + 0x1p-1000) break;
      difference += weight * scales_[on_case] * matrix_.gap(a, b, on_case);
    }
    return difference;
  }

 private:
  void screen_from(size_t first, Pool& pool, Importance& importance) const {
    constexpr double kRounding = 0x1p-30;
    double* sums = pool.costs.data();
    std::fill_n(sums, matrix_.rows, 0.0);
    double weight = 1, last_tried = 1;
    for (size_t rank = first; pool.size() > 2 && weight > kRounding * kRounding;) {
      const Index on_case = importance.case_at(rank++);
      const Matrix::Term term{on_case, weight * scales_[on_case], origins_[on_case]};
      if (pool.size() < matrix_.rows / 8 || pool.is_list()) {
        matrix_.add_costs(term, pool.members(), sums);
      } else {
        matrix_.add_costs(term, sums);
      }
      weight = rank < matrix_.cases ? importance.weight(rank, first) : 0;
      if (weight > 0.25 * last_tried) continue;
      last_tried = weight;
      const auto highest = [=, positive = positive_.data()](size_t row) {
        return sums[row] + weight * positive[row];
      };
      const Indices members = pool.is_list() ? pool.members() : Indices();
      const double best =
          members.empty() ? least_of(matrix_.rows, highest)
                          : least_of(members.size(), [&](size_t i) { return highest(members[i]); });
      const double limit = best + (weight + kRounding) * negative_ + kRounding * std::abs(best);
      pool.keep_rows([=](size_t row) { return sums[row] <= limit + 0x1p-1000; });
    }
  }

  const Matrix& matrix_;
  std::span<const double> scales_;  // for each case
  std::vector<double> origins_;     // for each case
  std::vector<double> positive_;    // for each row, the most that all cases at weight 1 can add
  double negative_ = 0;             // and, for any row, the most that they can take away
};

// Every weight is positive, so a sum is −∞, finite, +∞ or NaN whatever the draw.
int sum_class(double total) {
  return std::isnan(total) ? 2 : std::isfinite(total) ? 0 : total < 0 ? -1 : 1;
}

}  // namespace

void select_dalex(const Matrix& given, double pressure, bool relaxed, Draws draws,
                  Runtime& runtime) {
  const Duplicates duplicates(given, runtime);
  const RowSums sums(given, runtime);
  const auto class_of = [&](Index row) { return sum_class(sums.total[row]); };
  const int best_class = class_of(std::ranges::min(duplicates.representatives(), {}, class_of));
  std::vector<Index> contenders;
  for (Index row : duplicates.representatives())
    if (class_of(row) == best_class) contenders.push_back(row);
  if (best_class != 0) {
    return runtime.for_each(draws.parents.size(), 10.0 + contenders.size(), [&](size_t event) {
      Random random(draws.seed, event);
      draws.parents[event] = duplicates.draw(contenders, random);
    });
  }

  // Where the two ways cost alike, and the largest product whose floats still fit the caches.
  constexpr double kLowPressure = 8, kProductCells = 4e6;
  if (pressure < kLowPressure && contenders.size() * given.cases <= kProductCells)
    return select_by_product(given, duplicates, contenders, case_scales(given, relaxed), pressure,
                             draws, runtime);

  const Matrix matrix = given.arranged_by_case(runtime);
  const std::vector<double> scales = case_scales(matrix, relaxed);
  const Dalex dalex(matrix, scales, contenders);
  runtime.share(draws.parents.size(), 1000 + 2.0 * matrix.rows, [&] {
    return [&, pool = Pool(matrix.rows, contenders),
            importance = Importance(matrix.cases, pressure),
            rivals = std::vector<Index>()](size_t event) mutable {
      Random random(draws.seed, event);
      importance.restart(Random(random.bits()));
      pool.refill();
      const size_t first = dalex.screen(pool, importance);
      rivals.assign(pool.members().begin(), pool.members().end());
      draws.parents[event] = duplicates.draw_least(
          rivals, random, [&](Index a, Index b) { return dalex.compare(a, b, first, importance); });
    };
  });
}

}  // namespace lexiclique
