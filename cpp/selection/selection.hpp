// Parent selection. Every function gives the same parents for the same values and seed, whatever
// the matrix's type and order, the threads and the instruction set.
#pragma once

#include <optional>

#include "population/tolerance.hpp"

namespace lexiclique {

// The methods that narrow a pool, case by case.
enum class Filter { plain, epsilon_static, epsilon_semi_dynamic, epsilon_dynamic, batch };

struct Lexicase {
  Filter filter = Filter::plain;
  Tolerances epsilon;               // for the ε filters
  std::span<const double> weights;  // positive, one per case; empty for a uniform order
  size_t batch_size = 1;            // the cases that one step takes
  std::optional<double> threshold;  // for batch: all whose mean error reaches it stay, if any does
};

struct Draws {
  std::uint64_t seed;
  std::span<std::int64_t> parents;  // filled with one row for each event
};

// Filled with what each event of the textbook algorithm spends.
struct EventCosts {
  bool distinct;                          // count a vector once, however many rows share it
  std::span<std::int64_t> cases_used;     // the cases drawn
  std::span<std::int64_t> evaluations;    // the pool's size, summed over them
  std::span<std::int64_t> deciding_case;  // the last that narrowed the pool; −1 if none did
};

void select_lexicase(const Matrix& matrix, const Lexicase& method, Draws draws, Runtime& runtime,
                     const EventCosts* costs = nullptr);

class Rule;

// What select_lexicase works out before its events, for many draws from one matrix. The matrix's
// values, and the spans in `method`, must outlive it.
class Prepared {
 public:
  Prepared(const Matrix& matrix, const Lexicase& method, Runtime& runtime,
           const EventCosts* costs = nullptr);
  ~Prepared();

  void draw(Draws draws, Runtime& runtime, const EventCosts* costs = nullptr) const;

 private:
  Lexicase method_;
  size_t cases_;
  std::optional<Duplicates> duplicates_;
  std::unique_ptr<Rule> rule_;
};

// Each row's exact chance of being selected. Throws Stopped when time or `max_bytes` runs out.
std::vector<double> selection_probabilities(const Matrix& matrix, const Lexicase& method,
                                            size_t max_bytes, Runtime& runtime);

void select_plexicase(const Matrix& matrix, double alpha, Draws draws, Runtime& runtime);
void select_dalex(const Matrix& matrix, double pressure, bool relaxed, Draws draws,
                  Runtime& runtime);
void select_tournament(const Matrix& matrix, size_t size, Draws draws, Runtime& runtime);

// `count` cases, picked farthest-first; `solvers` has a row of individuals for each case.
std::vector<Index> farthest_cases(const BitMatrix& solvers, size_t count, std::uint64_t seed,
                                  Runtime& runtime);

}  // namespace lexiclique
