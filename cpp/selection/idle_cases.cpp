#include "selection/idle_cases.hpp"

namespace lexiclique {

void draw_until_errors_differ(const Matrix& matrix, Pool& pool, CaseOrder& order, Random& random) {
  draw_until(matrix, pool, order, random, [](Index, auto, auto values) {
    bool differ = false;
    for (size_t i = 1; i < values.size(); ++i) differ |= values[i] != values[0];
    return differ;
  });
}

}  // namespace lexiclique
