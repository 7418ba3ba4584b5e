// Batch lexicase (Aenugu & Spector 2019): a step keeps the best mean on a group of cases.
// All members share the group, so sums order them as means do.
#include <optional>

#include "population/sums.hpp"
#include "selection/rule.hpp"

namespace lexiclique {
namespace {

class BatchRule : public Rule {
 public:
  BatchRule(const Matrix& matrix, const Lexicase& method, Runtime& runtime)
      : matrix_(matrix.arranged_by_case(runtime)),
        batch_size_(method.batch_size),
        threshold_(method.threshold),
        errors_(matrix.rows) {
    const RowSums sums(matrix, runtime);
    for (Index row = 0; row < matrix.rows; ++row) errors_[row] = sums.error(row, batch_size_);
  }

  void narrow(Pool& pool, Indices cases) const override {
    double* sums = pool.costs.data();
    const double* errors = errors_.data();
    const auto highest = [=](size_t row) { return sums[row] + errors[row]; };
    double limit;
    if (pool.is_full() && !pool.is_list()) {
      std::fill_n(sums, matrix_.rows, 0.0);
      for (Index on_case : cases) matrix_.add_costs(on_case, kSumScale, sums);
      limit = least_of(matrix_.rows, highest);
    } else {
      const Indices members = pool.members();
      for (Index row : members) sums[row] = 0;
      for (Index on_case : cases) matrix_.add_costs(on_case, kSumScale, members, sums);
      limit = least_of(members.size(), [&](size_t i) { return highest(members[i]); });
    }
    if (threshold_) {
      const double goal = (matrix_.maximize ? -*threshold_ : *threshold_) * kSumScale;
      const double count = cases.size();
      if (pool.keep_rows([=](size_t row) { return sums[row] / count <= goal; })) return;
    }
    // If every sum is NaN, nobody passes, which keeps them all.
    pool.keep_rows([=](size_t row) { return sums[row] - errors[row] <= limit; });
    if (pool.size() > 1 && std::isfinite(limit) && !tie_for_certain(pool, cases))
      keep_least_exact_sum(pool, cases);
  }

  double event_nanoseconds() const override {
    return 100 + 0.15 * matrix_.rows * (batch_size_ + 3);
  }

 private:
  bool tie_for_certain(Pool& pool, Indices cases) const {
    const Indices members = pool.members();
    if (std::ranges::all_of(members, [&](Index row) { return errors_[row] == 0; })) return true;
    return std::ranges::all_of(cases, [&](Index on_case) {
      const std::span keys(pool.keys.data(), members.size());
      matrix_.read_keys(on_case, members, keys.data());
      return std::ranges::adjacent_find(keys, std::not_equal_to()) == keys.end();
    });
  }

  void keep_least_exact_sum(Pool& pool, Indices cases) const {
    const Indices members = pool.members();
    std::optional<ExactSum> least;
    std::int64_t records = 0;  // each new least sum gets a lower key than all before it
    for (size_t i = 0; i < members.size(); ++i) {
      const ExactSum sum(matrix_, members[i], cases);
      if (!least || sum < *least) least = sum, ++records;
      pool.keys[i] = sum == *least ? -records : 0;
    }
    pool.keep_least_key();
  }

  Matrix matrix_;
  size_t batch_size_;
  std::optional<double> threshold_;
  std::vector<double> errors_;  // for each row, how far a rounded sum can be off
};

}  // namespace

std::unique_ptr<Rule> make_batch_rule(const Matrix& matrix, const Lexicase& method,
                                      Runtime& runtime) {
  return std::make_unique<BatchRule>(matrix, method, runtime);
}

}  // namespace lexiclique
