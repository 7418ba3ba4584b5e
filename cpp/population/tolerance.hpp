// Slack on continuous errors: the median absolute deviation, and who is within it of the best
// (La Cava, Spector & Danai 2016).
#pragma once

#include "population/elite.hpp"

namespace lexiclique {

// One slack for each case. Empty stands for each case's median absolute deviation.
using Slack = std::span<const double>;

// Tells which costs pass: those within `slack` of the best, and always those that tie with it.
class PassMark {
 public:
  PassMark(std::span<const double> costs, double slack);

  bool passes(double cost) const { return (cost <= limit_) | all_nan_; }

  // These set a bit for each of the costs that passes, or that is the best.
  void pack_passing(std::span<const double> costs, Word* bits) const {
    pack_up_to(limit_, costs, bits);
  }
  void pack_best(std::span<const double> costs, Word* bits) const {
    pack_up_to(best_, costs, bits);
  }

 private:
  void pack_up_to(double limit, std::span<const double> costs, Word* bits) const;

  double best_, limit_;
  bool all_nan_;
};

// Owns the scratch space for medians.
class Deviation {
 public:
  // The median absolute deviation of the finite costs; 0 if there are none.
  double of(std::span<const double> costs);

 private:
  double median(size_t count);
  Buffer<double> finite_, below_, above_;
};

std::vector<double> median_deviations(const Matrix& matrix, Runtime& runtime);

// Those who pass each case. The matrix of bits is all that is left of the errors.
Elite find_passing(const Matrix& matrix, Slack slack, Runtime& runtime);

// For each individual, the cases on which it is elite to within a tolerance. A tolerance of 0
// compares exactly, even integers that are equal as doubles.
BitMatrix elite_cases(const Matrix& matrix, Slack tolerance, Runtime& runtime);

inline bool all_zero(Slack slack) {
  return std::ranges::all_of(slack, [](double value) { return value == 0; });
}

}  // namespace lexiclique
