// Plexicase (Ding, Pantridge & Spector 2023): lexicase's probabilities are approximated in closed
// form, and parents are drawn from them.
#include "selection/dominance.hpp"
#include "selection/selection.hpp"

namespace lexiclique {
namespace {

// Each case shares one unit among its elite, in proportion to their numbers of elite cases.
std::vector<double> shares(const BitMatrix& elite_cases, Indices boundary) {
  const size_t cases = elite_cases.columns(), words = elite_cases.words();
  const auto weight = [&](Index row) { return double(count_members(elite_cases[row], words)); };
  std::vector<double> totals(words * kWordBits);
  for (Index row : boundary) add_where(elite_cases[row], words, weight(row), totals.data());
  for (size_t c = 0; c < cases; ++c) totals[c] = 1 / totals[c];
  std::vector<double> result;
  for (Index row : boundary)
    result.push_back(weight(row) * sum_where(elite_cases[row], words, totals.data()));
  return result;
}

}  // namespace

void select_plexicase(const Matrix& matrix, double alpha, Draws draws, Runtime& runtime) {
  const Grouped grouped = find_duplicates_and_elite(matrix, runtime);
  const Duplicates& duplicates = grouped.duplicates;
  const Elite& elite = grouped.elite;
  const std::vector<Index> boundary = pareto_boundary(matrix, duplicates, elite, runtime);

  const std::vector<double> chances = shares(elite.by_row, boundary);
  const double greatest = std::ranges::max(chances);
  std::vector<double> ends;  // of each vector's stretch of a line from 0 to `total`
  double total = 0;
  for (const double chance : chances) {
    total += std::pow(chance / greatest, alpha);
    ends.push_back(total);
  }

  runtime.for_each(draws.parents.size(), 40, [&](size_t event) {
    Random random(draws.seed, event);
    const auto end = std::lower_bound(ends.begin(), ends.end() - 1, random.fraction() * total);
    draws.parents[event] = duplicates.draw({&boundary[end - ends.begin()], 1}, random);
  });
}

}  // namespace lexiclique
