// Drives every part of the core on several threads, for the sanitizers to watch. The Python tests
// check answers against brute force; here the threads must agree with each other.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "clique/nested.hpp"
#include "diversity/clusters.hpp"
#include "diversity/correlation.hpp"
#include "diversity/distances.hpp"
#include "population/elite.hpp"
#include "population/text.hpp"
#include "runtime/random.hpp"
#include "selection/selection.hpp"

using namespace lexiclique;

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

template <class Work>
void require_same_on_any_threads(const char* what, Work work) {
  Runtime alone(1), several(4);
  require(work(alone) == work(several), what);
}

void check_selection(const Matrix& matrix) {
  const auto check = [&](const char* what, auto select) {
    require_same_on_any_threads(what, [&](Runtime& runtime) {
      std::vector<std::int64_t> parents(2500);
      select(Draws{7, parents}, runtime);
      return parents;
    });
  };
  const std::vector<double> weights(matrix.cases, 0.5);
  for (const Filter filter : {Filter::plain, Filter::epsilon_static, Filter::epsilon_semi_dynamic,
                              Filter::epsilon_dynamic, Filter::batch}) {
    Lexicase method{
        filter, {}, {}, filter == Filter::batch ? std::min<size_t>(3, matrix.cases) : 1, {}};
    const auto select = [&](Draws draws, Runtime& runtime) {
      select_lexicase(matrix, method, draws, runtime);
    };
    check("lexicase", select);
    method.weights = weights;
    check("weighted lexicase", select);
  }
  check("plexicase", [&](Draws d, Runtime& r) { select_plexicase(matrix, 1, d, r); });
  check("dalex", [&](Draws d, Runtime& r) { select_dalex(matrix, 20, false, d, r); });
  check("relaxed dalex", [&](Draws d, Runtime& r) { select_dalex(matrix, 3, true, d, r); });
  check("tournament", [&](Draws d, Runtime& r) { select_tournament(matrix, 7, d, r); });
  if (matrix.cases < 10)
    require_same_on_any_threads("probabilities", [&](Runtime& runtime) {
      return selection_probabilities(matrix, {}, 1 << 30, runtime);
    });
}

void check_diversity(const Matrix& matrix, double tolerance) {
  const std::vector<double> tolerances(matrix.cases, tolerance);
  require_same_on_any_threads("clusters", [&](Runtime& runtime) {
    return cluster_labels(elite_cases(matrix, tolerances, runtime), {matrix.cases, 4, false},
                          runtime);
  });
  require_same_on_any_threads("correlation", [&](Runtime& runtime) {
    return std::bit_cast<std::uint64_t>(correlation_diversity(matrix, runtime));
  });
  require_same_on_any_threads("distances", [&](Runtime& runtime) {
    return Distances(matrix, all_indices(matrix.rows), tolerances, runtime)
        .at_least(matrix.cases / 2);
  });
}

template <class T>
void check_populations(Type type, std::vector<T> choices) {
  Random random(choices.size());
  for (const auto& [rows, cases] : {std::pair<size_t, size_t>{1, 1}, {65, 7}, {523, 131}}) {
    std::vector<T> values(rows * cases);
    for (T& value : values) value = choices[random.bits() % choices.size()];
    for (const bool by_case : {false, true}) {
      const Matrix matrix{values.data(), type, rows, cases, by_case, by_case, nullptr};
      check_selection(matrix);
      check_diversity(matrix, by_case);
    }
  }
}

// Its pools are wider than a few vector registers, and then come down to near-twins.
void check_wide_population() {
  constexpr size_t kRows = 2200, kCases = 40;
  Random random(1);
  std::vector<float> values(kRows * kCases);
  for (float& value : values) value = random.below(8) == 0;
  check_selection({values.data(), Type::f32, kRows, kCases, false, false, nullptr});
}

Clique search(size_t vertices, unsigned percent_missing, double seconds, Runtime& runtime) {
  Random random(vertices);
  BitMatrix conflicts(vertices, vertices);
  for (size_t a = 0; a < vertices; ++a)
    for (size_t b = 0; b < a; ++b)
      if (random.bits() % 100 < percent_missing) insert(conflicts[a], b);
  conflicts.mirror_lower_triangle();
  const NestedGraphs graph{vertices, [&](size_t) { return conflicts; }, {0}};
  const Clique clique = max_cliques(graph, seconds, runtime)[0];
  for (const Index a : clique.members)
    for (const Index b : clique.members) require(!has(conflicts[a], b), "members form a clique");
  require(clique.members.size() <= clique.upper_bound, "the bound holds");
  return clique;
}

void check_cliques() {
  for (const auto& [vertices, missing] :
       {std::pair{0, 0}, {63, 10}, {140, 15}, {330, 45}, {1100, 85}})
    require_same_on_any_threads("clique number",
                                [vertices = vertices, missing = missing](Runtime& runtime) {
                                  return search(vertices, missing, kInfinity, runtime).upper_bound;
                                });
  Runtime crowd(32);
  require(!search(1200, 10, 1, crowd).exact(), "a hard search is stopped");
}

// Random lines, in buffers of just their length, so that the sanitizers see any overrun.
template <class T>
void fuzz_numbers(size_t rounds) {
  constexpr std::string_view kSigns = "0011223456789,,,,,..--+eE \nnaif";
  Random random(sizeof(T) + std::is_integral_v<T>);
  size_t checked = 0;
  for (size_t round = 0; round < rounds; ++round) {
    std::vector<char> line(random.below(round % 8 ? 12 : 40));
    for (char& sign : line) sign = kSigns[random.below(kSigns.size())];
    std::vector<std::string> cells(1);
    for (const char sign : line)
      sign == ',' ? void(cells.emplace_back()) : cells.back().push_back(sign);
    const size_t cases = round % 4 ? cells.size() : 1 + random.below(6);
    std::vector<T> values(cases);
    std::vector<size_t> unread;
    read_numbers({line.data(), line.size()}, ',', cases, values.data(), unread);
    require(cases == cells.size() || !unread.empty(), "a wrong number of cells is noticed");
    for (size_t c = 0; cases == cells.size() && c < cases; ++c) {
      if (std::ranges::count(unread, c) > 0) continue;
      char* rest = nullptr;
      const double wanted = std::strtod(cells[c].c_str(), &rest);
      require(rest != cells[c].c_str() && (*rest == 0 || *rest == '\n'), "only numbers are read");
      require(double(values[c]) == wanted || std::isnan(wanted), "a number is read as strtod does");
      ++checked;
    }
  }
  require(checked > rounds / 10, "the lines hold numbers");
}

}  // namespace

int main() {
  check_populations<std::uint8_t>(Type::u8, {0, 0, 1});
  check_populations<std::int64_t>(Type::i64, {0, 1, 2, INT64_MIN, INT64_MAX});
  check_populations<float>(Type::f32, {0, 1, 2.5, 7});
  check_populations<double>(Type::f64, {0, -0.0, 0.5, 3, 1e308, NAN, kInfinity, -kInfinity});
  fuzz_numbers<std::int64_t>(300'000);
  fuzz_numbers<double>(300'000);
  check_wide_population();
  check_cliques();
  std::puts("the core's checks passed");
}
