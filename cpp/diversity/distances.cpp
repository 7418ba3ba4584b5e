// Without a tolerance, each case's errors become small codes, which are compared as bit planes.
// With one, being alike is not transitive, so no codes will do. Each case's errors become ranks
// instead, and the individuals that are alike to any one form a window of ranks.
#include "diversity/distances.hpp"

#include "diversity/bit_vectors.hpp"
#include "runtime/random.hpp"

namespace lexiclique {
namespace {

using Ordinal = std::uint16_t;  // a code or a rank, within one case

// Numbers the different keys of one case 0, 1, 2 …
class Encoder {
 public:
  explicit Encoder(size_t rows) : keys_(rows), seen_(rows), table_(std::bit_ceil(4 * rows)) {}

  // Returns how many bits the codes need.
  size_t encode(const Matrix& matrix, size_t on_case, Indices rows, Ordinal* codes) {
    constexpr Ordinal kEmpty = 0xffff;
    matrix.read_keys(on_case, rows, keys_.data());
    std::ranges::fill(table_, kEmpty);
    const size_t wrap = table_.size() - 1;
    Ordinal count = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      size_t slot = scramble(keys_[i]) & wrap;
      while (table_[slot] != kEmpty && seen_[table_[slot]] != keys_[i]) slot = (slot + 1) & wrap;
      if (table_[slot] == kEmpty) {
        table_[slot] = count;
        seen_[count] = keys_[i];
        ++count;
      }
      codes[i] = table_[slot];
    }
    return std::bit_width(count - 1u);
  }

 private:
  Buffer<std::int64_t> keys_;
  Buffer<std::int64_t> seen_;  // by code, its key
  Buffer<Ordinal> table_;      // a hash table of the codes, at most a quarter full
};

BitVectors encode(const Matrix& matrix, Indices rows, Runtime& runtime) {
  if (const Elite elite = find_elite(matrix, rows, runtime); elite.complete)
    return {elite.by_row, rows};

  const size_t size = rows.size();
  Buffer<Ordinal> codes(matrix.cases * size);
  std::vector<size_t> widths(matrix.cases);
  runtime.share(matrix.cases, 4.0 * size, [&] {
    return [&, encoder = Encoder(size)](size_t c) mutable {
      widths[c] = encoder.encode(matrix, c, rows, &codes[c * size]);
    };
  });

  // Cases of like width share a block.
  std::vector<Index> order = all_indices(matrix.cases);
  std::ranges::sort(order, std::greater(), [&](Index c) { return widths[c]; });
  BitVectors vectors(size);
  std::vector<size_t> first_planes;
  for (size_t i = 0; i < order.size(); i += kWordBits)
    first_planes.push_back(vectors.add_block(widths[order[i]]));
  vectors.allocate();
  runtime.for_each(first_planes.size(), 100.0 * size, [&](size_t block) {
    for (size_t bit = 0; bit < std::min(kWordBits, order.size() - block * kWordBits); ++bit) {
      const Index c = order[block * kWordBits + bit];
      const Ordinal* column = &codes[c * size];
      for (size_t p = 0; p < widths[c]; ++p) {
        Word* plane = vectors.plane(first_planes[block] + p);
        for (size_t i = 0; i < rows.size(); ++i) plane[i] |= Word(column[i] >> p & 1) << bit;
      }
    }
  });
  return vectors;
}

// An individual is alike, on one case, to those whose ranks lie in [lowest, lowest + width].
struct Window {
  Ordinal lowest, width;
};

struct Keyed {
  std::int64_t key;
  Index place;  // among the rows
};

// Writes each row's rank on the case, and its window; the windows lie `window_step` apart.
void rank_case(const Matrix& matrix, size_t on_case, Indices rows, double tolerance, Ordinal* ranks,
               Window* windows, size_t window_step) {
  const size_t size = rows.size();
  Buffer<std::int64_t> keys(size);
  Buffer<double> costs(size);
  matrix.read_keys(on_case, rows, keys.data());
  matrix.read_costs(on_case, rows, costs.data());
  std::vector<Keyed> sorted(size);
  for (Index i = 0; i < size; ++i) sorted[i] = {keys[i], i};
  std::ranges::sort(sorted, {}, &Keyed::key);
  const auto alike = [&](size_t better, size_t worse) {
    if (sorted[better].key == sorted[worse].key) return true;
    return tolerance > 0 && costs[sorted[worse].place] <= costs[sorted[better].place] + tolerance;
  };
  for (size_t rank = 0, lowest = 0, highest = 0; rank < size; ++rank) {
    while (!alike(lowest, rank)) ++lowest;
    highest = std::max(highest, rank);
    while (highest + 1 < size && alike(rank, highest + 1)) ++highest;
    ranks[sorted[rank].place] = rank;
    windows[sorted[rank].place * window_step] = {Ordinal(lowest), Ordinal(highest - lowest)};
  }
}

}  // namespace

Distances::Distances(const Matrix& matrix, Indices rows, Tolerances tolerance, Runtime& runtime)
    : size_(rows.size()), triangle_(size_ * (size_ - 1) / 2) {
  if (all_zero(tolerance)) {
    compare_exactly(matrix, rows, runtime);
  } else {
    compare_within(matrix, rows, tolerance, runtime);
  }
}

void Distances::compare_exactly(const Matrix& matrix, Indices rows, Runtime& runtime) {
  const BitVectors vectors = encode(matrix, rows, runtime);
  runtime.for_each(size_, 10 + 0.03 * size_ * vectors.planes(),
                   [&](size_t i) { vectors.distances_from(i, i, line(i)); });
}

void Distances::compare_within(const Matrix& matrix, Indices rows, Tolerances tolerance,
                               Runtime& runtime) {
  // Ranks are kept in tiles of individuals, so that a tile's counts stay in registers.
  using Ordinals = Ordinal __attribute__((vector_size(sizeof(Lanes))));
  constexpr size_t kRegisters = 4, kTile = kRegisters * sizeof(Ordinals) / sizeof(Ordinal);
  const size_t cases = matrix.cases, tiles = ceil_div(size_, kTile);
  Buffer<Ordinal> ranks(tiles * cases * kTile, 0);
  Buffer<Window> windows(size_ * cases);
  runtime.for_each(cases, 50.0 * size_, [&](size_t c) {
    Buffer<Ordinal> own(size_);
    rank_case(matrix, c, rows, tolerance[c], own.data(), &windows[c], cases);
    for (size_t i = 0; i < size_; ++i) ranks[(i / kTile * cases + c) * kTile + i % kTile] = own[i];
  });
  constexpr size_t kBand = 16;  // individuals that meet a tile while it is in the cache
  runtime.for_each(ceil_div(size_, kBand), 0.01 * kBand * size_ * cases, [&](size_t band) {
    const size_t end = std::min(size_, (band + 1) * kBand);
    for (size_t begin = 0; begin < end; begin += kTile) {
      for (size_t i = std::max(band * kBand, begin + 1); i < end; ++i) {
        Ordinals counts[kRegisters] = {};
        const auto* tile = reinterpret_cast<const Ordinals*>(&ranks[begin * cases]);
        for (const Window window : std::span(&windows[i * cases], cases)) {
          for (Ordinals& count : counts) {
            // A rank below the window wraps round to above it, and a true comparison gives −1.
            count -= Ordinals(*tile - window.lowest > window.width);
            ++tile;
          }
        }
        std::memcpy(line(i) + begin, counts, std::min(kTile, i - begin) * sizeof(Ordinal));
      }
    }
  });
}

void Distances::fill_square(std::int32_t* cells) const {
  constexpr size_t kBand = 16;  // one cache line of the mirrored half
  for (size_t top = 0; top < size_; top += kBand) {
    const size_t bottom = std::min(size_, top + kBand);
    for (size_t i = top; i < bottom; ++i) {
      std::copy_n(before(i), i, cells + i * size_);
      cells[i * size_ + i] = 0;
    }
    for (size_t j = 0; j < bottom; ++j)
      for (size_t i = std::max(top, j + 1); i < bottom; ++i) cells[j * size_ + i] = before(i)[j];
  }
}

BitMatrix Distances::at_least(size_t cutoff) const {
  BitMatrix apart(size_, size_);
  for (size_t i = 1; i < size_; ++i)
    pack_bits(i, apart[i], [line = before(i), least = std::uint16_t(cutoff)](size_t j) {
      return line[j] >= least;
    });
  apart.mirror_lower_triangle();
  return apart;
}

}  // namespace lexiclique
