#include "population/duplicates.hpp"

#include "bits/values.hpp"

namespace lexiclique {
namespace {

// A row's hash is the sum of its terms. The shift lets high bits, such as exponents, reach the
// rest.
Word hash_term(Word value, Word salt) { return (value ^ (value >> 29)) * salt; }

Buffer<Word> make_salts(size_t count) {
  Buffer<Word> salts(count);
  for (size_t i = 0; i < count; ++i) salts[i] = scramble((i + 1) * 0x9e3779b97f4a7c15) | 1;
  return salts;
}

Word hash_bytes(const void* data, size_t bytes, const Word* salts) {
  const auto* begin = static_cast<const char*>(data);
  const size_t words = bytes / sizeof(Word);
  Word last = 0;
  std::memcpy(&last, begin + words * sizeof(Word), bytes % sizeof(Word));
  Word hash = hash_term(last, salts[words]);
  for (size_t w = 0; w < words; ++w) {
    Word word;
    std::memcpy(&word, begin + w * sizeof(Word), sizeof word);
    hash += hash_term(word, salts[w]);
  }
  return hash;
}

// A register of values, with zeros for those past the line's end.
Doubles load_some(const double* values, size_t count) {
  Doubles some{};
  for (size_t lane = 0; lane < std::min(count, kLanes); ++lane) some[lane] = values[lane];
  return some;
}

Word hash_doubles(const double* values, size_t count, const Word* salts) {
  Lanes sums{};
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    sums += hash_lanes(Register<double>::load(values + i), load_lanes(salts + i));
  return sum_lanes(sums + hash_lanes(load_some(values + i, count - i), load_lanes(salts + i)));
}

// Adds one case's terms to the hashes of some rows. `sums` has room for whole registers.
void add_terms(const double* values, size_t count, Word salt, Word* sums) {
  const auto add = [&](size_t i, Doubles some) {
    store_lanes(sums + i, load_lanes(sums + i) + hash_lanes(some, Lanes{} + salt));
  };
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) add(i, Register<double>::load(values + i));
  if (i < count) add(i, load_some(values + i, count - i));
}

template <class T>
Buffer<Word> hash_rows(const Matrix& matrix, TypedMatrix<T> typed, Runtime& runtime) {
  const size_t rows = matrix.rows, cases = matrix.cases;
  const Buffer<Word> salts = make_salts(cases + kLanes);
  const double row_time = cases * matrix.nanoseconds_per_value();
  Buffer<Word> hashes(rows + kLanes, 0);
  if (matrix.by_case) {
    // A strip for each thread: long enough to read at speed, yet its hashes stay in the cache.
    const size_t share = std::clamp<size_t>(ceil_div(rows, runtime.threads()), 256, 2048);
    const size_t strip_rows = kLanes * ceil_div(share, kLanes);
    runtime.for_each(ceil_div(rows, strip_rows), strip_rows * row_time, [&](size_t strip) {
      const size_t top = strip * strip_rows;
      const size_t height = std::min(strip_rows, rows - top);
      Word* __restrict sums = &hashes[top];
      for (size_t c = 0; c < cases; ++c) {
        const T* column = typed.column(c) + top;
        const Word salt = salts[c];
        if constexpr (std::is_same_v<T, double>) {
          add_terms(column, height, salt, sums);
        } else {
          for (size_t i = 0; i < height; ++i) sums[i] += hash_term(typed.key(column[i]), salt);
        }
      }
    });
  } else {
    runtime.for_each(rows, row_time, [&](size_t row) {
      const T* values = typed.row(row);
      Word hash = 0;
      if constexpr (std::is_integral_v<T>) {
        hash = hash_bytes(values, cases * sizeof(T), salts.data());
      } else if constexpr (std::is_same_v<T, double>) {
        hash = hash_doubles(values, cases, salts.data());
      } else {
        for (size_t c = 0; c < cases; ++c) hash += hash_term(typed.key(values[c]), salts[c]);
      }
      hashes[row] = hash;
    });
  }
  hashes.resize(rows);
  return hashes;
}

// For each row, the first one that has its hash and passes same(first, row).
template <class Same>
std::vector<Index> first_matches(const Buffer<Word>& hashes, Same same) {
  constexpr Index kEmpty = ~Index{0};
  std::vector<Index> table(std::bit_ceil(4 * hashes.size()), kEmpty);
  std::vector<Index> matches(hashes.size());
  const size_t wrap = table.size() - 1;
  for (Index row = 0; row < hashes.size(); ++row) {
    size_t slot = scramble(hashes[row]) & wrap;
    const auto is_match = [&](Index first) {
      return hashes[first] == hashes[row] && same(first, row);
    };
    while (table[slot] != kEmpty && !is_match(table[slot])) slot = (slot + 1) & wrap;
    if (table[slot] == kEmpty) table[slot] = row;
    matches[row] = table[slot];
  }
  return matches;
}

// Whether every row equals its match, bit for bit. Reads a by-case matrix a few cases at a time.
template <class T>
bool matches_hold(const Matrix& matrix, TypedMatrix<T> typed, const std::vector<Index>& matches,
                  Runtime& runtime) {
  using Bits = typename TypedMatrix<T>::Key;
  std::vector<std::pair<Index, Index>> pairs;
  pairs.reserve(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row)
    if (matches[row] != row) pairs.emplace_back(row, matches[row]);
  constexpr size_t kAtOnce = 4;
  std::atomic<bool> hold = true;
  runtime.for_each(ceil_div(matrix.cases, kAtOnce), 1 + 0.8 * pairs.size(), [&](size_t group) {
    const T* columns[kAtOnce];
    for (size_t i = 0; i < kAtOnce; ++i)
      columns[i] = typed.column(std::min(group * kAtOnce + i, matrix.cases - 1));
    for (const auto& [row, match] : pairs) {
      Bits difference = 0;
      for (const T* column : columns)
        difference |= std::bit_cast<Bits>(column[row]) ^ std::bit_cast<Bits>(column[match]);
      if (difference) return hold.store(false);
    }
  });
  return hold;
}

}  // namespace

Duplicates::Duplicates(const Matrix& matrix, Runtime& runtime) {
  const Buffer<Word> hashes =
      matrix.visit([&](auto typed) { return hash_rows(matrix, typed, runtime); });
  // Comparing two rows of a by-case matrix is slow, so try the hashes alone and check in bulk.
  bool settled = false;
  if (matrix.by_case) {
    representative_of_ = first_matches(hashes, [](Index, Index) { return true; });
    settled = matrix.visit(
        [&](auto typed) { return matches_hold(matrix, typed, representative_of_, runtime); });
  }
  if (!settled)
    representative_of_ =
        first_matches(hashes, [&](Index a, Index b) { return matrix.same_vector(a, b); });
  list_groups();
}

Duplicates::Duplicates(const BitMatrix& matrix) {
  const size_t bytes = matrix.words() * sizeof(Word);
  const Buffer<Word> salts = make_salts(matrix.words() + 1);
  Buffer<Word> hashes(matrix.rows());
  for (size_t row = 0; row < matrix.rows(); ++row)
    hashes[row] = hash_bytes(matrix[row], bytes, salts.data());
  representative_of_ = first_matches(
      hashes, [&](Index a, Index b) { return std::memcmp(matrix[a], matrix[b], bytes) == 0; });
  list_groups();
}

Duplicates::Duplicates(size_t rows) : representative_of_(all_indices(rows)) { list_groups(); }

// A counting sort of the rows by their representatives.
void Duplicates::list_groups() {
  start_.assign(rows() + 1, 0);
  for (Index representative : representative_of_) ++start_[representative];
  representatives_.resize(rows());
  size_t groups = 0;
  for (Index row = 0; row < rows(); ++row) {
    representatives_[groups] = row;
    groups += start_[row] > 0;
  }
  representatives_.resize(groups);
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  grouped_.resize(rows());
  for (Index row = rows(); row-- > 0;) grouped_[--start_[representative_of_[row]]] = row;
}

Index Duplicates::draw(Indices pool, Random& random) const {
  size_t total = 0;
  for (Index representative : pool) total += copies(representative).size();
  size_t drawn = random.below(total);
  size_t place = 0;
  for (; drawn >= copies(pool[place]).size(); ++place) drawn -= copies(pool[place]).size();
  return copies(pool[place])[drawn];
}

}  // namespace lexiclique
