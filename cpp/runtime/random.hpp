// SplitMix64 (Steele, Lea & Flood 2014), with one stream for each (seed, number) pair.
// Every selection event has its own stream, so parents depend on neither threads nor platform.
#pragma once

#include <numeric>

#include "runtime/buffer.hpp"

namespace lexiclique {

constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + kGolden) + stream * kGolden)) {}

  std::uint64_t bits() { return scramble(state_ += kGolden); }

  // Uniform on [0, limit), to within limit / 2^64.
  size_t below(size_t limit) { return (static_cast<unsigned __int128>(bits()) * limit) >> 64; }

  // Uniform on (0, 1).
  double fraction() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  template <class Items>
  void shuffle(Items& items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

inline std::vector<Index> all_indices(size_t count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

}  // namespace lexiclique
