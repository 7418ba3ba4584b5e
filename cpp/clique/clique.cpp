// How the search spends its time. The tree does the proving; beside it, tabu search raises the
// floor, and recolouring and probes lower the ceiling.
#include "clique/clique.hpp"

#include <optional>

#include "clique/heuristics.hpp"
#include "clique/tree.hpp"

namespace lexiclique {

struct CliqueSearch::State {
  Incumbent best;
  Subproblem root;  // holds every clique that beats the incumbent, or one as large
  std::optional<Colouring> colouring;
  size_t colouring_base = 0;  // the clique that goes with the coloured vertices
  std::optional<Tree> tree;
  // A second tree, whose floor lies just under the upper bound. It prunes far more, and when it is
  // exhausted the bound drops to that floor.
  std::optional<Tree> probe;
  size_t probe_step = 1;
  double probe_seconds = 0;
  double spent = 0, last_gain = 0;  // seconds, and when the incumbent last grew
  size_t upper_bound;
  Random random{0};

  bool exact() const { return upper_bound <= best.size(); }
  void prove(size_t bound) { upper_bound = std::min(upper_bound, std::max(bound, best.size())); }
  size_t vertices() const { return root.graph->conflicts.rows(); }

  // Shrinks the root under the current floor. Returns whether there is still anything to find.
  bool refresh_root(Runtime& runtime) {
    const bool open = simplify(root, best.size(), runtime);
    best.offer(root.clique);
    if (!open) return prove(0), false;
    greedy_clique(root, best);
    Colouring fresh(root);
    prove(root.clique.size() + fresh.colours());
    colouring = std::move(fresh);
    colouring_base = root.clique.size();
    return !exact();
  }

  void first_attempt(Runtime& runtime) {
    greedy_clique(root, best);
    if (!refresh_root(runtime)) return;
    const Slice slice{runtime};
    const size_t before = best.size();
    tabu_search(root, 4 * vertices(), Random(random.bits()), best, slice);
    if (exact() || (best.size() > before && !refresh_root(runtime))) return;
    tree.emplace(root, best);
    tree->explore(slice, 1 + 200'000 / vertices());
    if (tree->exhausted()) prove(0);
  }

  void search_locally(const Slice& slice) {
    const std::uint64_t seed = random.bits();
    std::atomic<std::uint64_t> round = 0;
    slice.runtime.on_threads(slice.runtime.threads(), [&](size_t thread) {
      Random own(seed, thread);
      do {
        tabu_search(root, 8 * vertices(), Random(seed, ++round), best, slice);
        for (size_t pass = 0; thread == 0 && pass < 8; ++pass) colouring->improve(own, slice);
      } while (!slice.over());
    });
    prove(colouring_base + colouring->colours());
  }

  void explore(Tree& which, const Slice& slice) {
    slice.runtime.on_threads(slice.runtime.threads(), [&](size_t) { which.explore(slice); });
    if (which.exhausted()) prove(which.floor());
  }

  // The step doubles while probes end quickly, and halves when one takes long.
  void lower_bound_by_probes(const Slice& slice) {
    while (upper_bound > best.size() + 1 && !slice.over()) {
      if (!probe || probe->floor() >= upper_bound) {
        probe_step = std::min(probe_step, (upper_bound - best.size()) / 2);
        probe.emplace(root, best, upper_bound - probe_step);
        probe_seconds = 0;
      }
      const double start = seconds_now();
      explore(*probe, slice);
      probe_seconds += seconds_now() - start;
      if (probe->exhausted()) {
        if (probe_seconds < 0.01 * spent) probe_step *= 2;
      } else if (probe_step > 1 && probe_seconds > 0.05 * spent) {
        probe_step /= 2;
        probe.reset();
      }
    }
  }
};

CliqueSearch::CliqueSearch(BitMatrix conflicts, Runtime& runtime) : state_(new State) {
  const size_t vertices = conflicts.rows();
  state_->upper_bound = vertices;
  state_->root.candidates.assign(conflicts.words(), 0);
  insert_first(state_->root.candidates.data(), vertices);
  state_->root.graph =
      std::make_shared<Subgraph>(Subgraph{std::move(conflicts), all_indices(vertices), false});
  state_->first_attempt(runtime);
  collect();
}

CliqueSearch::~CliqueSearch() = default;

void CliqueSearch::advance(double seconds, bool tighten, Runtime& runtime) {
  if (!state_) return;
  State& state = *state_;
  const double start = seconds_now();
  const auto share = [&](double part) { return Slice{runtime, seconds_now() + part * seconds}; };
  const size_t before = state.best.size();
  // Local search gets less time the longer it has found nothing.
  const double luck = (state.last_gain + 0.01) / (state.spent + 0.01);
  state.search_locally(share(std::clamp(luck, 0.04, 0.25)));
  if (!state.exact()) state.explore(*state.tree, share(1));
  if (tighten && state.spent > 0.02) state.lower_bound_by_probes(share(0.25));
  state.spent += seconds_now() - start;
  if (state.best.size() > before) state.last_gain = state.spent;
  collect();
}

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

void CliqueSearch::collect() {
  if (state_->best.size() > result_.members.size()) {
    result_.members = state_->best.members();
    std::ranges::sort(result_.members);
  }
  result_.upper_bound = state_->upper_bound;
  if (result_.exact()) state_.reset();
}

}  // namespace lexiclique
