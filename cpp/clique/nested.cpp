#include "clique/nested.hpp"

#include <cmath>

namespace lexiclique {
namespace {

class Chain {
 public:
  Chain(const NestedGraphs& graphs, Runtime& runtime)
      : offsets_(graphs.offsets),
        searches_(offsets_.size()),
        spent_(offsets_.size()),
        cliques_(offsets_.size(), Clique{{}, graphs.vertices}) {
    if (graphs.vertices > 0) cliques_[0].members = {0};
    // Small graphs take so little time that they get their first attempt whatever the limit.
    constexpr size_t kSmall = 2048;
    std::atomic<size_t> next = 0;
    const size_t threads = graphs.vertices < 200 ? 1 : std::min(runtime.threads(), size());
    runtime.on_threads(threads, [&](size_t) {
      for (size_t i;
           (i = next++) < size() && (graphs.vertices <= kSmall || !runtime.should_stop());)
        searches_[i] = std::make_unique<CliqueSearch>(graphs.conflicts(i), runtime);
    });
    exchange();
  }

  const std::vector<Clique>& cliques() const { return cliques_; }
  bool exact() const { return std::ranges::all_of(cliques_, &Clique::exact); }

  void advance(bool tighten, Runtime& runtime) {
    const size_t i = most_deserving();
    const double start = seconds_now();
    searches_[i]->advance(std::clamp(spent_[i] / 2, 0.002, 0.1), tighten, runtime);
    spent_[i] += seconds_now() - start;
    exchange();
  }

 private:
  size_t size() const { return offsets_.size(); }

  // A clique is one of every later graph too, and a bound holds for every earlier graph.
  void exchange() {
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
  size_t most_deserving() const {
    double best_proved = kInfinity, least = kInfinity;
    for (size_t i = 0; i < size(); ++i)
      best_proved = std::min(best_proved, offsets_[i] + cliques_[i].upper_bound);
    size_t chosen = 0;
    for (size_t i = 0; i < size(); ++i) {
      if (cliques_[i].exact()) continue;
      const size_t found = cliques_[i].members.size(), gap = cliques_[i].upper_bound - found;
      const double burden =
          spent_[i] * std::sqrt(gap) / (offsets_[i] + found <= best_proved ? 32 : 1);
      if (burden < least) least = burden, chosen = i;
    }
    return chosen;
  }

  const std::vector<double>& offsets_;
  std::vector<std::unique_ptr<CliqueSearch>> searches_;
  std::vector<double> spent_;
  std::vector<Clique> cliques_;
};

}  // namespace

std::vector<Clique> max_cliques(const NestedGraphs& graphs, double time_limit,
                                const Progress& progress, Runtime& runtime) {
  constexpr double kReportInterval = 0.1;
  runtime.limit_time(time_limit);
  Chain chain(graphs, runtime);
  for (double next_report = 0; !chain.exact() && !runtime.should_stop();) {
    if (seconds_now() >= next_report) {
      progress(chain.cliques());
      next_report = seconds_now() + kReportInterval;
    }
    chain.advance(time_limit < kInfinity, runtime);
  }
  return chain.cliques();
}

}  // namespace lexiclique
