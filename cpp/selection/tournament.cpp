// Tournament selection on total error. Of tied entrants the first drawn wins, which is at random.
#include "population/sums.hpp"
#include "selection/selection.hpp"

namespace lexiclique {

void select_tournament(const Matrix& matrix, size_t size, Draws draws, Runtime& runtime) {
  const std::vector<Index> ranks = rank_totals(matrix, runtime);
  runtime.for_each(draws.parents.size(), 3.0 * size, [&](size_t event) {
    Random random(draws.seed, event);
    size_t winner = random.below(matrix.rows);
    for (size_t entrants = 1; entrants < size; ++entrants) {
      const size_t entrant = random.below(matrix.rows);
      winner = ranks[entrant] < ranks[winner] ? entrant : winner;
    }
    draws.parents[event] = winner;
  });
}

}  // namespace lexiclique
