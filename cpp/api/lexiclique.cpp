// Checks the public header's arguments, and hands them to the core.
#include "lexiclique.hpp"

#include <stdexcept>

#include "clique/nested.hpp"
#include "diversity/clusters.hpp"
#include "diversity/distances.hpp"
#include "selection/lazy.hpp"

namespace lexiclique {
namespace {

constexpr size_t kMostVectors = 30'000, kMostCases = 65'535, kMostCells = 2'000'000'000;

void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

void check_shape(size_t individuals, size_t cases) {
  require(individuals > 0 && cases > 0, "there must be at least one individual and one case");
  require(individuals <= kMostCells / cases, "individuals × cases must be at most 2,000,000,000");
}

Matrix as_matrix(const Errors& errors) {
  check_shape(errors.individuals, errors.cases);
  require(errors.values, "the errors' values must not be null");
  return {errors.values, Type::f64, errors.individuals, errors.cases, false, errors.maximize, {}};
}

void check_per_case(const std::vector<double>& amounts, size_t cases) {
  const bool is_valid = std::ranges::all_of(amounts, [](double value) { return value >= 0; });
  require(amounts.empty() || (amounts.size() == cases && is_valid),
          "epsilon and tolerance must be empty, or hold a number of 0 or more for each case");
}

Lexicase as_lexicase(const SelectOptions& options, size_t cases) {
  check_per_case(options.epsilon, cases);
  Lexicase method;
  method.epsilon = options.epsilon;
  if (options.method == Method::epsilon) method.filter = Filter::epsilon_semi_dynamic;
  if (options.method == Method::epsilon_static) method.filter = Filter::epsilon_static;
  if (options.method == Method::epsilon_dynamic) method.filter = Filter::epsilon_dynamic;
  require(options.epsilon.empty() || method.filter != Filter::plain, "epsilon needs an ε method");
  if (options.method == Method::batch) {
    require(options.batch_size > 0, "batch_size must be at least 1");
    method.filter = Filter::batch;
    method.batch_size = std::min(options.batch_size, cases);
  }
  return method;
}

// The checked arguments that both measures take.
struct MeasureInput {
  MeasureInput(const Errors& errors, Share share, const MeasureOptions& options)
      : matrix(as_matrix(errors)),
        runtime(std::max<size_t>(1, options.threads)),
        duplicates(matrix, runtime),
        tolerance(options.tolerance) {
    require(share.numerator > 0 && share.numerator <= share.denominator,
            "a share must be above 0 and at most 1");
    require(duplicates.representatives().size() <= kMostVectors && matrix.cases <= kMostCases,
            "the limits are 30,000 distinct vectors and 65,535 cases");
    check_per_case(tolerance, matrix.cases);
    tolerance.resize(matrix.cases, 0);
  }

  Matrix matrix;
  Runtime runtime;
  Duplicates duplicates;
  std::vector<double> tolerance;
};

}  // namespace

std::vector<std::int64_t> select(const Errors& errors, size_t n, std::uint64_t seed,
                                 const SelectOptions& options) {
  const Matrix matrix = as_matrix(errors);
  const Lexicase method = as_lexicase(options, matrix.cases);
  const auto is_amount = [](double value) { return value >= 0 && value < kInfinity; };
  require(is_amount(options.alpha) && is_amount(options.pressure),
          "alpha and pressure must be finite, and 0 or more");
  require(options.tournament_size > 0, "tournament_size must be at least 1");
  std::vector<std::int64_t> parents(n);
  const Draws draws{seed, parents};
  Runtime runtime(std::max<size_t>(1, options.threads));
  switch (options.method) {
    case Method::plexicase: select_plexicase(matrix, options.alpha, draws, runtime); break;
    case Method::dalex:
      select_dalex(matrix, options.pressure, options.relaxed, draws, runtime);
      break;
    case Method::tournament:
      select_tournament(matrix, options.tournament_size, draws, runtime);
      break;
    default: select_lexicase(matrix, method, draws, runtime);
  }
  return parents;
}

struct LazySelector::State {
  State(size_t individuals, size_t cases, size_t n, std::uint64_t seed, const SelectOptions& given)
      : options(given), rounds(individuals, cases, as_lexicase(options, cases), n, seed) {}

  void advance() {
    Runtime runtime(std::max<size_t>(1, options.threads));
    asked.clear();
    for (const auto& cell : rounds.advance(round, runtime))
      asked.push_back({cell.row, cell.on_case});
    ++round;
  }

  SelectOptions options;
  LazyRounds rounds;
  size_t round = 0;
  std::vector<Cell> asked;
};

LazySelector::LazySelector(size_t individuals, size_t cases, size_t n, std::uint64_t seed,
                           const SelectOptions& options) {
  check_shape(individuals, cases);
  const bool has_epsilon = options.method == Method::epsilon && !options.epsilon.empty();
  require(has_epsilon || options.method == Method::lexicase ||
              options.method == Method::epsilon_dynamic,
          "lazy selection takes lexicase, epsilon_dynamic, or epsilon with given values");
  state_ = std::make_unique<State>(individuals, cases, n, seed, options);
  state_->advance();
}

LazySelector::~LazySelector() = default;

bool LazySelector::done() const { return state_->asked.empty(); }

const std::vector<LazySelector::Cell>& LazySelector::ask() const { return state_->asked; }

void LazySelector::tell(const std::vector<double>& errors) {
  require(errors.size() == ask().size(), "tell needs one error for each cell that was asked for");
  for (size_t i = 0; i < errors.size(); ++i)
    state_->rounds.learn({Index(ask()[i].row), Index(ask()[i].on_case)}, {errors[i], 0});
  state_->advance();
}

const std::vector<std::int64_t>& LazySelector::parents() const {
  require(done(), "the parents are known only once it is done");
  return state_->rounds.parents();
}

Similarity cluster_similarity(const Errors& errors, Share epsilon, const MeasureOptions& options) {
  require(options.time_limit >= 0, "time_limit must be 0 or more");
  MeasureInput input(errors, epsilon, options);
  const Distances distances(input.matrix, input.duplicates.representatives(), input.tolerance,
                            input.runtime);
  const size_t cutoff = ceil_div(epsilon.numerator * errors.cases, epsilon.denominator);
  const NestedGraphs graph{
      distances.size(), [&](size_t) { return distances.at_least(cutoff); }, {0}};
  const Clique clique = max_cliques(graph, options.time_limit, input.runtime).front();
  return {clique.members.size() + 1, clique.upper_bound + 1};
}

size_t count_clusters(const Errors& errors, Share threshold, const MeasureOptions& options) {
  MeasureInput input(errors, threshold, options);
  const Cut cut{threshold.numerator * errors.cases, threshold.denominator, !options.inclusive};
  const BitMatrix elitized = elite_cases(input.matrix, input.tolerance, input.runtime);
  return std::ranges::max(cluster_labels(elitized, cut, input.runtime)) + 1;
}

}  // namespace lexiclique
