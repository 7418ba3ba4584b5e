// Who is within a tolerance of the best error. ε-lexicase calls its tolerance ε.
#pragma once

#include "population/deviation.hpp"
#include "population/elite.hpp"

namespace lexiclique {

// One tolerance for each case. Empty stands for each case's median absolute deviation.
using Tolerances = std::span<const double>;

// Tells which costs pass: those within `tolerance` of the best, and always those that tie with it.
class PassMark {
 public:
  PassMark(std::span<const double> costs, double tolerance);

  void set_tolerance(double tolerance) { limit_ = best_ == -kInfinity ? best_ : best_ + tolerance; }

  double best() const { return best_; }
  double limit() const { return limit_; }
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

// Calls visit(case, every row's cost, scratch space) for every case, on several threads.
using VisitCase = std::function<void(size_t, std::span<const double>, Deviation&)>;
void for_each_case(const Matrix& matrix, Runtime& runtime, const VisitCase& visit);

std::vector<double> median_deviations(const Matrix& matrix, Runtime& runtime);

// Those who pass each case. The matrix of bits is all that is left of the errors.
Elite find_passing(const Matrix& matrix, Tolerances tolerance, Runtime& runtime);

// For each individual, the cases on which it is elite to within a tolerance. A tolerance of 0
// compares exactly, even integers that are equal as doubles.
BitMatrix elite_cases(const Matrix& matrix, Tolerances tolerance, Runtime& runtime);

inline bool all_zero(Tolerances tolerance) {
  return std::ranges::all_of(tolerance, [](double value) { return value == 0; });
}

}  // namespace lexiclique
