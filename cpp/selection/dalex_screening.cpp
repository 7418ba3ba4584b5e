// The cases are read by falling weight, and a row is dropped once the weight that is left cannot
// save it. The last rows are compared in pairs, on their differences: a matrix product would round
// away the small weights that tell near-twins apart.
//
// A row's excess on a case is how far its scaled cost lies above the case's origin, which is nearly
// always the least cost. Weights are relative to the first case on which the pool may differ.
#include "bits/values.hpp"
#include "selection/dalex.hpp"
#include "selection/dalex_importance.hpp"
#include "selection/pool.hpp"

namespace lexiclique {
namespace {

constexpr double kRounding = 0x1p-30;     // more than a sum of doubles is off, as a share
constexpr double kUnderflow = 0x1p-1000;  // and more than it can lose near 0

class Screen {
 public:
  Screen(const Contest& contest, Runtime& runtime)
      : matrix_(contest.matrix.arranged_by_case(runtime)),
        scales_(contest.scales),
        origins_(matrix_.cases),
        at_origin_(matrix_.cases, matrix_.rows),
        total_excess_(matrix_.rows, kInfinity) {
    for (Index row : contest.contenders) total_excess_[row] = 0;
    Buffer<double> costs(matrix_.rows);
    for (size_t c = 0; c < matrix_.cases; ++c) {
      matrix_.read_costs(c, costs.data());
      survey_case(c, costs);
    }
  }

  size_t rows() const { return matrix_.rows; }

  // Drops the rows that cannot win. Returns a rank before which all those left tie.
  size_t narrow(Pool& pool, Importance& importance) const {
    size_t first = keep_near_leader(pool, importance);
    while (true) {
      drop_by_sums(first, pool, importance);
      if (pool.size() <= 2) return first;
      // Rounded sums lose sight of small weights, so begin again where those left differ.
      const size_t before = first;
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
      const long double gap = matrix_.gap(a, b, on_case);
      if (gap == 0 && (difference == 0 || rank % kRanksPerCheck != 0)) continue;
      if (difference == 0) reference = rank;
      const long double weight = importance.weight(rank, reference);
      if (difference > weight * (total_excess_[b] + shortfall_) + kUnderflow) break;
      if (-difference > weight * (total_excess_[a] + shortfall_) + kUnderflow) break;
      difference += weight * scales_[on_case] * gap;
    }
    return difference;
  }

 private:
  // A weight is dear to work out, so a run of ties checks only this often whether it may stop.
  static constexpr size_t kRanksPerCheck = 8;

  void survey_case(size_t on_case, std::span<const double> costs) {
    // An origin far from 0 could overflow a difference, or magnify an integer's rounding.
    const bool is_float = matrix_.type == Type::f32 || matrix_.type == Type::f64;
    const double largest_origin = is_float ? 0x1p900 : 0x1p52;
    const double least = least_of(costs.size(), [=](size_t row) { return costs[row]; });
    const double origin = std::abs(least) < largest_origin ? least : 0;
    const double scale = scales_[on_case];
    origins_[on_case] = origin;
    shortfall_ += std::max(0.0, origin - least) * scale;
    for (size_t row = 0; row < costs.size(); ++row)
      total_excess_[row] += costs[row] > origin ? (costs[row] - origin) * scale : 0;

    pack_tested(costs.data(), costs.size(), at_origin_[on_case],
                [=](auto some, size_t) { return some == origin; });
    if (least < origin) least_excess_ = 0;
    const auto above = [=](size_t row) { return costs[row] > origin ? costs[row] : kInfinity; };
    const double next_least = least_of(costs.size(), above);
    if (next_least < kInfinity)
      least_excess_ = std::min(least_excess_, (next_least - origin) * scale);
  }

  // Lexicase, on bits alone, finds a leader that has no excess until some rank. Any excess at a
  // rank well before that outweighs all the leader's. Returns the rank up to which this holds.
  size_t keep_near_leader(Pool& pool, Importance& importance) const {
    pool.refill();
    if (least_excess_ < kUnderflow) return 0;
    size_t depth = 0;
    while (depth < matrix_.cases && pool.keep_those_in(at_origin_[importance.case_at(depth)]))
      ++depth;
    if (depth == matrix_.cases) return depth;

    const auto total_of = [&](Index row) { return total_excess_[row]; };
    const Index leader = std::ranges::min(pool.members(), {}, total_of);
    const double bound = sum_at_most(leader, depth, importance) * (1 + kRounding);
    size_t sure = depth;
    while (sure > 0 && !(bound * importance.weight(depth, sure - 1) < least_excess_)) --sure;
    pool.refill();
    for (size_t rank = 0; rank < sure; ++rank)
      pool.keep_those_in(at_origin_[importance.case_at(rank)]);
    return sure;
  }

  // From once to twice a row's weighted excess, from `first` on.
  double sum_at_most(Index row, size_t first, Importance& importance) const {
    double sum = 0;
    for (size_t rank = first; rank < matrix_.cases; ++rank) {
      const Index on_case = importance.case_at(rank);
      if (has(at_origin_[on_case], row)) continue;
      const double weight = importance.weight(rank, first);
      const double rest = weight * total_excess_[row];
      if (rest <= sum) return sum + rest;
      sum += weight * scales_[on_case] * (matrix_.exact(row, on_case).cost - origins_[on_case]);
    }
    return sum;
  }

  void drop_by_sums(size_t first, Pool& pool, Importance& importance) const {
    double* sums = pool.costs.data();
    // Summing every row is quicker, but misleads once earlier cases are left out.
    const auto sums_everyone = [&] {
      return first == 0 && !pool.is_list() && pool.size() >= matrix_.rows / 8;
    };
    if (sums_everyone()) {
      std::fill_n(sums, matrix_.rows, 0.0);
    } else {
      for (const Index row : pool.members()) sums[row] = 0;
    }
    double weight = 1, last_tried = 1;
    for (size_t rank = first; rank < matrix_.cases; ++rank) {
      if (pool.size() <= 2 || weight <= kRounding * kRounding) return;
      const Index on_case = importance.case_at(rank);
      const Matrix::Term term{on_case, weight * scales_[on_case], origins_[on_case]};
      if (sums_everyone()) {
        matrix_.add_costs(term, sums);
      } else {
        matrix_.add_costs(term, pool.members_outside(at_origin_[on_case]), sums);
      }
      weight = rank + 1 < matrix_.cases ? importance.weight(rank + 1, first) : 0;
      if (weight > last_tried / 4) continue;  // too soon to drop many more
      last_tried = weight;
      drop_beaten(pool, sums, weight);
    }
  }

  // No case that is still to be added to `sums` has more than `weight`.
  void drop_beaten(Pool& pool, const double* sums, double weight) const {
    const double* total_excess = total_excess_.data();
    const auto at_most = [=](size_t row) { return sums[row] + weight * total_excess[row]; };
    double best;
    if (pool.is_list()) {
      const Indices members = pool.members();
      best = least_of(members.size(), [&](size_t i) { return at_most(members[i]); });
    } else {
      best = least_of(matrix_.rows, at_most);
    }
    const double limit = best + (weight + kRounding) * shortfall_ + kRounding * std::abs(best);
    pool.keep_rows([=](size_t row) { return sums[row] <= limit + kUnderflow; });
  }

  Matrix matrix_;
  std::span<const double> scales_;    // for each case
  std::vector<double> origins_;       // for each case
  BitMatrix at_origin_;               // for each case, the rows whose cost is its origin
  std::vector<double> total_excess_;  // for each row; infinite if it is no contender
  double shortfall_ = 0;              // the most that costs below their origins can add up to
  double least_excess_ = kInfinity;   // of any that is not 0; but 0 if there is a shortfall
};

}  // namespace

void select_by_screening(const Contest& contest, Draws draws, Runtime& runtime) {
  const Screen screen(contest, runtime);
  runtime.share(draws.parents.size(), 1000 + 2.0 * screen.rows(), [&] {
    return [&, pool = Pool(screen.rows(), contest.contenders),
            importance = Importance(contest.matrix.cases, contest.pressure),
            rivals = std::vector<Index>()](size_t event) mutable {
      Random random(draws.seed, event);
      importance.restart(Random(random.bits()));
      const size_t first = screen.narrow(pool, importance);
      const auto compare = [&](Index a, Index b) {
        return screen.compare(a, b, first, importance);
      };
      rivals.assign(pool.members().begin(), pool.members().end());
      draws.parents[event] = contest.duplicates.draw_least(rivals, random, compare);
    };
  });
}

}  // namespace lexiclique
