#include "population/sums.hpp"

#include "bits/values.hpp"

namespace lexiclique {

ExactSum::ExactSum(const Matrix& matrix, Index row, Indices cases) {
  for (Index on_case : cases) {
    const Exact value = matrix.exact(row, on_case);
    add(value.cost);
    if (value.remainder != 0) add(value.remainder);
  }
  for (size_t digit = kDigits - 1; digit > 0; --digit) {
    digits_[digit - 1] += digits_[digit] >> 32;
    digits_[digit] &= 0xffffffff;
  }
}

void ExactSum::add(double value) {
  const Word bits = std::bit_cast<Word>(value);
  const Word exponent = bits >> 52 & 0x7ff;
  const Word mantissa = (bits & (bit_of(52) - 1)) | (exponent ? bit_of(52) : 0);
  const size_t shift = std::max<Word>(exponent, 1) - 1;
  const auto shifted = static_cast<unsigned __int128>(mantissa) << shift % 32;
  for (size_t part = 0; part < 3; ++part) {
    const auto digit = static_cast<std::int64_t>(shifted >> 32 * part & 0xffffffff);
    digits_[kDigits - 1 - shift / 32 - part] += value < 0 ? -digit : digit;
  }
}

namespace {

Doubles magnitude_of(Doubles values) { return Doubles(Lanes(values) & ~bit_of(63)); }

// The sums of RowSums, for a register of rows or of cases.
struct Partial {
  Doubles total{}, largest{};
  Lanes has_fraction{};

  void add(Doubles costs) {
    const Doubles any = magnitude_of(costs);
    const Doubles finite = Doubles(Lanes(any) & Lanes(any < kInfinity));
    total += costs * kSumScale;
    largest = finite > largest ? finite : largest;
    // Adding 2^52 rounds to a whole number. Larger magnitudes are never trusted anyway.
    has_fraction |= Lanes(finite + 0x1p52 - 0x1p52) ^ Lanes(finite);
  }
};

// Hands each register of a line's costs to take(place, costs). The last is filled up with zeros.
template <class T, class Take>
void for_each_register(TypedMatrix<T> typed, const T* line, size_t count, Take take) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    typedef T Narrow __attribute__((vector_size(kLanes * sizeof(T))));
    Narrow values;
    std::memcpy(&values, line + i, sizeof values);
    take(i / kLanes, typed.sign * __builtin_convertvector(values, Doubles));
  }
  Doubles last{};
  for (size_t lane = 0; i + lane < count; ++lane) last[lane] = typed.cost(line[i + lane]);
  if (i < count) take(i / kLanes, last);
}

}  // namespace

RowSums::RowSums(const Matrix& matrix, Runtime& runtime)
    : total(matrix.rows), largest(matrix.rows), has_fraction(matrix.rows) {
  const auto gather = [&](size_t row, const Partial& partial, size_t lane) {
    total[row] += partial.total[lane];
    largest[row] = std::max<double>(largest[row], partial.largest[lane]);
    has_fraction[row] |= partial.has_fraction[lane] != 0;
  };
  matrix.visit([&]<class T>(TypedMatrix<T> typed) {
    if (matrix.by_case) {
      std::vector<Partial> partials(ceil_div(matrix.rows, kLanes));
      for (size_t c = 0; c < matrix.cases; ++c)
        for_each_register(typed, typed.column(c), matrix.rows,
                          [&](size_t place, Doubles costs) { partials[place].add(costs); });
      for (size_t row = 0; row < matrix.rows; ++row)
        gather(row, partials[row / kLanes], row % kLanes);
      return;
    }
    runtime.for_each(matrix.rows, 10 + 0.2 * matrix.cases, [&](size_t row) {
      const T* line = typed.row(row);
      if constexpr (std::is_integral_v<T> && sizeof(T) <= 2) {
        total[row] =
            typed.sign * kSumScale * std::accumulate(line, line + matrix.cases, std::int64_t{0});
        largest[row] = 0x1p16;
      } else {
        Partial partial;
        for_each_register(typed, line, matrix.cases,
                          [&](size_t, Doubles costs) { partial.add(costs); });
        for (size_t lane = 0; lane < kLanes; ++lane) gather(row, partial, lane);
      }
    });
  });
}

double RowSums::error(Index row, size_t terms) const {
  if (!has_fraction[row] && largest[row] * terms < 0x1p52) return 0;
  constexpr double kUnderflow = 0x1p-1000;
  return largest[row] * kSumScale * 0x1p-51 * terms * terms + kUnderflow;
}

Totals::Totals(const Matrix& matrix, Runtime& runtime)
    : matrix_(matrix),
      sums_(matrix, runtime),
      errors_(matrix.rows),
      cases_(all_indices(matrix.cases)),
      twins_(all_indices(matrix.rows)),
      exact_(matrix.rows) {
  for (Index row = 0; row < matrix.rows; ++row) errors_[row] = sums_.error(row, matrix.cases);
}

bool Totals::are_all_exact() const {
  return std::ranges::all_of(errors_, [](double error) { return error == 0; });
}

const ExactSum& Totals::exact(Index row) {
  if (!exact_[row]) exact_[row] = std::make_unique<ExactSum>(matrix_, row, cases_);
  return *exact_[row];
}

bool Totals::is_less_when_close(Index a, Index b) {
  const double x = sums_.total[a], y = sums_.total[b];
  if (!std::isfinite(x) || !std::isfinite(y)) return x < y || (std::isnan(y) && !std::isnan(x));
  if (twins_[a] == twins_[b]) return false;
  // Most close totals are those of clones, and comparing two rows is far quicker than exact sums.
  const bool are_summed = exact_[twins_[a]] && exact_[twins_[b]];
  if (!are_summed && matrix_.same_vector(a, b)) {
    twins_[a] = std::min(twins_[a], twins_[b]);
    twins_[b] = twins_[a];
    return false;
  }
  return exact(twins_[a]) < exact(twins_[b]);
}

std::vector<Index> rank_totals(const Matrix& matrix, Runtime& runtime) {
  Totals totals(matrix, runtime);
  const auto less = [&](Index a, Index b) { return totals.is_less(a, b); };
  // Grouping the rows spares comparing clones, and is not needed where doubles are exact.
  const Duplicates duplicates =
      totals.are_all_exact() ? Duplicates(matrix.rows) : Duplicates(matrix, runtime);
  std::vector<Index> order(duplicates.representatives().begin(),
                           duplicates.representatives().end());
  std::ranges::sort(order, less);
  std::vector<Index> ranks(matrix.rows);
  Index rank = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    rank += i > 0 && less(order[i - 1], order[i]);
    for (Index row : duplicates.copies(order[i])) ranks[row] = rank;
  }
  return ranks;
}

}  // namespace lexiclique
