// How the search spends its time. A proof shows that no clique is larger than its floor, and the
// main proof has the size of the best clique as its floor. Beside it, tabu search raises that
// floor, and recolouring and probes lower the upper bound. A probe is a proof with a floor not far
// under the upper bound: it prunes far more, and once it is complete the bound drops to that floor.
//
// Time that has been spent, and budgets, are in seconds summed over threads.
#include "clique/clique.hpp"

#include "clique/heuristics.hpp"
#include "clique/proof.hpp"

namespace lexiclique {

struct CliqueSearch::State {
  BitMatrix whole;  // the whole graph's conflicts, which records are checked against
  Incumbent best;
  size_t upper_bound = 0;
  Subproblem root;  // holds every clique that beats the incumbent, or one as large
  std::optional<Colouring> colouring;
  std::optional<Proof> main, probe;
  size_t probe_step = 1;       // how far under the upper bound the next probe's floor lies
  double spent = 0;            // in advance()
  double spent_on_probes = 0;  // by those that are complete
  double spent_at_gain = 0;    // `spent` when the incumbent last grew
  double local_credit = 0;     // seconds owed to local search, which cannot stop at once
  Random random{0};

  bool exact() const { return upper_bound <= best.size(); }
  void prove(size_t bound) { upper_bound = std::min(upper_bound, std::max(bound, best.size())); }
  size_t vertices() const { return root.graph->conflicts.rows(); }

  // Shrinks the root under the current floor. Returns whether there is still anything to find.
  bool refresh_root(Runtime& runtime) {
    const bool open = simplify(root, best.size(), runtime);
    best.offer(root.clique);
    if (!open) {
      prove(0);
      return false;
    }
    greedy_clique(root, best);
    colouring.emplace(root);
    prove(root.clique.size() + colouring->colours());
    return !exact();
  }

  void first_attempt(BitMatrix conflicts, Runtime& runtime) {
    // More of either settles more graphs at once, but delays the first result of the others.
    constexpr size_t kTabuStepsPerVertex = 4, kNodesTimesVertices = 200'000;
    upper_bound = conflicts.rows();
    const auto graph =
        std::make_shared<Subgraph>(Subgraph{std::move(conflicts), all_indices(upper_bound), false});
    root.take_all_of(graph);
    greedy_clique(root, best);
    if (!refresh_root(runtime)) return;
    const Slice slice{runtime};
    const size_t before = best.size();
    tabu_search(root, kTabuStepsPerVertex * vertices(), Random(random.bits()), best, slice);
    if (exact()) return;
    if (best.size() > before && !refresh_root(runtime)) return;
    main.emplace(root, best);
    main->explore(slice, 1, 1 + kNodesTimesVertices / vertices());
    conclude();
    whole = std::move(graph->conflicts);  // the root has a matrix of its own by now
  }

  void write(RecordWriter& writer) const {
    writer.subproblem(root);
    main->write(writer);
    writer.count(probe.has_value());
    if (probe) probe->write(writer);
    writer.count(probe_step);
    for (double value : {spent_on_probes, spent, spent_at_gain}) writer.amount(value);
  }

  void read(RecordReader& reader) {
    best.offer(reader.clique());
    upper_bound = reader.count();
    if (upper_bound < best.size()) throw DamagedRecord();
    if (exact()) return;
    root = reader.subproblem();
    if (vertices() == 0) throw DamagedRecord();
    main.emplace(reader, best);
    const bool has_probe = reader.count();
    if (has_probe) probe.emplace(reader, best);
    probe_step = std::max<size_t>(1, reader.count());
    for (double* value : {&spent_on_probes, &spent, &spent_at_gain}) *value = reader.amount();
    colouring.emplace(root);
    random = Random(std::bit_cast<std::uint64_t>(spent));  // so as not to repeat earlier moves
  }

  void search_locally(const Slice& slice) {
    // These divide a round between finding a larger clique and finding a lower bound.
    constexpr size_t kTabuStepsPerVertex = 8, kRecolourings = 8;
    const std::uint64_t seed = random.bits();
    std::atomic<std::uint64_t> round = 0;
    slice.runtime.on_threads(slice.runtime.threads(), [&](size_t thread) {
      Random own(seed, thread);
      do {
        const Random moves(seed, ++round);
        tabu_search(root, kTabuStepsPerVertex * vertices(), moves, best, slice);
        for (size_t pass = 0; thread == 0 && pass < kRecolourings; ++pass)
          colouring->improve(own, slice);
      } while (!slice.over());
    });
    prove(root.clique.size() + colouring->colours());
  }

  // The longer local search has found nothing, the less time it gets.
  double share_of_local_search() const {
    constexpr double kLeast = 0.02, kMost = 0.25;
    constexpr double kWhileWaiting = 0.2;  // when all that is left of the main proof is lent
    constexpr double kHeadStart = 0.005;   // seconds, so that a new search begins at kMost
    if (!main->has_work()) return kWhileWaiting;
    return std::clamp((spent_at_gain + kHeadStart) / (spent + kHeadStart), kLeast, kMost);
  }

  // Probes are wasted if the main proof ends, and are the only progress if it does not. So a proof
  // that is within reach gets nearly all the time, even if it has to be resumed several times.
  double share_of_probes(double budget) const {
    constexpr double kNearlyDoneSeconds = 1;
    constexpr double kBudgetsWithinReach = 20;
    constexpr double kWithinBudget = 0.03, kWithinReach = 0.08, kOutOfReach = 0.9;
    const double needed = main->seconds_left();
    if (needed < budget) return needed < kNearlyDoneSeconds ? 0 : kWithinBudget;
    return needed < kBudgetsWithinReach * (spent + budget) ? kWithinReach : kOutOfReach;
  }

  // Each probe should cost about as much as all before it.
  double planned_probe_seconds() const {
    constexpr double kFirstProbeSeconds = 0.02;
    return kFirstProbeSeconds + spent_on_probes;
  }

  // Whether the probe is likely to overrun its plan by far, or not to end within the budget. An
  // unfinished probe proves nothing, so the plan and the limit both leave some budget to spare.
  bool is_probe_too_slow(double budget) const {
    constexpr double kBudgetForPlan = 0.8, kBudgetForLimit = 0.9;
    constexpr double kOverrun = 2;  // times the plan
    constexpr double kTrial = 0.1;  // of the plan; a pace taken sooner is not to be trusted
    const double used = probe->seconds_spent();
    const double plan = std::min(planned_probe_seconds(), kBudgetForPlan * (budget + used));
    const double limit = std::min(kOverrun * plan, used + kBudgetForLimit * budget);
    return used > kTrial * plan && used + probe->seconds_left() > limit;
  }

  // Starts a probe, or makes a slow one easier. Returns whether there is one to work on.
  bool steer_probe(double budget) {
    if (probe && probe->floor() >= upper_bound) probe.reset();
    if (!probe && upper_bound > best.size() + 1) {
      probe_step = std::min(probe_step, (upper_bound - best.size()) / 2);
      probe.emplace(root, best, upper_bound - probe_step);
    }
    if (!probe) return false;
    if (probe_step > 1 && is_probe_too_slow(budget)) {
      probe_step = probe_step * 3 / 4;
      probe->raise_floor(upper_bound - probe_step);
    }
    return probe->has_work();
  }

  void lower_upper_bound(const Slice& slice, double budget) {
    // Longer stretches restart the threads less often, but notice a slow probe later.
    constexpr double kSteeringSeconds = 0.03;
    while (!exact() && !slice.over() && steer_probe(budget)) {
      const Slice stretch{slice.runtime, std::min(slice.end, seconds_now() + kSteeringSeconds)};
      probe->explore(stretch, slice.runtime.threads());
      conclude();
    }
  }

  // Draws the bounds from whichever proofs are complete.
  void conclude() {
    if (main->is_complete()) prove(main->floor());
    if (!probe || !probe->is_complete()) return;
    prove(probe->floor());
    constexpr double kEasy = 0.7;  // of the plan; after so quick a probe, the next aims lower
    if (probe->seconds_spent() < kEasy * planned_probe_seconds())
      probe_step = probe_step * 3 / 2 + 1;
    spent_on_probes += probe->seconds_spent();
    probe.reset();
  }
};

CliqueSearch::CliqueSearch(BitMatrix conflicts, Runtime& runtime, Indices saved) {
  if (!saved.empty()) {
    try {
      state_ = std::make_unique<State>();
      RecordReader reader(saved, conflicts);
      state_->read(reader);
      state_->whole = std::move(conflicts);
      update_result();
      return;
    } catch (const DamagedRecord&) {
      // The search begins again below, which costs only time.
    }
  }
  state_ = std::make_unique<State>();
  state_->first_attempt(std::move(conflicts), runtime);
  update_result();
}

CliqueSearch::~CliqueSearch() = default;

Record CliqueSearch::save() const {
  RecordWriter writer;
  writer.list(result_.members);
  writer.count(result_.upper_bound);
  if (state_) state_->write(writer);
  return writer.finish();
}

void CliqueSearch::advance(double seconds, double budget, Runtime& runtime) {
  if (!state_) return;
  State& state = *state_;
  const double start = seconds_now();
  const auto part = [&](double share) { return Slice{runtime, seconds_now() + share * seconds}; };
  const size_t before = state.best.size();
  state.local_credit += state.share_of_local_search() * seconds;
  if (state.local_credit > 0) {
    state.search_locally({runtime, start + state.local_credit});
    state.local_credit -= seconds_now() - start;
  }

  constexpr double kSecondsBeforeProbes = 0.02;  // until then, the main proof's pace is unknown
  const double probing = state.spent < kSecondsBeforeProbes ? 0 : state.share_of_probes(budget);
  if (!state.exact()) state.main->explore(part(1 - probing), runtime.threads());
  state.conclude();
  if (probing > 0) state.lower_upper_bound(part(probing), budget);
  state.spent += runtime.threads() * (seconds_now() - start);
  if (state.best.size() > before) state.spent_at_gain = state.spent;
  update_result();
}

bool CliqueSearch::is_waiting() const { return state_ && !state_->main->has_work(); }

void CliqueSearch::learn_clique(Indices members) {
  if (!state_) return;
  state_->best.offer(members);
  update_result();
}

void CliqueSearch::learn_bound(size_t upper_bound) {
  if (!state_) return;
  state_->prove(upper_bound);
  update_result();
}

Record CliqueSearch::lend(size_t number, double seconds, double budget) {
  if (!state_) return {};
  State& state = *state_;
  const bool is_for_probe = state.probe && state.random.fraction() < state.share_of_probes(budget);
  Proof& proof = is_for_probe ? *state.probe : *state.main;
  const Subproblem* piece = proof.lend(number, seconds);
  if (!piece) return {};
  RecordWriter writer;
  writer.list(state.best.members());
  writer.count(proof.floor());
  writer.subproblem(*piece);
  return writer.finish();
}

void CliqueSearch::take_back(size_t number, Indices report) {
  if (!state_) return;
  State& state = *state_;
  const bool is_from_probe = state.probe && state.probe->has_lent(number);
  Proof& proof = is_from_probe ? *state.probe : *state.main;
  // Neither has lent the piece if its probe was dropped meanwhile. The clique counts all the same.
  try {
    RecordReader reader(report, state.whole);
    state.best.offer(reader.clique());
    const double seconds = reader.amount();
    if (proof.has_lent(number)) proof.take_back(number, reader.subproblems(), seconds);
  } catch (const DamagedRecord&) {
    if (proof.has_lent(number)) proof.take_back_unsearched(number);
  }
  state.conclude();
  update_result();
}

void CliqueSearch::update_result() {
  if (state_->best.size() > result_.members.size()) {
    result_.members = state_->best.members();
    std::ranges::sort(result_.members);
  }
  result_.upper_bound = std::max(state_->upper_bound, result_.members.size());
  if (result_.exact()) state_.reset();
}

Record work_on(const BitMatrix& conflicts, Indices piece, Runtime& runtime) {
  const double start = seconds_now();
  RecordReader reader(piece, conflicts);
  Incumbent best;
  best.offer(reader.clique());
  const size_t floor = reader.count();
  Tree tree({reader.subproblem()}, best, floor);
  runtime.on_threads(runtime.threads(), [&](size_t) { tree.explore({runtime}); });

  RecordWriter writer;
  writer.list(best.members());
  writer.amount(runtime.threads() * (seconds_now() - start));
  writer.subproblems(tree.open());
  return writer.finish();
}

}  // namespace lexiclique
