#include "population/elite.hpp"

namespace lexiclique {
namespace {

// Whether each key is its case's best or worst. Keys that are neighbours leave no room for a third.
template <class Key, class KeyAt, class BestAt, class WorstAt>
bool only_extremes(size_t count, KeyAt key, BestAt best, WorstAt worst) {
  Key between = 0;
  for (size_t i = 0; i < count; ++i) between |= (key(i) != best(i)) & (key(i) != worst(i));
  return !between;
}

template <class Key>
bool has_room_between(Key best, Key worst) {
  return best < worst && best + 1 < worst;
}

template <class T>
Elite scan_cases(const Matrix& matrix, TypedMatrix<T> typed, Runtime& runtime) {
  using Key = typename TypedMatrix<T>::Key;
  const size_t rows = matrix.rows;
  BitMatrix by_case(matrix.cases, rows);
  std::atomic<bool> complete = true;
  runtime.for_each(matrix.cases, 2 * rows * matrix.nanoseconds_per_value(), [&](size_t c) {
    const auto key = [typed, column = typed.column(c)](size_t i) { return typed.key(column[i]); };
    Key best = key(0), worst = best;
    for (size_t i = 0; i < rows; ++i)
      best = std::min(best, key(i)), worst = std::max(worst, key(i));
    pack_bits(rows, by_case[c], [=](size_t i) { return key(i) == best; });
    if (complete && has_room_between(best, worst) &&
        !only_extremes<Key>(rows, key, [=](size_t) { return best; }, [=](size_t) { return worst; }))
      complete = false;
  });
  BitMatrix by_row = by_case.transposed();
  return {std::move(by_case), std::move(by_row), complete};
}

template <class T>
Elite scan_rows(const Matrix& matrix, TypedMatrix<T> typed, Indices rows, Runtime& runtime) {
  using Key = typename TypedMatrix<T>::Key;
  const size_t cases = matrix.cases;
  const double value_time = matrix.nanoseconds_per_value();
  Buffer<Key> best(cases, typed.kLastKey), worst(cases, std::numeric_limits<Key>::min());
  // A strip for each thread, from 4 to 64 cache lines wide.
  const size_t lines =
      std::clamp<size_t>(ceil_div(cases * sizeof(T), 64 * runtime.threads()), 4, 64);
  const size_t strip_width = 64 * lines / sizeof(T), strips = ceil_div(cases, strip_width);
  runtime.for_each(strips, rows.size() * cases * value_time / strips, [&](size_t strip) {
    const size_t left = strip * strip_width, width = std::min(strip_width, cases - left);
    Key* __restrict low = &best[left], * __restrict high = &worst[left];
    // Rows go in pairs, which halves the stores.
    for (size_t i = 0; i < rows.size(); i += 2) {
      const T* first = typed.row(rows[i]) + left;
      const T* second = typed.row(rows[std::min(i + 1, rows.size() - 1)]) + left;
#pragma omp simd
      for (size_t c = 0; c < width; ++c) {
        const Key a = typed.key(first[c]), b = typed.key(second[c]);
        const Key lesser = a < b ? a : b, greater = a < b ? b : a, least = low[c], most = high[c];
        low[c] = lesser < least ? lesser : least;
        high[c] = greater > most ? greater : most;
      }
    }
  });
  bool has_room = false;
  for (size_t c = 0; c < cases; ++c) has_room |= has_room_between(best[c], worst[c]);

  BitMatrix by_row(matrix.rows, cases);
  std::atomic<bool> complete = true;
  runtime.for_each(rows.size(), 5 + cases * value_time, [&](size_t i) {
    const auto key = [typed, row = typed.row(rows[i])](size_t c) { return typed.key(row[c]); };
    const auto best_at = [keys = best.data()](size_t c) { return keys[c]; };
    pack_bits(cases, by_row[rows[i]], [=](size_t c) { return key(c) == best_at(c); });
    if (has_room && complete &&
        !only_extremes<Key>(cases, key, best_at, [&](size_t c) { return worst[c]; }))
      complete = false;
  });
  return {by_row.transposed(), std::move(by_row), complete};
}

// Whether a few rows show no third value on any of a few cases.
template <class T>
bool seems_two_valued(const Matrix& matrix, TypedMatrix<T> typed) {
  constexpr size_t kSample = 16;
  for (size_t c = 0; c < matrix.cases; c += ceil_div(matrix.cases, kSample)) {
    T first = typed.at(0, c), second = first;
    for (size_t row = 0; row < matrix.rows; row += ceil_div(matrix.rows, kSample)) {
      const T value = typed.at(row, c);
      if (value != first && value != second && first != second) return false;
      if (value != first) second = value;
    }
  }
  return true;
}

}  // namespace

Elite find_elite(const Matrix& matrix, Indices rows, Runtime& runtime) {
  return matrix.visit([&](auto typed) {
    return matrix.by_case ? scan_cases(matrix, typed, runtime)
                          : scan_rows(matrix, typed, rows, runtime);
  });
}

// Where the elite's bits are all there is to know, duplicates are found among those, far faster.
Grouped find_duplicates_and_elite(const Matrix& matrix, Runtime& runtime) {
  if (matrix.visit([&](auto typed) { return seems_two_valued(matrix, typed); })) {
    Elite elite = find_elite(matrix, all_indices(matrix.rows), runtime);
    return {elite.complete ? Duplicates(elite.by_row) : Duplicates(matrix, runtime),
            std::move(elite)};
  }
  Duplicates duplicates(matrix, runtime);
  Elite elite = find_elite(matrix, duplicates.representatives(), runtime);
  return {std::move(duplicates), std::move(elite)};
}

}  // namespace lexiclique
