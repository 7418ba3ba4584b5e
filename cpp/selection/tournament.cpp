// Tournament selection on total error. Of tied entrants the first drawn wins, which is at random.
#include "population/sums.hpp"
#include "selection/selection.hpp"

namespace lexiclique {

void select_tournament(const Matrix& matrix, size_t size, Draws draws, Runtime& runtime) {
  Totals totals(matrix, runtime);
  Runtime one_thread(1, [&] { return runtime.should_stop(); });
  one_thread.for_each(draws.parents.size(), 3.0 * size, [&](size_t event) {
    Random random(draws.seed, event);
    size_t winner = random.below(matrix.rows);
    for (size_t entrants = 1; entrants < size; ++entrants) {
      const size_t entrant = random.below(matrix.rows);
      winner = totals.is_less(entrant, winner) ? entrant : winner;
    }
    draws.parents[event] = winner;
  });
}

}  // namespace lexiclique
