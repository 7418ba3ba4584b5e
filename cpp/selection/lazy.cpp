#include "selection/lazy.hpp"

#include "selection/case_order.hpp"
#include "selection/rule.hpp"

namespace lexiclique {

bool KnownErrors::covers(Indices rows, Index on_case) const {
  return std::ranges::all_of(rows, [&](Index row) { return has(known_[on_case], row); });
}

void KnownErrors::learn(Index row, Index on_case, Exact error) {
  costs_[on_case].resize(known_.columns());
  costs_[on_case][row] = error.cost;
  if (error.remainder != 0) remainders_[on_case].resize(known_.columns());
  if (!remainders_[on_case].empty()) remainders_[on_case][row] = error.remainder;
  insert(known_[on_case], row);
}

void KnownErrors::narrow(Pool& pool, Index on_case, const Lexicase& method) const {
  const Indices members = pool.members();
  for (size_t i = 0; i < members.size(); ++i) pool.costs[i] = costs_[on_case][members[i]];
  if (method.filter != Filter::plain) {
    const std::span<const double> costs(pool.costs.data(), members.size());
    pool.keep_within(method.epsilon.empty() ? pool.deviation.of(costs) : method.epsilon[on_case]);
    return;
  }
  pool.keep_within(0);
  if (remainders_[on_case].empty()) return;
  // Integers that are equal as doubles may still differ.
  const Indices tied = pool.members();
  for (size_t i = 0; i < tied.size(); ++i) pool.costs[i] = remainders_[on_case][tied[i]];
  pool.keep_within(0);
}

namespace {

// Evaluates the errors that a step lacks, and then applies it. For one thread only.
class AskingRule : public Rule {
 public:
  AskingRule(const Evaluate& evaluate, size_t rows, size_t cases, const Lexicase& method)
      : evaluate_(evaluate), method_(method), known_(rows, cases) {}

  void narrow(Pool& pool, Indices cases) const override {
    const Index on_case = cases[0];
    missing_.clear();
    for (Index row : pool.members())
      if (!has(known_.rows_on(on_case), row)) missing_.push_back(row);
    if (!missing_.empty()) {
      const std::vector<Exact> errors = evaluate_(missing_, on_case);
      for (size_t i = 0; i < missing_.size(); ++i) known_.learn(missing_[i], on_case, errors[i]);
      evaluations_ += missing_.size();
    }
    known_.narrow(pool, on_case, method_);
  }

  double event_nanoseconds() const override { return 1000; }

  size_t evaluations() const { return evaluations_; }

 private:
  const Evaluate& evaluate_;
  const Lexicase& method_;
  mutable KnownErrors known_;
  mutable std::vector<Index> missing_;
  mutable size_t evaluations_ = 0;
};

}  // namespace

size_t select_lazily(const Evaluate& evaluate, size_t rows, size_t cases, const Lexicase& method,
                     Draws draws, Runtime& runtime) {
  const AskingRule rule(evaluate, rows, cases, method);
  Runtime one_thread(1, [&] { return runtime.should_stop(); });
  run_events(rule, Duplicates(rows), cases, method, draws, one_thread);
  return rule.evaluations();
}

// One thread's share of a round: takes events up where they waited, as far as known errors allow.
class LazyRounds::Runner {
 public:
  Runner(LazyRounds& rounds, size_t lookahead, BitMatrix& wanted, std::mutex& wanted_mutex)
      : rounds_(rounds),
        lookahead_(lookahead),
        wanted_(wanted),
        wanted_mutex_(wanted_mutex),
        pool_(rounds.rows_, rounds.everyone_),
        order_(rounds.cases_, rounds.method_.weights) {}

  void operator()(size_t number) {
    Event& event = rounds_.events_[number];
    if (event.is_over) return;
    // An event's order of cases is drawn again, which takes less memory than keeping it.
    Random random(rounds_.seed_, number);
    order_.restart();
    for (size_t step = 0; step < event.steps; ++step) order_.next(random);
    pool_.assign(event.pool.empty() ? rounds_.everyone_ : event.pool);

    for (; pool_.size() > 1 && order_.left() > 0; ++event.steps) {
      const Index on_case = order_.next(random);
      if (!rounds_.known_.covers(pool_.members(), on_case)) {
        wait(event, on_case, random);
        return;
      }
      rounds_.known_.narrow(pool_, on_case, rounds_.method_);
    }
    rounds_.parents_[number] = pool_.members()[random.below(pool_.size())];
    event = {.pool = {}, .is_over = true};
  }

 private:
  // Saves the pool, and asks for its errors on `lookahead_` cases, from this one on.
  void wait(Event& event, Index on_case, Random& random) {
    const Indices members = pool_.members();
    if (event.steps > 0) event.pool.assign(members.begin(), members.end());
    members_.assign(wanted_.words(), 0);
    for (Index row : members) insert(members_.data(), row);

    const std::lock_guard lock(wanted_mutex_);
    for (size_t asked = 1;; ++asked) {
      for (size_t w = 0; w < members_.size(); ++w) wanted_[on_case][w] |= members_[w];
      if (asked == lookahead_ || order_.left() == 0) return;
      on_case = order_.next(random);
    }
  }

  LazyRounds& rounds_;
  size_t lookahead_;
  BitMatrix& wanted_;  // for each case, its rows
  std::mutex& wanted_mutex_;
  Pool pool_;
  CaseOrder order_;
  Buffer<Word> members_;
};

LazyRounds::LazyRounds(size_t rows, size_t cases, const Lexicase& method, size_t parents,
                       std::uint64_t seed)
    : rows_(rows),
      cases_(cases),
      method_(method),
      seed_(seed),
      everyone_(all_indices(rows)),
      known_(rows, cases),
      events_(parents),
      parents_(parents) {}

std::vector<LazyRounds::Cell> LazyRounds::advance(size_t round, Runtime& runtime) {
  // Faster growth saves rounds, and wastes evaluations on pools that would have shrunk.
  constexpr double kGrowth = 1.4;
  double lookahead = 1;
  for (size_t before = 0; before < round && lookahead < cases_; ++before) lookahead *= kGrowth;

  BitMatrix wanted(cases_, rows_);
  std::mutex wanted_mutex;
  const double event_nanoseconds = 200 + 2.0 * rows_;
  runtime.share(events_.size(), event_nanoseconds,
                [&] { return Runner(*this, size_t(lookahead), wanted, wanted_mutex); });

  std::vector<Cell> cells;
  for (Index on_case = 0; on_case < cases_; ++on_case) {
    for (size_t w = 0; w < wanted.words(); ++w) wanted[on_case][w] &= ~known_.rows_on(on_case)[w];
    for_each_member(wanted[on_case], wanted.words(),
                    [&](Index row) { cells.push_back({row, on_case}); });
  }
  return cells;
}

}  // namespace lexiclique
