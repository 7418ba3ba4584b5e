#include "population/matrix.hpp"

namespace lexiclique {

double Matrix::nanoseconds_per_value() const {
  constexpr double kNanosecondsPerByte = 0.015;
  return kNanosecondsPerByte * visit([](auto typed) { return sizeof *typed.values; });
}

void Matrix::read_keys(size_t on_case, Indices of_rows, std::int64_t* keys) const {
  visit([&](auto typed) {
    for (size_t i = 0; i < of_rows.size(); ++i) keys[i] = typed.key(typed.at(of_rows[i], on_case));
  });
}

void Matrix::read_costs(size_t on_case, Indices of_rows, double* costs) const {
  visit([&](auto typed) {
    for (size_t i = 0; i < of_rows.size(); ++i)
      costs[i] = typed.cost(typed.at(of_rows[i], on_case));
  });
}

namespace {

template <class Typed, class T>
void read_line(Typed typed, const T* line, size_t step, size_t count, double* costs) {
  if (step == 1) {
    for (size_t i = 0; i < count; ++i) costs[i] = typed.cost(line[i]);
  } else {
    for (size_t i = 0; i < count; ++i) costs[i] = typed.cost(line[i * step]);
  }
}

// Whether holds(key of a, key of b) on every case. Blocks vectorise, yet leave early.
template <class Typed, class Holds>
bool on_every_case(Typed typed, size_t a, size_t b, size_t cases, Holds holds) {
  const auto *first = typed.row(a), *second = typed.row(b);
  if (typed.case_step != 1) {
    for (size_t c = 0; c < cases; ++c)
      if (!holds(typed.key(typed.at(a, c)), typed.key(typed.at(b, c)))) return false;
    return true;
  }
  constexpr size_t kBlock = 256 / sizeof *first;
  for (size_t begin = 0; begin < cases; begin += kBlock) {
    typename Typed::Key failed = 0;
    for (size_t c = begin; c < std::min(cases, begin + kBlock); ++c)
      failed |= !holds(typed.key(first[c]), typed.key(second[c]));
    if (failed) return false;
  }
  return true;
}

}  // namespace

void Matrix::read_costs(size_t on_case, double* costs) const {
  visit([&](auto typed) { read_line(typed, typed.column(on_case), typed.row_step, rows, costs); });
}

void Matrix::read_strip_costs(size_t first_case, size_t count, double* costs) const {
  if (by_case) {
    for (size_t i = 0; i < count; ++i) read_costs(first_case + i, costs + i * rows);
    return;
  }
  visit([=, height = rows](auto typed) {
    // The processor does not foresee reads that are a whole row apart.
    const auto prefetch = [&](size_t row) {
      constexpr size_t kPerLine = kCacheLine / sizeof *typed.values;
      const auto* first = typed.row(std::min(row, height - 1)) + first_case;
      for (size_t i = 0; i < count; i += kPerLine) __builtin_prefetch(first + i);
      __builtin_prefetch(first + count - 1);
    };
    constexpr size_t kRowsAhead = 16;
    size_t top = 0;
    for (; top + kLanes <= height; top += kLanes) {
      for (size_t lane = 0; lane < kLanes; ++lane) prefetch(top + lane + kRowsAhead);
      for (size_t i = 0; i < count; ++i) {
        Doubles some;
        for (size_t lane = 0; lane < kLanes; ++lane)
          some[lane] = typed.row(top + lane)[first_case + i];
        some *= typed.sign;
        std::memcpy(costs + i * height + top, &some, sizeof some);
      }
    }
    for (; top < height; ++top)
      for (size_t i = 0; i < count; ++i)
        costs[i * height + top] = typed.cost(typed.at(top, first_case + i));
  });
}

void Matrix::read_row_costs(size_t row, double* costs) const {
  visit([&](auto typed) { read_line(typed, typed.row(row), typed.case_step, cases, costs); });
}

void Matrix::read_ranges(Indices of_rows, size_t first_case, size_t count, double* __restrict least,
                         double* __restrict greatest) const {
  std::fill_n(least, count, kInfinity);
  std::fill_n(greatest, count, -kInfinity);
  visit([=](auto typed) {
    for (const Index row : of_rows) {
      const auto* values = typed.row(row) + first_case;
#pragma omp simd
      for (size_t i = 0; i < count; ++i) {
        const double given = typed.cost(values[i]);
        const double cost = given < kInfinity ? given : kInfinity;
        least[i] = cost < least[i] ? cost : least[i];
        greatest[i] = cost > greatest[i] ? cost : greatest[i];
      }
    }
  });
}

Exact Matrix::exact(size_t row, size_t on_case) const {
  return visit([&]<class T>(TypedMatrix<T> typed) {
    const T value = typed.at(row, on_case);
    Exact exact{typed.cost(value), 0};
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      // Both parts are exact as doubles, and so are these differences.
      const double high = typed.cost(value & ~T{0xffffffff}), low = typed.cost(value & 0xffffffff);
      exact.remainder = (high - exact.cost) + low;
    }
    return exact;
  });
}

long double Matrix::gap(size_t a, size_t b, size_t on_case) const {
  const Exact x = exact(a, on_case), y = exact(b, on_case);
  return static_cast<long double>(x.cost) - y.cost + (x.remainder - y.remainder);
}

void Matrix::add_costs(Term term, double* sums) const {
  visit([sums, term, count = rows](auto typed) {
    const auto* column = typed.column(term.on_case);
    const double factor = typed.sign * term.factor, origin = typed.sign * term.origin;
#pragma omp simd
    for (size_t row = 0; row < count; ++row) sums[row] += factor * (column[row] - origin);
  });
}

void Matrix::add_costs(Term term, Indices of_rows, double* sums) const {
  visit([&](auto typed) {
    const double factor = typed.sign * term.factor, origin = typed.sign * term.origin;
    for (Index row : of_rows) sums[row] += factor * (typed.at(row, term.on_case) - origin);
  });
}

bool Matrix::is_tied(size_t on_case, Indices of_rows) const {
  return visit([&](auto typed) {
    const auto first = typed.key(typed.at(of_rows[0], on_case));
    return std::ranges::all_of(
        of_rows, [&](Index row) { return typed.key(typed.at(row, on_case)) == first; });
  });
}

bool Matrix::same_vector(size_t a, size_t b) const {
  return visit([&](auto typed) {
    const size_t bytes = cases * sizeof *typed.values;
    const bool has_same_bits = !by_case && std::memcmp(typed.row(a), typed.row(b), bytes) == 0;
    return has_same_bits || on_every_case(typed, a, b, cases, std::equal_to());
  });
}

bool Matrix::dominates(size_t a, size_t b) const {
  return visit([&](auto typed) { return on_every_case(typed, a, b, cases, std::less_equal()); });
}

Matrix Matrix::arranged_by_case(Runtime& runtime) const {
  if (by_case) return *this;
  return visit([&]<class T>(TypedMatrix<T> typed) {
    const auto copy = std::make_shared<Buffer<T>>(rows * cases);
    constexpr size_t kTile = 64;
    runtime.for_each(ceil_div(cases, kTile), 0.4 * kTile * rows, [&](size_t strip) {
      const size_t height = rows;
      const size_t left = strip * kTile;
      const size_t right = std::min(cases, left + kTile);
      for (size_t top = 0; top < height; top += kTile) {
        const size_t bottom = std::min(height, top + kTile);
        for (size_t c = left; c < right; ++c) {
          T* column = copy->data() + c * height;
          for (size_t row = top; row < bottom; ++row) column[row] = typed.row(row)[c];
        }
      }
    });
    return Matrix{copy->data(), type, rows, cases, true, maximize, copy};
  });
}

}  // namespace lexiclique
