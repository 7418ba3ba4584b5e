#include "population/elite.hpp"

#include <optional>

#include "bits/values.hpp"

namespace lexiclique {
namespace {

// Picks the better of two values, or registers of them, and passes over NaN.
template <class T, bool maximize>
struct Better {
  using Limits = std::numeric_limits<T>;
  static constexpr T kLargest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kSmallest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  static constexpr T kWorst = maximize ? kSmallest : kLargest;

  template <class Value>
  static Value of(Value value, Value so_far) {
    if constexpr (maximize) return value > so_far ? value : so_far;
    return value < so_far ? value : so_far;
  }

  static T best_in(const T* values, size_t count) {
    using R = Register<T>;
    constexpr size_t kRegisters = 4, kBlock = kRegisters * R::kSize;
    T best = kWorst;
    if (count < kBlock) {
      for (size_t i = 0; i < count; ++i) best = of(values[i], best);
      return best;
    }
    typename R::Values bests[kRegisters];
    std::ranges::fill(bests, typename R::Values{} + kWorst);
    for (size_t next = 0; next < count; next += kBlock) {
      const T* block = values + std::min(next, count - kBlock);
      for (size_t r = 0; r < kRegisters; ++r)
        bests[r] = of(R::load(block + r * R::kSize), bests[r]);
    }
    const auto overall = of(of(bests[0], bests[1]), of(bests[2], bests[3]));
    for (size_t lane = 0; lane < R::kSize; ++lane) best = of<T>(overall[lane], best);
    return best;
  }
};

// From bits for each of the matrix's lines. Where nobody has a case's bit, all tie, and are elite.
Elite from_lines(const Matrix& matrix, BitMatrix lines, bool complete) {
  BitMatrix crossing = lines.transposed();
  Elite elite{std::move(crossing), std::move(lines), complete};
  if (matrix.by_case) std::swap(elite.by_case, elite.by_row);
  Buffer<Word> tied(elite.by_row.words(), 0);
  bool has_ties = false;
  for (size_t c = 0; c < matrix.cases; ++c) {
    if (meet(elite.by_case[c], elite.by_case[c], elite.by_case.words())) continue;
    insert_first(elite.by_case[c], matrix.rows);
    insert(tied.data(), c);
    has_ties = true;
  }
  for (size_t row = 0; has_ties && row < matrix.rows; ++row)
    for (size_t w = 0; w < tied.size(); ++w) elite.by_row[row][w] |= tied[w];
  return elite;
}

template <class Better, class T>
BitMatrix scan_cases(const Matrix& matrix, TypedMatrix<T> typed, Runtime& runtime) {
  const size_t rows = matrix.rows;
  BitMatrix by_case(matrix.cases, rows);
  runtime.for_each(matrix.cases, 2 * rows * matrix.nanoseconds_per_value(), [&](size_t c) {
    const T best = Better::best_in(typed.column(c), rows);
    pack_tested(typed.column(c), rows, by_case[c], [=](auto some, size_t) { return some == best; });
  });
  return by_case;
}

template <class Better, class T>
BitMatrix scan_rows(const Matrix& matrix, TypedMatrix<T> typed, Indices rows, Runtime& runtime) {
  const size_t cases = matrix.cases;
  const double value_time = matrix.nanoseconds_per_value();
  Buffer<T> best(cases, Better::kWorst);
  // A strip for each thread, from 4 to 64 cache lines wide.
  const size_t lines_each = ceil_div(cases * sizeof(T), kCacheLine * runtime.threads());
  const size_t strip_width = std::clamp<size_t>(lines_each, 4, 64) * kCacheLine / sizeof(T);
  const size_t strips = ceil_div(cases, strip_width);
  runtime.for_each(strips, rows.size() * cases * value_time / strips, [&](size_t strip) {
    const size_t left = strip * strip_width;
    const size_t width = std::min(strip_width, cases - left);
    T* __restrict so_far = &best[left];
    // Rows go in pairs, which halves the stores.
    for (size_t i = 0; i < rows.size(); i += 2) {
      const T* first = typed.row(rows[i]) + left;
      const T* second = typed.row(rows[std::min(i + 1, rows.size() - 1)]) + left;
#pragma omp simd
      for (size_t c = 0; c < width; ++c)
        so_far[c] = Better::of(first[c], Better::of(second[c], so_far[c]));
    }
  });
  BitMatrix by_row(matrix.rows, cases);
  runtime.for_each(rows.size(), 5 + cases * value_time, [&](size_t i) {
    pack_equal(typed.row(rows[i]), best.data(), cases, by_row[rows[i]]);
  });
  return by_row;
}

// Whether no case has more than two values. Most matrices show a third at once.
template <class T>
bool has_two_values_each(const Matrix& matrix, TypedMatrix<T> typed, Indices rows) {
  using Key = typename TypedMatrix<T>::Key;
  // Until a case shows its second value, that equals its first.
  const auto fits = [](Key key, Key first, Key& second) {
    second = second == first ? key : second;
    return (key == first) | (key == second);
  };
  if (matrix.by_case) {
    for (size_t c = 0; c < matrix.cases; ++c) {
      const Key first = typed.key(typed.at(rows[0], c));
      Key second = first;
      for (Index row : rows)
        if (!fits(typed.key(typed.at(row, c)), first, second)) return false;
    }
    return true;
  }
  Buffer<Key> firsts(matrix.cases);
  for (size_t c = 0; c < matrix.cases; ++c) firsts[c] = typed.key(typed.at(rows[0], c));
  Buffer<Key> seconds = firsts;
  return std::ranges::all_of(rows, [&, cases = matrix.cases](Index row) {
    Key misfits = 0;
    const Key* __restrict first = firsts.data();
    Key* __restrict second = seconds.data();
    for (size_t c = 0; c < cases; ++c)
      misfits |= !fits(typed.key(typed.row(row)[c]), first[c], second[c]);
    return !misfits;
  });
}

// Pass-or-fail errors have two values in the whole matrix, and need only one pass over it.
template <class T>
std::optional<Elite> scan_pass_or_fail(const Matrix& matrix, TypedMatrix<T> typed,
                                       Runtime& runtime) {
  constexpr size_t kSamples = 61;  // prime, so that they fall on different rows and cases
  const size_t count = matrix.rows * matrix.cases;
  T pass = typed.values[0];
  T fail = pass;
  for (size_t i = 0; i < count; i += count / kSamples + 1) {
    const T value = typed.values[i];
    if (value != pass && value != fail && pass != fail) return {};
    if (value != pass) fail = value;
  }
  if (pass == fail) fail = pass == 0;  // the other of 0 and 1 is the likeliest
  if (typed.key(fail) < typed.key(pass)) std::swap(pass, fail);

  const size_t length = matrix.by_case ? matrix.rows : matrix.cases;
  BitMatrix lines(count / length, length);
  std::atomic<bool> holds = true;
  runtime.for_each(lines.rows(), 5 + length * matrix.nanoseconds_per_value(), [&](size_t line) {
    if (holds && !pack_one_of_two(typed.values + line * length, length, pass, fail, lines[line]))
      holds = false;
  });
  if (!holds) return {};
  return from_lines(matrix, std::move(lines), true);
}

std::optional<Elite> find_passes(const Matrix& matrix, Runtime& runtime) {
  return matrix.visit([&](auto typed) { return scan_pass_or_fail(matrix, typed, runtime); });
}

Elite find_best(const Matrix& matrix, Indices rows, Runtime& runtime) {
  return matrix.visit([&]<class T>(TypedMatrix<T> typed) {
    const auto scan = [&]<class Better>(Better) {
      return matrix.by_case ? scan_cases<Better>(matrix, typed, runtime)
                            : scan_rows<Better>(matrix, typed, rows, runtime);
    };
    BitMatrix lines = matrix.maximize ? scan(Better<T, true>()) : scan(Better<T, false>());
    return from_lines(matrix, std::move(lines), has_two_values_each(matrix, typed, rows));
  });
}

}  // namespace

Elite find_elite(const Matrix& matrix, Indices rows, Runtime& runtime) {
  std::optional<Elite> passes = find_passes(matrix, runtime);
  return passes ? std::move(*passes) : find_best(matrix, rows, runtime);
}

// Where the elite's bits are all there is to know, duplicates are found among those, far faster.
Grouped find_duplicates_and_elite(const Matrix& matrix, Runtime& runtime) {
  if (std::optional<Elite> passes = find_passes(matrix, runtime))
    return {Duplicates(passes->by_row), std::move(*passes)};
  Duplicates duplicates(matrix, runtime);
  Elite elite = find_best(matrix, duplicates.representatives(), runtime);
  return {std::move(duplicates), std::move(elite)};
}

}  // namespace lexiclique
