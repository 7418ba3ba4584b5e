// The median absolute deviation (MAD), which is a case's ε by default (La Cava, Spector & Danai
// 2016). Medians are exact: codes only find the few values among which one must lie.
#pragma once

#include "bits/codes.hpp"

namespace lexiclique {

// The ranks of the two middle values, counted from 0. For an odd count they are the same.
struct Middle {
  std::int64_t lower, upper;

  static Middle of(std::int64_t count) { return {(count - 1) / 2, count / 2}; }
  // Once the least values are left out. The lower rank is −1 if its value was the last of them.
  Middle after(std::int64_t left_out) const { return {lower - left_out, upper - left_out}; }
};

// Owns the scratch space for medians.
class Deviation {
 public:
  // The MAD of the finite costs; 0 if there are none.
  double of(std::span<const double> costs);
  // The same, given the costs' codes from an origin that no finite cost is below. One cost
  // at least must be finite.
  double of(std::span<const double> costs, const Code* codes);

 private:
  void reserve(size_t count);
  double of_coded(std::span<const double> costs, const Code* codes);
  template <class Value>
  double median_by_codes(std::span<const Code> codes, Middle middle, Value value);
  double median_of_values(size_t count, Middle middle);

  Buffer<Code> codes_;
  Buffer<Word> chosen_;   // the places whose codes lie near the middle, as a set
  Buffer<Index> places_;  // and as a list
  Buffer<double> values_, below_, above_;
};

}  // namespace lexiclique
