// Lexicase selection (Spector 2012): the loop that all its variants share, and the plain rule.
//
// Duplicates are collapsed first, so an event ends as soon as one vector is left. The last draw is
// over all the rows that share the vectors left.
#include "selection/case_order.hpp"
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

  const BitMatrix* passed_cases() const override {
    return elite_.complete ? &elite_.by_row : nullptr;
  }

  const Matrix* errors() const override { return &matrix_; }
  double event_nanoseconds() const override { return 200 + 0.05 * matrix_.rows; }

 private:
  Matrix matrix_;
  Elite elite_;
};

// Runs events, one after another, on one thread.
class Selector {
 public:
  Selector(const Rule& rule, const Duplicates& duplicates, size_t cases, const Lexicase& method,
           bool count_every_case)
      : rule_(rule),
        duplicates_(duplicates),
        batch_size_(method.batch_size),
        passed_(count_every_case || !method.weights.empty() ? nullptr : rule.passed_cases()),
        errors_(passed_ ? nullptr : rule.errors()),
        pool_(duplicates.rows(), duplicates.representatives()),
        order_(cases, method.weights),
        splitting_(words_for(cases)) {}

  Index select(Random random) {
    pool_.refill();
    order_.restart();
    evaluations_ = 0;
    deciding_case_ = -1;
    for (size_t idle_steps = 0; pool_.size() > 1 && order_.left() > 0;) {
      const size_t before = pool_.size(), left = order_.left(), step = std::min(batch_size_, left);
      if (errors_ && pool_.is_list() && before <= kSmallPool) {
        draw_until_errors_differ(random);
      } else {
        for (size_t i = 0; i < step; ++i) order_.next(random);
      }
      rule_.narrow(pool_, order_.drawn().last(step));
      evaluations_ += before * (left - order_.left());
      if (pool_.size() < before) deciding_case_ = order_.drawn().last(step)[0];
      idle_steps = pool_.size() == before ? idle_steps + 1 : 0;
      if (passed_ && idle_steps > 8 + pool_.size() * splitting_.size() / 16) {
        finish_on_splitting_cases(random);
        break;
      }
    }
    return duplicates_.draw(pool_.members(), random);
  }

  size_t cases_used() const { return order_.drawn().size(); }
  size_t evaluations() const { return evaluations_; }
  std::int64_t deciding_case() const { return deciding_case_; }

 private:
  // No rule splits a pool on a case where all have the same error, and most cases are such.
  void draw_until_errors_differ(Random& random) {
    const Indices members = pool_.members();
    errors_->visit([&](auto typed) {
      for (bool same = true; same && order_.left() > 0;) {
        const Index on_case = order_.next(random);
        const auto first = typed.at(members[0], on_case);
        size_t alike = 1;
        while (alike < members.size() && typed.at(members[alike], on_case) == first) ++alike;
        same = alike == members.size();
      }
    });
  }

  // Near-twins would wait long for a case that splits them, so draw only among those that do.
  // A case that was used splits nothing, so it cannot come again.
  void finish_on_splitting_cases(Random& random) {
    const size_t words = splitting_.size();
    Word* __restrict splitting = splitting_.data();
    while (pool_.size() > 1) {
      const Indices members = pool_.members();
      const Word* first = (*passed_)[members[0]];
      std::fill_n(splitting, words, 0);
      for (Index row : members.subspan(1)) {
        const Word* other = (*passed_)[row];
        for (size_t w = 0; w < words; ++w) splitting[w] |= first[w] ^ other[w];
      }
      const size_t count = count_members(splitting, words);
      if (count == 0) return;
      const Index on_case = nth_member(splitting, random.below(count));
      rule_.narrow(pool_, {&on_case, 1});
    }
  }

  const Rule& rule_;
  const Duplicates& duplicates_;
  size_t batch_size_;
  const BitMatrix* passed_;
  const Matrix* errors_;
  Pool pool_;
  CaseOrder order_;
  Buffer<Word> splitting_;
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
  runtime.share(draws.parents.size(), rule.event_nanoseconds(), [&] {
    return [&, selector = Selector(rule, duplicates, cases, method, costs)](size_t event) mutable {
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
  runtime.expect(3 * matrix.rows * matrix.cases * matrix.nanoseconds_per_value() +
                 250.0 * draws.parents.size());
  Prepared(matrix, method, runtime, costs).draw(draws, runtime, costs);
}

}  // namespace lexiclique
