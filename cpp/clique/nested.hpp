// Maximum cliques of a chain of graphs, each a subgraph of the next, on one time budget.
//
// A clique of one graph is a clique of every later graph, and a bound on one holds for every
// earlier graph. So the searches take short turns, and exchange both after each.
#pragma once

#include <map>
#include <optional>

#include "clique/clique.hpp"

namespace lexiclique {

struct NestedGraphs {
  size_t vertices;
  std::function<BitMatrix(size_t)> conflicts;  // builds the complement of the i-th graph
  // One for each graph. The graph with the least offset + clique number is the one that matters
  // most, so those that may yet be it get their time first.
  std::vector<double> offsets;
};

// A piece of one graph's search, for another process.
struct Loan {
  size_t number, graph;
  Record piece;
};

class NestedSearch {
 public:
  // `saved` is empty, or has a record from save() for each graph. An empty record starts afresh.
  explicit NestedSearch(NestedGraphs graphs, std::vector<Record> saved = {});

  const std::vector<Clique>& cliques() const { return cliques_; }
  bool exact() const { return std::ranges::all_of(cliques_, &Clique::exact); }
  std::vector<Record> save() const;

  // Searches until all is proved, the runtime stops or about `seconds` have passed. The budget is
  // as for CliqueSearch::advance.
  void advance(double seconds, double budget, Runtime& runtime);

  // Lends a piece of the graph that has the fewest processes at work on it.
  std::optional<Loan> lend(double seconds, double budget);
  void take_back(size_t number, Indices report);
  // Whether nothing can be proved until a loan comes back.
  bool is_waiting() const;

 private:
  size_t size() const { return cliques_.size(); }
  void start_searches(Runtime& runtime);
  void exchange();
  std::vector<size_t> open_by_priority() const;

  NestedGraphs graphs_;
  std::vector<Record> saved_;  // of the searches that have not begun
  std::vector<std::unique_ptr<CliqueSearch>> searches_;
  std::vector<double> spent_;  // seconds, on each graph
  std::vector<Clique> cliques_;
  std::map<size_t, size_t> loans_;  // by number, its graph
  size_t loans_made_ = 0;
};

// Runs the whole search in one call, within a time limit.
std::vector<Clique> max_cliques(NestedGraphs graphs, double time_limit, Runtime& runtime);

}  // namespace lexiclique
