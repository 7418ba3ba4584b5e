// Semi-dynamic and dynamic ε-lexicase (La Cava, Helmuth, Spector & Moore 2019).
#include "selection/idle_cases.hpp"
#include "selection/rule.hpp"

namespace lexiclique {
namespace {

// Keeps those within the population's ε of the pool's best. A step takes the cheapest of three
// ways: an AND, while the pool holds one of the case's elite; the case's codes, while the pool is
// large; or the members' errors.
class SemiDynamicRule : public Rule {
 public:
  SemiDynamicRule(const Matrix& matrix, Tolerances given, Runtime& runtime)
      : matrix_(matrix),
        epsilons_(given.begin(), given.end()),
        bests_(matrix.cases),
        codes_(matrix.cases * code_room(matrix.rows)),
        elite_(matrix.cases, matrix.rows),
        passing_(elite_) {
    epsilons_.resize(matrix.cases);
    for_each_case(matrix, runtime, [&](size_t c, auto costs, Deviation& deviation) {
      PassMark mark(costs, 0);
      bests_[c] = mark.best();
      Code* codes = &codes_[c * code_room(matrix.rows)];
      if (has_codes(c)) encode(costs, bests_[c], codes);
      if (given.empty())
        epsilons_[c] = has_codes(c) ? deviation.of(costs, codes) : deviation.of(costs);
      mark.set_tolerance(epsilons_[c]);
      mark.pack_best(costs, elite_[c]);
      mark.pack_passing(costs, passing_[c]);
    });
  }

  void narrow(Pool& pool, Indices cases) const override {
    const Index on_case = cases[0];
    const size_t words = words_for(matrix_.rows);
    if (!pool.is_list() && (pool.is_full() || meet(pool.bits(), elite_[on_case], words))) {
      pool.keep_those_in(passing_[on_case]);
      return;
    }
    if (pool.size() > kSmallPool && pool.lies_in(passing_[on_case])) return;
    // Reading a word's worth of codes takes about as long as reading one member's error.
    const bool is_large = !pool.is_list() && pool.size() > kLargePool + words;
    if (is_large && has_codes(on_case)) {
      narrow_by_codes(pool, on_case);
    } else {
      matrix_.read_costs(on_case, pool.members(), pool.costs.data());
      pool.keep_within(epsilons_[on_case]);
    }
  }

  void draw_cases(Pool& pool, CaseOrder& order, Random& random) const override {
    const double* epsilons = epsilons_.data();
    draw_until(matrix_, pool, order, random, [=](Index on_case, auto typed, auto values) {
      double least = typed.cost(values[0]);
      for (const auto value : values) least = std::min(least, typed.cost(value));
      const double limit = least + epsilons[on_case];
      bool all_pass = true;
      for (const auto value : values) all_pass &= typed.cost(value) <= limit;
      return !all_pass;
    });
  }

  bool find_splitting_cases(Pool& pool, Index latest, Word* splitting) const override {
    // Steps that read only bits are far cheaper than a pass over many rows.
    constexpr size_t kManyRows = 32;
    if (matrix_.by_case || (pool.size() > kManyRows && pool.lies_in(passing_[latest])))
      return false;
    const Indices members = pool.members();
    for (size_t first = 0; first < matrix_.cases; first += kWordBits) {
      const size_t count = std::min(kWordBits, matrix_.cases - first);
      double least[kWordBits], greatest[kWordBits];
      matrix_.read_ranges(members, first, count, least, greatest);
      pack_bits(count, &splitting[first / kWordBits], [&](size_t i) {
        const bool all_pass = greatest[i] <= least[i] + epsilons_[first + i];
        return !all_pass | (greatest[i] == kInfinity);
      });
    }
    return true;
  }

  double event_nanoseconds() const override { return 300 + 0.3 * matrix_.rows; }

 private:
  static constexpr size_t kLargePool = 16;

  // Codes count from the best cost.
  bool has_codes(size_t on_case) const { return std::isfinite(bests_[on_case]); }

  // Errors are read only where the code is that of the pool's best, or that of its limit.
  void narrow_by_codes(Pool& pool, Index on_case) const {
    const size_t words = words_for(matrix_.rows);
    const Code* codes = &codes_[on_case * code_room(matrix_.rows)];
    const Word* members = pool.bits();
    Word* chosen = pool.spare_sets[0];
    Word* passing = pool.spare_sets[1];
    const auto read_chosen = [&] {
      const size_t count = list_sparse(chosen, words, pool.spare_rows.data());
      const Indices rows(pool.spare_rows.data(), count);
      matrix_.read_costs(on_case, rows, pool.costs.data());
      return rows;
    };

    const Code least = least_code(codes, members, words);
    for (size_t w = 0; w < words; ++w)
      chosen[w] = members[w] & codes_up_to(codes + w * kWordBits, least);
    const Indices leaders = read_chosen();
    const PassMark mark({pool.costs.data(), leaders.size()}, epsilons_[on_case]);

    const Code limit = code_of(mark.limit(), bests_[on_case]);
    for (size_t w = 0; w < words; ++w) {
      passing[w] = codes_up_to(codes + w * kWordBits, limit - 1);
      chosen[w] = members[w] & codes_up_to(codes + w * kWordBits, limit) & ~passing[w];
    }
    const Indices doubtful = read_chosen();
    for (size_t i = 0; i < doubtful.size(); ++i)
      passing[doubtful[i] / kWordBits] |= bit_of(doubtful[i]) * mark.passes(pool.costs[i]);
    pool.keep_those_in(passing);
  }

  Matrix matrix_;
  std::vector<double> epsilons_, bests_;  // for each case
  Buffer<Code> codes_;                    // case after case
  BitMatrix elite_, passing_;             // for each case, a set of rows
};

// Takes ε, too, from the pool. An event's first step is the same as under static ε.
class DynamicRule : public Rule {
 public:
  DynamicRule(const Matrix& matrix, const Duplicates& duplicates, Runtime& runtime)
      : matrix_(matrix.arranged_by_case(runtime)),
        duplicates_(duplicates),
        passing_(find_passing(matrix_, {}, runtime).by_case) {}

  void narrow(Pool& pool, Indices cases) const override {
    if (pool.is_full()) {
      pool.keep_those_in(passing_[cases[0]]);
      return;
    }
    const Indices members = pool.members();
    matrix_.read_costs(cases[0], members, pool.costs.data());
    // The median counts duplicates, so their costs follow those of the members.
    double* end = pool.costs.data() + members.size();
    for (size_t i = 0; i < members.size(); ++i)
      end = std::fill_n(end, duplicates_.copies(members[i]).size() - 1, pool.costs[i]);
    pool.keep_within(pool.deviation.of({pool.costs.data(), end}));
  }

  void draw_cases(Pool& pool, CaseOrder& order, Random& random) const override {
    draw_until_errors_differ(matrix_, pool, order, random);
  }

  double event_nanoseconds() const override { return 100 + 2.0 * matrix_.rows; }

 private:
  Matrix matrix_;
  const Duplicates& duplicates_;
  BitMatrix passing_;  // for each case, a set of rows
};

}  // namespace

std::unique_ptr<Rule> make_epsilon_rule(const Matrix& matrix, const Duplicates& duplicates,
                                        const Lexicase& method, Runtime& runtime) {
  if (method.filter == Filter::epsilon_dynamic && method.epsilon.empty())
    return std::make_unique<DynamicRule>(matrix, duplicates, runtime);
  return std::make_unique<SemiDynamicRule>(matrix, method.epsilon, runtime);
}

}  // namespace lexiclique
