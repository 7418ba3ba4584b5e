// How the search spends its time. The main proof has the best clique as its floor. Beside it, tabu
// search raises that floor, and recolouring and probes lower the ceiling. A probe is a proof with a
// floor not far under the upper bound: it prunes far more, and once it is complete the bound drops
// to that floor.
#include "clique/clique.hpp"

#include "clique/heuristics.hpp"
#include "clique/proof.hpp"

namespace lexiclique {

struct CliqueSearch::State {
  BitMatrix whole;  // kept while the search is open, to read records by
  Incumbent best;
  size_t upper_bound = 0;
  Subproblem root;  // holds every clique that beats the incumbent, or one as large
  std::optional<Colouring> colouring;
  std::optional<Proof> main, probe;
  size_t probe_step = 1;    // how far under the upper bound the next probe's floor lies
  double probed = 0;        // by all probes that are over; as the next two, in one thread's seconds
  double spent = 0;         // here
  double last_gain = 0;     // when the incumbent last grew
  double local_credit = 0;  // seconds owed to local search, which cannot stop at once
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
    constexpr size_t kTabuStepsEach = 4, kNodesTimesVertices = 200'000;
    upper_bound = conflicts.rows();
    root.candidates.assign(conflicts.words(), 0);
    insert_first(root.candidates.data(), upper_bound);
    const auto graph =
        std::make_shared<Subgraph>(Subgraph{std::move(conflicts), all_indices(upper_bound), false});
    root.graph = graph;
    greedy_clique(root, best);
    if (!refresh_root(runtime)) return;
    const Slice slice{runtime};
    const size_t before = best.size();
    tabu_search(root, kTabuStepsEach * vertices(), Random(random.bits()), best, slice);
    if (exact() || (best.size() > before && !refresh_root(runtime))) return;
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
    for (double value : {probed, spent, last_gain}) writer.amount(value);
  }

  void read(RecordReader& reader) {
    best.offer(reader.clique());
    upper_bound = reader.count();
    if (upper_bound < best.size()) throw DamagedRecord();
    if (exact()) return;
    root = reader.subproblem();
    if (vertices() == 0) throw DamagedRecord();
    main.emplace(reader, best);
    if (reader.count()) probe.emplace(reader, best);
    probe_step = std::max<size_t>(1, reader.count());
    for (double* value : {&probed, &spent, &last_gain}) *value = reader.amount();
    colouring.emplace(root);
    random = Random(std::bit_cast<std::uint64_t>(spent));
  }

  void search_locally(const Slice& slice) {
    constexpr size_t kTabuStepsEach = 8, kRecolourings = 8;
    const std::uint64_t seed = random.bits();
    std::atomic<std::uint64_t> round = 0;
    slice.runtime.on_threads(slice.runtime.threads(), [&](size_t thread) {
      Random own(seed, thread);
      do {
        tabu_search(root, kTabuStepsEach * vertices(), Random(seed, ++round), best, slice);
        for (size_t pass = 0; thread == 0 && pass < kRecolourings; ++pass)
          colouring->improve(own, slice);
      } while (!slice.over());
    });
    prove(root.clique.size() + colouring->colours());
  }

  // A proof that is within reach gets nearly all the time, even if that takes several instalments.
  double share_of_probes(double budget) const {
    constexpr double kInstalments = 20;
    const double needed = main->seconds_left();
    if (needed < budget) return needed < 1 ? 0 : 0.03;
    return needed < kInstalments * (spent + budget) ? 0.08 : 0.9;
  }

  // Each probe should cost about as much as all before it, and must end within the budget.
  double probe_allowance(double budget) const {
    return std::min(0.02 + probed, 0.8 * (budget + (probe ? probe->seconds_spent() : 0)));
  }

  // Whether there is a probe to work on.
  bool steer_probe(double budget) {
    if (probe && probe->floor() >= upper_bound) probe.reset();
    if (!probe && upper_bound > best.size() + 1) {
      probe_step = std::min(probe_step, (upper_bound - best.size()) / 2);
      probe.emplace(root, best, upper_bound - probe_step);
    }
    if (!probe) return false;
    const double allowance = probe_allowance(budget), used = probe->seconds_spent();
    const double limit = std::min(2 * allowance, used + 0.9 * budget);
    const bool is_too_slow = used > 0.1 * allowance && used + probe->seconds_left() > limit;
    if (is_too_slow && probe_step > 1) {
      probe_step = probe_step * 3 / 4;
      probe->raise_floor(upper_bound - probe_step);
    }
    return probe->has_work();
  }

  void lower_upper_bound(const Slice& slice, double budget) {
    constexpr double kSteeringSeconds = 0.03;
    while (!exact() && !slice.over() && steer_probe(budget)) {
      probe->explore({slice.runtime, std::min(slice.end, seconds_now() + kSteeringSeconds)},
                     slice.runtime.threads());
      conclude();
    }
  }

  // Draws the bounds from whichever proofs are complete.
  void conclude() {
    if (main->is_complete()) prove(main->floor());
    if (!probe || !probe->is_complete()) return;
    prove(probe->floor());
    if (probe->seconds_spent() < 0.7 * (0.02 + probed)) probe_step = probe_step * 3 / 2 + 1;
    probed += probe->seconds_spent();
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
      collect();
      return;
    } catch (const DamagedRecord&) {
      // It costs only time.
    }
  }
  state_ = std::make_unique<State>();
  state_->first_attempt(std::move(conflicts), runtime);
  collect();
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
  // Local search gets less time the longer it has found nothing.
  constexpr double kLeastLocal = 0.02, kMostLocal = 0.25;
  const double luck = (state.last_gain + 0.005) / (state.spent + 0.005);
  const double local_due = std::clamp(luck, kLeastLocal, kMostLocal) * seconds;
  state.local_credit += is_waiting() ? 0.2 * seconds : local_due;
  if (state.local_credit > 0) {
    state.search_locally({runtime, start + state.local_credit});
    state.local_credit -= seconds_now() - start;
  }

  const double probing = state.spent < 0.02 ? 0 : state.share_of_probes(budget);
  if (!state.exact()) state.main->explore(part(1 - probing), runtime.threads());
  state.conclude();
  if (probing > 0) state.lower_upper_bound(part(probing), budget);
  state.spent += runtime.threads() * (seconds_now() - start);
  if (state.best.size() > before) state.last_gain = state.spent;
  collect();
}

bool CliqueSearch::is_waiting() const { return state_ && !state_->main->has_work(); }

void CliqueSearch::learn_clique(Indices members) {
  if (!state_) return;
  state_->best.offer(members);
  collect();
}

void CliqueSearch::learn_bound(size_t upper_bound) {
  if (!state_) return;
  state_->prove(upper_bound);
  collect();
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
  Proof* proof = state.probe && state.probe->has_lent(number) ? &*state.probe : &*state.main;
  try {
    RecordReader reader(report, state.whole);
    state.best.offer(reader.clique());
    const double seconds = reader.amount();
    if (proof->has_lent(number)) proof->take_back(number, reader.subproblems(), seconds);
  } catch (const DamagedRecord&) {
    if (proof->has_lent(number)) proof->take_back(number);
  }
  state.conclude();
  collect();
}

void CliqueSearch::collect() {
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
