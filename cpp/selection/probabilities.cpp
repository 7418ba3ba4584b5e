// Exact selection probabilities. The problem is NP-hard (Dolson 2023).
//
// Probability flows from the full pool down to ever smaller ones. A state is a pool and the cases
// that may yet split it; all the orders of cases that lead to one state are merged before it is
// expanded. Except under dynamic ε, a case that leaves a pool whole leaves its subsets whole too,
// so the pool alone names the state. Under dynamic ε, the name is the pool followed by the cases.
#include <map>
#include <string_view>
#include <unordered_map>

#include "selection/dominance.hpp"
#include "selection/rule.hpp"

namespace lexiclique {
namespace {

using List = std::vector<Index>;

struct ListHash {
  size_t operator()(const List& list) const {
    const auto* bytes = reinterpret_cast<const char*>(list.data());
    return std::hash<std::string_view>()({bytes, list.size() * sizeof(Index)});
  }
};

class Flow {
 public:
  Flow(const Matrix& matrix, const Duplicates& duplicates, const Lexicase& method, size_t max_bytes,
       Runtime& runtime)
      : matrix_(matrix),
        duplicates_(duplicates),
        weights_(method.weights),
        dynamic_(method.filter == Filter::epsilon_dynamic && method.epsilon.empty()),
        rule_(make_rule(matrix, duplicates, method, runtime)),
        bytes_left_(max_bytes),
        runtime_(runtime),
        pool_(matrix.rows, duplicates.representatives()),
        probabilities_(matrix.rows) {}

  std::vector<double> run(Indices start) {
    add(start, std::make_shared<List>(all_indices(matrix_.cases)), 1);
    while (!levels_.empty()) {
      const auto level = levels_.extract(levels_.begin());
      for (const auto& [name, state] : level.mapped()) {
        runtime_.throw_if_stopped();
        expand(Indices(name).first(level.key().pool_size), state);
        bytes_left_ += bytes_of(name, *state.cases);
      }
    }
    return std::move(probabilities_);
  }

 private:
  struct State {
    std::shared_ptr<const List> cases;
    double probability = 0;
  };

  // No state leads to one of a greater level, so the greatest level is expanded first.
  struct Level {
    size_t pool_size, name_size;
    auto operator<=>(const Level&) const = default;
  };

  // An estimate of a state's memory.
  static size_t bytes_of(const List& name, const List& cases) {
    constexpr size_t kEntryBytes = 128;
    constexpr size_t kSiblings = 4;  // states that share one list of cases
    return kEntryBytes + (name.size() + cases.size() / kSiblings) * sizeof(Index);
  }

  void add(Indices pool, const std::shared_ptr<const List>& cases, double probability) {
    if (pool.size() == 1) return settle(pool, probability);
    name_.assign(pool.begin(), pool.end());
    if (dynamic_) name_.insert(name_.end(), cases->begin(), cases->end());
    auto& states = levels_[Level{pool.size(), name_.size()}];
    const auto [entry, is_new] = states.try_emplace(name_, State{cases});
    entry->second.probability += probability;
    if (!is_new) return;
    const size_t bytes = bytes_of(name_, *cases);
    if (bytes > bytes_left_) throw Stopped();
    bytes_left_ -= bytes;
  }

  // Shares the probability evenly among the rows of a pool that no case can split.
  void settle(Indices pool, double probability) {
    size_t rows = 0;
    for (Index member : pool) rows += duplicates_.copies(member).size();
    for (Index member : pool)
      for (Index row : duplicates_.copies(member)) probabilities_[row] += probability / rows;
  }

  // Leaves the survivors in pool_, and tells whether the case can split this pool or a part of it.
  bool apply(Indices members, Index on_case) {
    pool_.assign(members);
    rule_->narrow(pool_, {&on_case, 1});
    if (pool_.size() < members.size()) return true;
    if (!dynamic_) return false;
    // A part of the pool has an ε of its own, so any two different errors may yet be told apart.
    const std::span keys(pool_.keys.data(), members.size());
    matrix_.read_keys(on_case, members, keys.data());
    return std::ranges::adjacent_find(keys, std::not_equal_to()) != keys.end();
  }

  void expand(Indices members, const State& state) {
    const auto weight = [&](Index on_case) { return weights_.empty() ? 1 : weights_[on_case]; };
    const auto live = std::make_shared<List>();
    double total = 0;
    survivors_.clear();
    ends_.assign(1, 0);
    for (Index on_case : *state.cases) {
      if (!apply(members, on_case)) continue;
      live->push_back(on_case);
      total += weight(on_case);
      std::ranges::copy(pool_.members(), std::back_inserter(survivors_));
      ends_.push_back(survivors_.size());
    }
    if (live->empty()) return settle(members, state.probability);
    for (size_t i = 0; i < live->size(); ++i) {
      const Indices pool(survivors_.data() + ends_[i], ends_[i + 1] - ends_[i]);
      auto cases = live;
      if (dynamic_ && pool.size() > 1) {
        cases = std::make_shared<List>(*live);
        cases->erase(cases->begin() + i);
      }
      add(pool, cases, state.probability * (weight((*live)[i]) / total));
    }
  }

  const Matrix& matrix_;
  const Duplicates& duplicates_;
  std::span<const double> weights_;
  bool dynamic_;
  std::unique_ptr<Rule> rule_;
  size_t bytes_left_;
  Runtime& runtime_;
  Pool pool_;
  std::map<Level, std::unordered_map<List, State, ListHash>, std::greater<>> levels_;
  std::vector<double> probabilities_;
  List name_;
  List survivors_;            // of each live case, one pool after another
  std::vector<size_t> ends_;  // 0, and then where each of those pools ends
};

}  // namespace

std::vector<double> selection_probabilities(const Matrix& matrix, const Lexicase& method,
                                            size_t max_bytes, Runtime& runtime) {
  const Duplicates duplicates(matrix, runtime);
  Flow flow(matrix, duplicates, method, max_bytes, runtime);
  if (method.filter != Filter::plain) return flow.run(duplicates.representatives());
  const Elite elite = find_elite(matrix, duplicates.representatives(), runtime);
  return flow.run(pareto_boundary(matrix, duplicates, elite, runtime));
}

}  // namespace lexiclique
