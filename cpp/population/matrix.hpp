// A population's errors, read in place whatever their type and memory order.
//
// Algorithms see a value in one of three ways, in all of which lower is better:
//   a key    an integer that orders values exactly, with NaN last and −0.0 equal to 0.0;
//   a cost   the value as a double, negated under `maximize`;
//   Exact    a cost, and what rounding to a double took from it.
#pragma once

#include <bit>
#include <cmath>
#include <memory>
#include <type_traits>

#include "bits/doubles.hpp"
#include "runtime/runtime.hpp"

namespace lexiclique {

enum class Type { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

struct Exact {
  double cost;
  double remainder;  // 0, but for integers beyond 2^53
};

// The matrix with its type known. A line is a row or a case, whichever is contiguous.
template <class T>
struct TypedMatrix {
  using FloatBits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  using Key = std::make_signed_t<std::conditional_t<std::is_integral_v<T>, T, FloatBits>>;
  static constexpr Key kLastKey = std::numeric_limits<Key>::max();

  const T* values;
  size_t row_step, case_step;
  Key flip;     // all ones under maximize
  double sign;  // −1 under maximize

  const T* row(size_t row) const { return values + row * row_step; }
  const T* column(size_t on_case) const { return values + on_case * case_step; }
  T at(size_t row, size_t on_case) const { return column(on_case)[row * row_step]; }
  double cost(T value) const { return sign * static_cast<double>(value); }

  Key key(T value) const {
    if constexpr (std::is_floating_point_v<T>) {
      const Key bits = std::bit_cast<Key>(value), magnitude = bits & kLastKey;
      constexpr Key kInfinite = std::bit_cast<Key>(std::numeric_limits<T>::infinity());
      const Key signed_key = (bits ^ flip) < 0 ? -magnitude : magnitude;
      return magnitude > kInfinite ? kLastKey : signed_key;
    } else {
      constexpr Key kBias = std::is_unsigned_v<T> ? std::numeric_limits<Key>::min() : 0;
      return static_cast<Key>(static_cast<Key>(value) ^ kBias ^ flip);
    }
  }
};

struct Matrix {
  const void* values;
  Type type;
  size_t rows, cases;
  bool by_case;                 // Fortran order: each case is contiguous
  bool maximize;                // higher is better
  std::shared_ptr<void> owner;  // set in copies

  // Calls work(TypedMatrix<T>).
  template <class Work>
  decltype(auto) visit(Work work) const {
    switch (type) {
      case Type::u8: return work(typed<std::uint8_t>());
      case Type::i8: return work(typed<std::int8_t>());
      case Type::u16: return work(typed<std::uint16_t>());
      case Type::i16: return work(typed<std::int16_t>());
      case Type::u32: return work(typed<std::uint32_t>());
      case Type::i32: return work(typed<std::int32_t>());
      case Type::u64: return work(typed<std::uint64_t>());
      case Type::i64: return work(typed<std::int64_t>());
      case Type::f32: return work(typed<float>());
      default: return work(typed<double>());
    }
  }

  // The time to read one value in a vectorised pass.
  double nanoseconds_per_value() const;

  void read_keys(size_t on_case, Indices of_rows, std::int64_t* keys) const;
  void read_costs(size_t on_case, Indices of_rows, double* costs) const;
  void read_costs(size_t on_case, double* costs) const;                         // of every row
  void read_strip_costs(size_t first_case, size_t count, double* costs) const;  // case after case
  void read_row_costs(size_t row, double* costs) const;
  // The least and the greatest cost of some rows, on each of a strip of cases. NaN counts as
  // infinity. The rows must be contiguous.
  void read_ranges(Indices of_rows, size_t first_case, size_t count, double* least,
                   double* greatest) const;
  Exact exact(size_t row, size_t on_case) const;
  long double gap(size_t a, size_t b, size_t on_case) const;  // a's cost less b's

  // sums[row] += factor × (cost − origin). The first form covers every row, and needs `by_case`.
  struct Term {
    size_t on_case;
    double factor;
    double origin = 0;
  };
  void add_costs(Term term, double* sums) const;
  void add_costs(Term term, Indices of_rows, double* sums) const;

  bool is_tied(size_t on_case, Indices of_rows) const;
  bool same_vector(size_t a, size_t b) const;
  bool dominates(size_t a, size_t b) const;  // a is nowhere worse than b

  Matrix transposed() const { return {values, type, cases, rows, !by_case, maximize, owner}; }

  // This matrix if its cases are contiguous, or else a copy in which they are.
  Matrix arranged_by_case(Runtime& runtime) const;

 private:
  template <class T>
  TypedMatrix<T> typed() const {
    return {static_cast<const T*>(values), by_case ? 1 : cases, by_case ? rows : 1,
            static_cast<typename TypedMatrix<T>::Key>(maximize ? -1 : 0), maximize ? -1.0 : 1.0};
  }
};

}  // namespace lexiclique
