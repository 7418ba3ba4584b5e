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
        roundings_(matrix.rows),
        no_roundings_(matrix.rows, 0),
        is_exact_(matrix.cases, true) {
    const RowSums sums(matrix, runtime);
    for (Index row = 0; row < matrix.rows; ++row) roundings_[row] = sums.error(row, batch_size_);
    if (roundings_ == no_roundings_) return;
    const RowSums of_cases(matrix_.transposed(), runtime);
    for (Index c = 0; c < matrix.cases; ++c) is_exact_[c] = of_cases.error(c, batch_size_) == 0;
  }

  void draw_cases(Pool&, CaseOrder& order, Random& random) const override {
    for (size_t i = 0; i < batch_size_ && order.left() > 0; ++i) order.next(random);
  }

  void narrow(Pool& pool, Indices cases) const override {
    double* sums = pool.costs.data();
    const bool is_exact = std::ranges::all_of(cases, [&](Index c) { return is_exact_[c]; });
    const double* roundings = (is_exact ? no_roundings_ : roundings_).data();
    const auto highest = [=](size_t row) { return sums[row] + roundings[row]; };
    double limit;
    if (pool.is_full() && !pool.is_list()) {
      std::fill_n(sums, matrix_.rows, 0.0);
      for (Index on_case : cases) matrix_.add_costs({on_case, kSumScale}, sums);
      limit = least_of(matrix_.rows, highest);
    } else {
      const Indices members = pool.members();
      for (Index row : members) sums[row] = 0;
      for (Index on_case : cases) matrix_.add_costs({on_case, kSumScale}, members, sums);
      limit = least_of(members.size(), [&](size_t i) { return highest(members[i]); });
    }
    if (threshold_) {
      const double goal = (matrix_.maximize ? -*threshold_ : *threshold_) * kSumScale;
      const double count = cases.size();
      if (pool.keep_rows([=](size_t row) { return sums[row] / count <= goal; })) return;
    }
    // If every sum is NaN, nobody passes, which keeps them all.
    pool.keep_rows([=](size_t row) { return sums[row] - roundings[row] <= limit; });
    if (!is_exact && pool.size() > 1 && std::isfinite(limit) && !tie_for_certain(pool, cases))
      keep_least_exact_sum(pool, cases);
  }

  double event_nanoseconds() const override {
    return 100 + 0.15 * matrix_.rows * (batch_size_ + 3);
  }

 private:
  bool tie_for_certain(Pool& pool, Indices cases) const {
    const Indices members = pool.members();
    if (std::ranges::all_of(members, [&](Index row) { return roundings_[row] == 0; })) return true;
    return std::ranges::all_of(cases, [&](Index c) { return matrix_.is_tied(c, members); });
  }

  void keep_least_exact_sum(Pool& pool, Indices cases) const {
    const Indices members = pool.members();
    std::optional<ExactSum> least;
    std::int64_t records = 0;  // each new least sum gets a lower key than all before it
    for (size_t i = 0; i < members.size(); ++i) {
      const ExactSum sum(matrix_, members[i], cases);
      if (!least || sum < *least) {
        least = sum;
        ++records;
      }
      pool.keys[i] = sum == *least ? -records : 0;
    }
    pool.keep_least_key();
  }

  Matrix matrix_;
  size_t batch_size_;
  std::optional<double> threshold_;
  std::vector<double> roundings_;     // for each row, how far a rounded sum can be off
  std::vector<double> no_roundings_;  // all 0
  std::vector<char> is_exact_;        // for each case, whether it holds only small whole numbers
};

}  // namespace

std::unique_ptr<Rule> make_batch_rule(const Matrix& matrix, const Lexicase& method,
                                      Runtime& runtime) {
  return std::make_unique<BatchRule>(matrix, method, runtime);
}

}  // namespace lexiclique
