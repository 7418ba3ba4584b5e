// Semi-dynamic and dynamic ε-lexicase (La Cava, Helmuth, Spector & Moore 2019).
//
// A case is summarised the first time it is drawn: its ε, its elite, and who passes it. While the
// pool holds one of that elite and ε is the population's, a step is an AND with those who pass.
#include "selection/rule.hpp"

namespace lexiclique {
namespace {

class EpsilonRule : public Rule {
 public:
  EpsilonRule(Matrix matrix, const Duplicates& duplicates, const Lexicase& method)
      : matrix_(std::move(matrix)),
        duplicates_(duplicates),
        given_(method.epsilon),
        dynamic_(method.filter == Filter::epsilon_dynamic && given_.empty()),
        summaries_(matrix_.cases),
        elite_(matrix_.cases, matrix_.rows),
        passing_(elite_) {}

  void narrow(Pool& pool, Indices cases) const override {
    const Index on_case = cases[0];
    if (dynamic_ && !pool.is_full()) return narrow_dynamically(pool, on_case);
    const double epsilon = summarise(on_case, pool);
    if (!pool.is_list() && pool.meets(elite_[on_case])) {
      pool.keep_those_in(passing_[on_case]);
    } else {
      matrix_.read_costs(on_case, pool.members(), pool.costs.data());
      pool.keep_within(epsilon);
    }
  }

  const Matrix* errors() const override { return &matrix_; }
  double event_nanoseconds() const override { return 100 + 1.0 * matrix_.rows; }

 private:
  struct Summary {
    std::atomic<bool> ready = false;  // quicker to test than `once`
    std::once_flag once;
    double epsilon = 0;
  };

  // Returns the case's ε over the whole population.
  double summarise(Index on_case, Pool& pool) const {
    Summary& summary = summaries_[on_case];
    if (summary.ready.load(std::memory_order_acquire)) return summary.epsilon;
    std::call_once(summary.once, [&] {
      matrix_.read_costs(on_case, pool.costs.data());
      summary.epsilon = given_.empty() ? pool.deviation.of(pool.costs) : given_[on_case];
      const PassMark mark(pool.costs, summary.epsilon);
      mark.pack_best(pool.costs, elite_[on_case]);
      mark.pack_passing(pool.costs, passing_[on_case]);
      summary.ready.store(true, std::memory_order_release);
    });
    return summary.epsilon;
  }

  // The median counts duplicates, so their costs follow those of the members.
  void narrow_dynamically(Pool& pool, Index on_case) const {
    const Indices members = pool.members();
    matrix_.read_costs(on_case, members, pool.costs.data());
    double* end = pool.costs.data() + members.size();
    for (size_t i = 0; i < members.size(); ++i)
      end = std::fill_n(end, duplicates_.copies(members[i]).size() - 1, pool.costs[i]);
    pool.keep_within(pool.deviation.of({pool.costs.data(), end}));
  }

  Matrix matrix_;
  const Duplicates& duplicates_;
  Slack given_;
  bool dynamic_;
  mutable std::vector<Summary> summaries_;
  mutable BitMatrix elite_, passing_;
};

}  // namespace

std::unique_ptr<Rule> make_epsilon_rule(const Matrix& matrix, const Duplicates& duplicates,
                                        const Lexicase& method, Runtime& runtime) {
  return std::make_unique<EpsilonRule>(matrix.arranged_by_case(runtime), duplicates, method);
}

}  // namespace lexiclique
