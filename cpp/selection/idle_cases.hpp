// Most cases keep a small pool whole. A tight loop passes over those, far faster than steps would.
#pragma once

#include "selection/case_order.hpp"
#include "selection/pool.hpp"

namespace lexiclique {

constexpr size_t kSmallPool = 8;

// So many idle steps take about as long as one pass over all the errors of the pool's members.
constexpr size_t idle_steps_worth_a_pass(size_t cases) { return 6 + cases / 16; }

// Draws cases until may_split(case, typed matrix, the members' values) holds, or a pass would be
// worth while. A large pool takes the first case.
// The values are padded with copies of the last, so that their number is known to the compiler.
template <class MaySplit>
void draw_until(const Matrix& matrix, Pool& pool, CaseOrder& order, Random& random,
                MaySplit may_split) {
  if (pool.size() > kSmallPool) {
    order.next(random);
    return;
  }
  const Indices members = pool.members();
  matrix.visit([&]<class T>(TypedMatrix<T> typed) {
    const auto draw = [&]<size_t kSize>(std::array<const T*, kSize> rows) {
      for (size_t i = 0; i < kSize; ++i)
        rows[i] = typed.row(members[std::min(i, members.size() - 1)]);
      order.next_until(random, idle_steps_worth_a_pass(matrix.cases), [=](Index on_case) {
        std::array<T, kSize> values;
        for (size_t i = 0; i < kSize; ++i) values[i] = rows[i][on_case * typed.case_step];
        return may_split(on_case, typed, values);
      });
    };
    if (members.size() <= 2) return draw(std::array<const T*, 2>());
    if (members.size() <= 4) return draw(std::array<const T*, 4>());
    draw(std::array<const T*, kSmallPool>());
  });
}

// No rule splits a pool on a case where all have the same error.
void draw_until_errors_differ(const Matrix& matrix, Pool& pool, CaseOrder& order, Random& random);

}  // namespace lexiclique
