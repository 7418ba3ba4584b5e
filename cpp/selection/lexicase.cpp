// Lexicase selection (Spector 2012): the loop that all its variants share, and the plain rule.
//
// Duplicates are collapsed first, so an event ends as soon as one vector is left. The last draw is
// over all the rows that share the vectors left.
#include "selection/idle_cases.hpp"
#include "selection/pass_fail.hpp"
#include "selection/rule.hpp"

namespace lexiclique {
namespace {

// While the pool meets a case's elite, the step needs no errors at all.
class EliteRule : public Rule {
 public:
  EliteRule(const Matrix& matrix, Elite elite) : matrix_(matrix), elite_(std::move(elite)) {}

  void narrow(Pool& pool, Indices cases) const override {
    if (pool.keep_those_in(elite_.by_case[cases[0]]) || elite_.complete) return;
    matrix_.read_keys(cases[0], pool.members(), pool.keys.data());
    pool.keep_least_key();
  }

  const Elite* passes() const override { return elite_.complete ? &elite_ : nullptr; }

  void draw_cases(Pool& pool, CaseOrder& order, Random& random) const override {
    draw_until_errors_differ(matrix_, pool, order, random);
  }

  double event_nanoseconds() const override { return 200 + 0.05 * matrix_.rows; }

 private:
  Matrix matrix_;
  Elite elite_;
};

// Runs events, one after another, on one thread.
class Selector {
 public:
  Selector(const Rule& rule, const Duplicates& duplicates, size_t cases, const Lexicase& method)
      : rule_(rule),
        duplicates_(duplicates),
        batch_size_(method.batch_size),
        pool_(duplicates.rows(), duplicates.representatives()),
        order_(cases, method.weights),
        patience_(idle_steps_worth_a_pass(cases)),
        splitting_(words_for(cases)) {}

  Index select(Random random) {
    pool_.refill();
    order_.restart();
    evaluations_ = 0;
    deciding_case_ = -1;
    bool knows_splitting = false;
    size_t idle_steps = 0;  // that looked at errors in vain
    while (pool_.size() > 1 && order_.left() > 0) {
      const size_t size = pool_.size();
      const size_t left = order_.left();
      if (knows_splitting) {
        order_.next_until(random, left, [&](Index c) { return has(splitting_.data(), c); });
      } else {
        rule_.draw_cases(pool_, order_, random);
      }
      const Indices cases = order_.drawn().last(std::min(batch_size_, left));
      rule_.narrow(pool_, cases);
      const size_t drawn = left - order_.left();
      evaluations_ += size * drawn;
      if (pool_.size() < size) {
        deciding_case_ = cases[0];
        continue;
      }
      idle_steps += knows_splitting ? 1 : drawn;
      if (idle_steps < patience_) continue;
      knows_splitting = rule_.find_splitting_cases(pool_, cases[0], splitting_.data());
      idle_steps = 0;
    }
    return duplicates_.draw(pool_.members(), random);
  }

  size_t cases_used() const { return order_.drawn().size(); }
  size_t evaluations() const { return evaluations_; }
  std::int64_t deciding_case() const { return deciding_case_; }

 private:
  const Rule& rule_;
  const Duplicates& duplicates_;
  size_t batch_size_;
  Pool pool_;
  CaseOrder order_;
  size_t patience_;
  Buffer<Word> splitting_;  // the cases that may still split a pool that has long been idle
  size_t evaluations_ = 0;
  std::int64_t deciding_case_ = -1;
};

}  // namespace

std::unique_ptr<Rule> make_rule(const Matrix& matrix, const Duplicates& duplicates,
                                const Lexicase& method, Runtime& runtime) {
  switch (method.filter) {
    case Filter::plain:
      return std::make_unique<EliteRule>(matrix,
                                         find_elite(matrix, duplicates.representatives(), runtime));
    case Filter::epsilon_static:
      return std::make_unique<EliteRule>(matrix, find_passing(matrix, method.epsilon, runtime));
    case Filter::batch: return make_batch_rule(matrix, method, runtime);
    default: return make_epsilon_rule(matrix, duplicates, method, runtime);
  }
}

void run_events(const Rule& rule, const Duplicates& duplicates, size_t cases,
                const Lexicase& method, Draws draws, Runtime& runtime, const EventCosts* costs) {
  if (rule.passes() && method.weights.empty() && !costs)
    return run_pass_fail_events(*rule.passes(), duplicates, draws, runtime);
  runtime.share(draws.parents.size(), rule.event_nanoseconds(), [&] {
    return [&, selector = Selector(rule, duplicates, cases, method)](size_t event) mutable {
      draws.parents[event] = selector.select(Random(draws.seed, event));
      if (!costs) return;
      costs->cases_used[event] = selector.cases_used();
      costs->evaluations[event] = selector.evaluations();
      costs->deciding_case[event] = selector.deciding_case();
    };
  });
}

Prepared::Prepared(const Matrix& matrix, const Lexicase& method, Runtime& runtime,
                   const EventCosts* costs)
    : method_(method), cases_(matrix.cases) {
  if (method.filter == Filter::plain && !costs) {
    auto [duplicates, elite] = find_duplicates_and_elite(matrix, runtime);
    duplicates_ = std::move(duplicates);
    rule_ = std::make_unique<EliteRule>(matrix, std::move(elite));
    return;
  }
  duplicates_ = costs && !costs->distinct ? Duplicates(matrix.rows) : Duplicates(matrix, runtime);
  rule_ = make_rule(matrix, *duplicates_, method, runtime);
}

Prepared::~Prepared() = default;

void Prepared::draw(Draws draws, Runtime& runtime, const EventCosts* costs) const {
  run_events(*rule_, *duplicates_, cases_, method_, draws, runtime, costs);
}

void select_lexicase(const Matrix& matrix, const Lexicase& method, Draws draws, Runtime& runtime,
                     const EventCosts* costs) {
  constexpr double kPasses = 3, kEventNanoseconds = 250;  // typical of plain lexicase
  const double pass_time = matrix.rows * matrix.cases * matrix.nanoseconds_per_value();
  runtime.expect(kPasses * pass_time + kEventNanoseconds * draws.parents.size());
  Prepared(matrix, method, runtime, costs).draw(draws, runtime, costs);
}

}  // namespace lexiclique
