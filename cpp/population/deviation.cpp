#include "population/deviation.hpp"

#include "bits/bit_matrix.hpp"
#include "runtime/random.hpp"

namespace lexiclique {
namespace {

constexpr size_t kFew = 16;  // values that are quicker to rank one against another than to split

constexpr size_t kWorthCoding = 64;  // fewer values are quicker to split than to encode

double midpoint(double a, double b) {
  if (a == b) return a;
  return std::isinf(a + b) ? a / 2 + b / 2 : (a + b) / 2;
}

double median_of_three(double a, double b, double c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

// What is not finite counts as infinity, and so comes after the middle of the finite values.
double finite_or_last(double value) { return std::abs(value) < kInfinity ? value : kInfinity; }

size_t count_finite(std::span<const double> costs) {
  return std::ranges::count_if(costs, [](double cost) { return std::abs(cost) < kInfinity; });
}

// Whether a sample's commonest value is finite, and more than half of the costs share it. Then the
// MAD is 0, which is usual with discrete errors. The vote is that of Boyer & Moore (1981).
bool has_majority(std::span<const double> costs) {
  constexpr size_t kSamples = 16;
  double leader = costs[0];
  int lead = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const double cost = costs[i * costs.size() / kSamples];
    leader = lead == 0 ? cost : leader;
    lead += cost == leader ? 1 : -1;
  }
  if (lead == 0 || !std::isfinite(leader)) return false;
  return 2 * size_t(std::ranges::count(costs, leader)) > costs.size();
}

// For up to kFew values, with room for that many. A rank of −1 stands for `floor`, which no value
// is below. No branch depends on the values.
double median_of_few(const double* values, size_t count, Middle middle, double floor) {
  using Counts = std::int64_t __attribute__((vector_size(sizeof(Lanes))));
  constexpr size_t kRegisters = kFew / kLanes;
  Doubles own[kRegisters];
  std::memcpy(own, values, sizeof own);
  Counts lesser[kRegisters] = {};
  for (size_t i = 0; i < count; ++i)
    for (size_t r = 0; r < kRegisters; ++r) lesser[r] -= Counts(values[i] < own[r]);

  // The value at a rank is the greatest that has no more than so many below it.
  const auto at_rank = [&](std::int64_t rank) {
    const Word present = bit_of(count) - 1;
    Doubles greatest = Doubles{} + floor;
    for (size_t r = 0; r < kRegisters; ++r) {
      const Counts qualifies = Counts(spread_bits(present >> r * kLanes)) & (lesser[r] <= rank);
      greatest = qualifies & (own[r] > greatest) ? own[r] : greatest;
    }
    double overall = floor;
    for (size_t lane = 0; lane < kLanes; ++lane)
      overall = std::max<double>(overall, greatest[lane]);
    return overall;
  };
  return midpoint(at_rank(middle.lower), at_rank(middle.upper));
}

}  // namespace

// A quickselect on vector registers, of the first `count` of values_.
double Deviation::median_of_values(size_t count, Middle middle) {
  const double* values = values_.data();
  double floor = -kInfinity;  // the greatest value discarded from below
  Random random(count);
  while (count > kFew) {
    const auto sample = [&] { return values[random.below(count)]; };
    const double pivot = median_of_three(sample(), sample(), sample());
    const Sides sides = split_around(pivot, values, count, below_.data(), above_.data());
    const std::int64_t first_of_pivot = sides.below;
    const std::int64_t first_above = count - sides.above;
    if (middle.upper < first_of_pivot) {
      values = below_.data();
      count = sides.below;
    } else if (middle.upper >= first_above) {
      values = above_.data();
      count = sides.above;
      middle = middle.after(first_above);
      floor = pivot;
    } else if (middle.lower >= first_of_pivot) {
      return pivot;
    } else {
      const double greatest = -least_of(sides.below, [&](size_t i) { return -below_[i]; });
      return midpoint(std::max(floor, greatest), pivot);
    }
  }
  return median_of_few(values, count, middle, floor);
}

// Halves a range of codes until few values are left in it. value(i) is the one behind codes[i].
template <class Value>
double Deviation::median_by_codes(std::span<const Code> codes, Middle middle, Value value) {
  int low = -1, high = kInfiniteCode;  // both middle codes are above low, and at most high
  std::int64_t up_to_low = 0, up_to_high = codes.size();
  while (size_t(up_to_high - up_to_low) > kFew && high - low > 1) {
    const int probe = (low + high) / 2;
    const std::int64_t up_to_probe = count_up_to(codes, probe);
    const bool is_low = up_to_probe <= middle.lower;
    const bool is_high = up_to_probe > middle.upper;
    if (is_low == is_high) break;  // it falls right between the two
    // Written without a branch, which would be mispredicted half the time.
    low = is_low ? probe : low;
    up_to_low = is_low ? up_to_probe : up_to_low;
    high = is_low ? high : probe;
    up_to_high = is_low ? up_to_high : up_to_probe;
  }
  const size_t words = words_for(codes.size());
  for (size_t w = 0; w < words; ++w) {
    const Code* some = &codes[w * kWordBits];
    chosen_[w] = codes_up_to(some, high) & ~codes_up_to(some, low);
  }
  const size_t chosen = list_members(chosen_.data(), words, places_.data());
  for (size_t i = 0; i < chosen; ++i) values_[i] = finite_or_last(value(places_[i]));
  return median_of_values(chosen, middle.after(up_to_low));
}

void Deviation::reserve(size_t count) {
  if (codes_.size() >= count) return;
  const size_t room = code_room(count);
  codes_.resize(room);
  chosen_.resize(words_for(room));
  places_.resize(room + kListOverrun);
  for (Buffer<double>* buffer : {&values_, &below_, &above_}) buffer->resize(room + kFew, 0);
}

double Deviation::of(std::span<const double> costs, const Code* codes) {
  return has_majority(costs) ? 0 : of_coded(costs, codes);
}

double Deviation::of_coded(std::span<const double> costs, const Code* codes) {
  reserve(costs.size());
  const std::span<const Code> of_costs(codes, code_room(costs.size()));
  const bool all_finite = count_up_to(of_costs, kInfiniteCode - 1) == costs.size();
  const size_t finite = all_finite ? costs.size() : count_finite(costs);
  const Middle middle = Middle::of(finite);
  const double centre = median_by_codes(of_costs, middle, [=](size_t i) { return costs[i]; });
  encode(costs, centre, codes_.data());
  return median_by_codes({codes_.data(), of_costs.size()}, middle,
                         [=](size_t i) { return std::abs(costs[i] - centre); });
}

double Deviation::of(std::span<const double> costs) {
  const size_t count = costs.size();
  reserve(count);
  if (count > kWorthCoding) {
    if (has_majority(costs)) return 0;
    const double origin = least_of(count, [=](size_t i) { return finite_or_last(costs[i]); });
    if (origin == kInfinity) return 0;
    encode(costs, origin, codes_.data());
    return of_coded(costs, codes_.data());
  }
  const size_t finite = count_finite(costs);
  if (finite == 0) return 0;
  const Middle middle = Middle::of(finite);
  for (size_t i = 0; i < count; ++i) values_[i] = finite_or_last(costs[i]);
  const double centre = median_of_values(count, middle);
  for (size_t i = 0; i < count; ++i) values_[i] = finite_or_last(std::abs(costs[i] - centre));
  return median_of_values(count, middle);
}

}  // namespace lexiclique
