// The product is taken in floats, and only bounds each weighted sum from below. The rows that it
// cannot rule out are then compared on their exact differences, so rounding picks no parent.
#include "selection/dalex.hpp"

namespace lexiclique {
namespace {

constexpr size_t kEvents = 16;  // that share one pass over the matrix
// Factors are kept in this range, by rounding down, so that no product is subnormal or infinite.
constexpr double kLeast = 1e-15, kGreatest = 1e25;

float rounded_down(double factor) { return factor >= kLeast ? std::min(factor, kGreatest) : 0; }

// Marsaglia's polar method, then the softmax's numerators, of which the greatest is 1.
void draw_weights(Random& random, double pressure, std::span<double> weights) {
  for (size_t c = 0; c < weights.size();) {
    const double x = 2 * random.fraction() - 1;
    const double y = 2 * random.fraction() - 1;
    const double square = x * x + y * y;
    if (square >= 1) continue;
    const double factor = pressure * std::sqrt(-2 * std::log(square) / square);
    weights[c++] = x * factor;
    if (c < weights.size()) weights[c++] = y * factor;
  }
  const double greatest = -least_of(weights.size(), [&](size_t c) { return -weights[c]; });
  for (double& weight : weights) weight = std::exp(weight - greatest);
}

// How far each contender is behind each case's best, in panels for multiply_panel.
class Excess {
 public:
  Excess(const Matrix& matrix, Indices contenders, std::span<const double> scales)
      : matrix_(matrix),
        contenders_(contenders),
        scales_(scales.begin(), scales.end()),
        best_(matrix.cases, kInfinity),
        panels_(padded_rows() * matrix.cases, 0) {
    Buffer<double> row(matrix.cases);
    for (const Index contender : contenders) {
      matrix.read_row_costs(contender, row.data());
      for (size_t c = 0; c < row.size(); ++c) best_[c] = std::min(best_[c], row[c]);
    }
    // The unit is the least total, so the sums that matter are at most 1.
    const std::vector<double> ones(matrix.cases, 1);
    double least = kInfinity;
    for (size_t i = 0; i < contenders.size(); ++i) least = std::min(least, sum_above(i, ones, row));
    if (least > 0x1p-500 && least < kInfinity) unit_ = least;
    for (size_t i = 0; i < contenders.size(); ++i) {
      matrix.read_row_costs(contenders[i], row.data());
      float* place = &panels_[i / kPanel * kPanel * row.size() + i % kPanel];
      for (size_t c = 0; c < row.size(); ++c)
        place[c * kPanel] = rounded_down(excess(row[c], c, -1) / unit_);
    }
  }

  size_t padded_rows() const { return ceil_div(contenders_.size(), kPanel) * kPanel; }

  // For kEvents rows of weights, rows of padded_rows() sums: low, but for the floats' rounding.
  void sums_below(const float* weights, float* sums) const {
    const size_t cases = matrix_.cases, stride = padded_rows();
    for (size_t first = 0; first < stride; first += kPanel)
      for (size_t event = 0; event < kEvents; event += kPanelEvents)
        multiply_panel(weights + event * cases, &panels_[first * cases], cases,
                       sums + event * stride + first, stride);
  }

  // At least the i-th contender's weighted sum, but for the doubles' rounding.
  double sum_above(size_t i, std::span<const double> weights, Buffer<double>& row) const {
    matrix_.read_row_costs(contenders_[i], row.data());
    for (size_t c = 0; c < row.size(); ++c) row[c] = weights[c] * excess(row[c], c, +1);
    return std::reduce(row.begin(), row.end()) / unit_;
  }

 private:
  // Integers beyond 2^53 were rounded, so the margin goes to the given side.
  double excess(double cost, size_t c, double side) const {
    const double size = std::max(std::abs(cost), std::abs(best_[c]));
    const double margin = size >= 0x1p53 && size <= 0x1p64 ? side * 0x1p-51 * size : 0;
    return (cost / 2 - best_[c] / 2 + margin) * scales_[c];
  }

  const Matrix& matrix_;
  Indices contenders_;
  std::vector<double> scales_, best_;
  double unit_ = 1;
  Buffer<float> panels_;
};

// Runs blocks of kEvents events, on one thread.
class BlockSelector {
 public:
  BlockSelector(const Contest& contest, const Excess& excess, Draws draws)
      : contest_(contest),
        excess_(excess),
        draws_(draws),
        cases_(contest.matrix.cases),
        weights_(kEvents * cases_),
        float_weights_(kEvents * cases_, 0),
        sums_(kEvents * excess.padded_rows()),
        row_(cases_) {}

  void operator()(size_t block) {
    const size_t first = block * kEvents;
    const size_t count = std::min(kEvents, draws_.parents.size() - first);
    std::vector<Random> randoms;
    for (size_t e = 0; e < count; ++e) {
      randoms.emplace_back(draws_.seed, first + e);
      draw_weights(randoms[e], contest_.pressure, weights_of(e));
    }
    std::ranges::transform(std::span(weights_).first(count * cases_), float_weights_.begin(),
                           rounded_down);
    excess_.sums_below(float_weights_.data(), sums_.data());
    for (size_t e = 0; e < count; ++e) draws_.parents[first + e] = winner(e, randoms[e]);
  }

 private:
  std::span<double> weights_of(size_t e) { return {&weights_[e * cases_], cases_}; }

  Index winner(size_t e, Random& random) {
    const std::span<const double> weights = weights_of(e);
    const std::span<const float> sums(&sums_[e * excess_.padded_rows()],
                                      contest_.contenders.size());
    const float least = least_of(sums.size(), [&](size_t i) { return double(sums[i]); });
    const size_t leader = std::ranges::find(sums, least) - sums.begin();
    const double float_rounding = std::exp((cases_ + 4) * 0x1p-23);
    const double limit = excess_.sum_above(leader, weights, row_) * float_rounding;
    rivals_.clear();
    for (size_t i = 0; i < sums.size(); ++i)
      if (sums[i] <= limit) rivals_.push_back(contest_.contenders[i]);
    return contest_.duplicates.draw_least(rivals_, random, [&](Index a, Index b) {
      long double difference = 0;
      for (size_t c = 0; c < cases_; ++c)
        difference += contest_.matrix.gap(a, b, c) * weights[c] * contest_.scales[c];
      return difference;
    });
  }

  const Contest& contest_;
  const Excess& excess_;
  Draws draws_;
  size_t cases_;
  Buffer<double> weights_;  // event after event
  Buffer<float> float_weights_, sums_;
  Buffer<double> row_;
  std::vector<Index> rivals_;
};

}  // namespace

void select_by_product(const Contest& contest, Draws draws, Runtime& runtime) {
  const Excess excess(contest.matrix, contest.contenders, contest.scales);
  const double event_time = contest.matrix.cases * (15 + 0.03 * excess.padded_rows());
  runtime.share(ceil_div(draws.parents.size(), kEvents), kEvents * event_time,
                [&] { return BlockSelector(contest, excess, draws); });
}

}  // namespace lexiclique
