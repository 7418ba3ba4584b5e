#include "clique/nested.hpp"

#include <cmath>

namespace lexiclique {

NestedSearch::NestedSearch(NestedGraphs graphs, std::vector<Record> saved)
    : graphs_(std::move(graphs)),
      saved_(std::move(saved)),
      searches_(graphs_.offsets.size()),
      spent_(graphs_.offsets.size()),
      cliques_(graphs_.offsets.size(), Clique{{}, graphs_.vertices}) {
  saved_.resize(size());
  if (graphs_.vertices == 0) return;
  for (Clique& clique : cliques_) clique.members = {0};  // any one vertex is a clique
}

std::vector<Record> NestedSearch::save() const {
  std::vector<Record> records = saved_;
  for (size_t i = 0; i < size(); ++i)
    if (searches_[i]) records[i] = searches_[i]->save();
  return records;
}

// Small graphs take so little time that they get their first attempt whatever the limit.
void NestedSearch::start_searches(Runtime& runtime) {
  constexpr size_t kSmall = 2048, kTooSmallForThreads = 200;  // vertices
  if (std::ranges::all_of(searches_, [](const auto& search) { return search != nullptr; })) return;
  const size_t threads =
      graphs_.vertices < kTooSmallForThreads ? 1 : std::min(runtime.threads(), size());
  std::atomic<size_t> next = 0;
  runtime.on_threads(threads, [&](size_t) {
    for (size_t i = next++; i < size(); i = next++) {
      const bool is_cheap = graphs_.vertices <= kSmall || !saved_[i].empty();
      if (searches_[i] || (!is_cheap && runtime.should_stop())) continue;
      searches_[i] = std::make_unique<CliqueSearch>(graphs_.conflicts(i), runtime, saved_[i]);
      saved_[i] = {};
    }
  });
  exchange();
}

void NestedSearch::advance(double seconds, double budget, Runtime& runtime) {
  // Short turns pass cliques and bounds on sooner; long ones restart the threads less often.
  constexpr double kShortestTurn = 0.002, kLongestTurn = 0.1;
  const double end = seconds_now() + seconds;
  start_searches(runtime);
  for (double start = seconds_now(); start < end && !runtime.should_stop(); start = seconds_now()) {
    std::vector<size_t> open = open_by_priority();
    if (open.empty()) return;
    std::ranges::stable_partition(open, [&](size_t i) { return !searches_[i]->is_waiting(); });
    const size_t chosen = open.front();
    const double turn = std::clamp(spent_[chosen] / 2, kShortestTurn, kLongestTurn);
    searches_[chosen]->advance(std::min(turn, end - start + kShortestTurn), budget / open.size(),
                               runtime);
    spent_[chosen] += seconds_now() - start;
    exchange();
    if (is_waiting()) return;
  }
}

bool NestedSearch::is_waiting() const {
  return !loans_.empty() && std::ranges::all_of(open_by_priority(), [&](size_t i) {
    return searches_[i]->is_waiting();
  });
}

std::optional<Loan> NestedSearch::lend(double seconds, double budget) {
  std::vector<size_t> open = open_by_priority(), at_work(size(), 0);
  if (open.empty()) return {};
  ++at_work[open.front()];  // this process
  for (const auto& [number, graph] : loans_) ++at_work[graph];
  std::ranges::stable_sort(open, {}, [&](size_t i) { return at_work[i]; });
  for (size_t graph : open) {
    Record piece = searches_[graph]->lend(loans_made_, seconds, budget / open.size());
    if (piece.empty()) continue;
    const size_t number = loans_made_++;
    loans_[number] = graph;
    return Loan{number, graph, std::move(piece)};
  }
  return {};
}

void NestedSearch::take_back(size_t number, Indices report) {
  const auto loan = loans_.extract(number);
  if (!loan) return;
  searches_[loan.mapped()]->take_back(number, report);
  exchange();
}

// Passes cliques on to later graphs, and bounds back to earlier ones.
void NestedSearch::exchange() {
  for (size_t i = 0; i < size(); ++i) {
    if (i > 0 && cliques_[i - 1].members.size() > cliques_[i].members.size())
      cliques_[i].members = cliques_[i - 1].members;
    if (!searches_[i]) continue;
    searches_[i]->learn_clique(cliques_[i].members);
    cliques_[i] = searches_[i]->result();
  }
  for (size_t i = size() - 1; i-- > 0;) {
    cliques_[i].upper_bound = std::min(cliques_[i].upper_bound, cliques_[i + 1].upper_bound);
    if (searches_[i]) searches_[i]->learn_bound(cliques_[i].upper_bound);
  }
}

// Time goes first to the graphs that may yet matter most, and then to those with narrow gaps.
std::vector<size_t> NestedSearch::open_by_priority() const {
  constexpr double kPrecedence = 32;  // how many times as much time the former get
  double best_proved = kInfinity;
  for (size_t i = 0; i < size(); ++i)
    best_proved = std::min(best_proved, graphs_.offsets[i] + cliques_[i].upper_bound);
  std::vector<size_t> open;
  for (size_t i = 0; i < size(); ++i)
    if (searches_[i] && !cliques_[i].exact()) open.push_back(i);
  std::ranges::stable_sort(open, {}, [&](size_t i) {
    const size_t found = cliques_[i].members.size(), gap = cliques_[i].upper_bound - found;
    const bool may_matter_most = graphs_.offsets[i] + found <= best_proved;
    return spent_[i] * std::sqrt(gap) / (may_matter_most ? kPrecedence : 1);
  });
  return open;
}

std::vector<Clique> max_cliques(NestedGraphs graphs, double time_limit, Runtime& runtime) {
  constexpr double kSliceSeconds = 0.1;  // between updates of the budget
  const double end = seconds_now() + time_limit;
  runtime.limit_time(time_limit);
  NestedSearch search(std::move(graphs));
  do {
    search.advance(kSliceSeconds, runtime.threads() * (end - seconds_now()), runtime);
  } while (!search.exact() && !runtime.should_stop());
  return search.cliques();
}

}  // namespace lexiclique
