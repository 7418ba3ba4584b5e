// One DALex event's cases, by falling weight: a random order of the cases, and the order statistics
// of normal draws, from the greatest down. Both are worked out only as far as they are asked for.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>

#include "selection/case_order.hpp"

namespace lexiclique {

// The x with P(Z > x) = tail: Abramowitz & Stegun 26.2.23, refined by one step of Halley's method.
inline double normal_above(double tail) {
  if (tail > 0.5) return -normal_above(std::max(1 - tail, 0x1p-60));
  const double t = std::sqrt(-2 * std::log(tail));
  const double x = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                           (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const double step = (std::erfc(x / std::numbers::sqrt2) / 2 - tail) / density;
  return x + step / (1 - x * step / 2);
}

class Importance {
 public:
  Importance(size_t cases, double pressure) : order_(cases, {}), pressure_(pressure) {}

  void restart(Random random) {
    random_ = random;
    order_.restart();
    draws_.clear();
  }

  Index case_at(size_t rank) {
    while (draws_.size() <= rank) {
      const double previous = draws_.empty() ? 0 : draws_.back().log_uniform;
      draws_.push_back({previous + std::log(random_.fraction()) / order_.left(), {}});
      order_.next(random_);
    }
    return order_.drawn()[rank];
  }

  // The weight at `rank`, relative to that at an earlier rank.
  double weight(size_t rank, size_t reference) {
    if (rank == reference) return 1;
    case_at(rank);
    return std::exp(pressure_ * std::min(0.0, normal_at(rank) - normal_at(reference)));
  }

 private:
  struct Draw {
    double log_uniform;            // of the greatest among the uniform draws that were left
    std::optional<double> normal;  // the normal draw with that quantile
  };

  double normal_at(size_t rank) {
    Draw& draw = draws_[rank];
    if (!draw.normal) draw.normal = normal_above(-std::expm1(draw.log_uniform));
    return *draw.normal;
  }

  Random random_{0};
  CaseOrder order_;
  double pressure_;
  std::vector<Draw> draws_;
};

}  // namespace lexiclique
