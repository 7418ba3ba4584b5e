// Lazy lexicase: an error is asked for only when a member of the pool meets its case, and once.
#include <optional>

#include "selection/rule.hpp"

namespace lexiclique {
namespace {

class LazyRule : public Rule {
 public:
  LazyRule(const Evaluate& evaluate, size_t rows, size_t cases, const Lexicase& method)
      : evaluate_(evaluate), method_(method), rows_(rows), known_(cases) {}

  void narrow(Pool& pool, Indices cases) const override {
    const Indices members = pool.members();
    const Column& errors = complete(members, cases[0]);
    for (size_t i = 0; i < members.size(); ++i) pool.costs[i] = errors[members[i]]->cost;
    if (method_.filter != Filter::plain) {
      return pool.keep_within(method_.epsilon.empty()
                                  ? pool.deviation.of({pool.costs.data(), members.size()})
                                  : method_.epsilon[cases[0]]);
    }
    pool.keep_within(0);
    // Integers that are equal as doubles may still differ.
    const Indices tied = pool.members();
    for (size_t i = 0; i < tied.size(); ++i) pool.keys[i] = errors[tied[i]]->remainder;
    pool.keep_least_key();
  }

  double event_nanoseconds() const override { return 1000; }

  size_t evaluations() const { return evaluations_; }

 private:
  using Column = std::vector<std::optional<Exact>>;

  const Column& complete(Indices members, Index on_case) const {
    Column& errors = known_[on_case];
    errors.resize(rows_);
    missing_.clear();
    for (Index row : members)
      if (!errors[row]) missing_.push_back(row);
    if (missing_.empty()) return errors;
    const Matrix answer = evaluate_(missing_, on_case);
    for (size_t i = 0; i < missing_.size(); ++i) errors[missing_[i]] = answer.exact(i, 0);
    evaluations_ += missing_.size();
    return errors;
  }

  const Evaluate& evaluate_;
  const Lexicase& method_;
  size_t rows_;
  mutable std::vector<Column> known_;
  mutable std::vector<Index> missing_;
  mutable size_t evaluations_ = 0;
};

}  // namespace

size_t select_lazily(const Evaluate& evaluate, size_t rows, size_t cases, const Lexicase& method,
                     Draws draws, Runtime& runtime) {
  const LazyRule rule(evaluate, rows, cases, method);
  Runtime one_thread(1, [&] { return runtime.should_stop(); });
  run_events(rule, Duplicates(rows), cases, method, draws, one_thread);
  return rule.evaluations();
}

}  // namespace lexiclique
