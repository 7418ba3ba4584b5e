// Parent selection. Every function gives the same parents for the same values and seed, whatever
// the matrix's type and order, the threads and the instruction set.
#pragma once

#include "population/tolerance.hpp"

namespace lexiclique {

// The methods that narrow a pool, case by case.
enum class Filter { plain, epsilon_static, epsilon_semi_dynamic, epsilon_dynamic, batch };

struct Lexicase {
  Filter filter = Filter::plain;
  Slack epsilon;                    // for the ε filters
  std::span<const double> weights;  // positive, one per case; empty for a uniform order
  size_t batch_size = 1;            // the cases that one step takes
};

struct Draws {
  std::uint64_t seed;
  std::span<std::int64_t> parents;  // filled with one row for each event
};

// Filled with what each event of the textbook algorithm spends.
struct EventCosts {
  bool distinct;                        // count a vector once, however many rows share it
  std::span<std::int64_t> cases_used;   // the cases drawn
  std::span<std::int64_t> evaluations;  // the pool's size, summed over them
};

void select_lexicase(const Matrix& matrix, const Lexicase& method, Draws draws, Runtime& runtime,
                     const EventCosts* costs = nullptr);

// Returns the given rows' errors on one case, as a matrix with one column.
using Evaluate = std::function<Matrix(Indices rows, Index on_case)>;

// Takes the plain, the dynamic, and the semi-dynamic filter with a given ε. Returns how many errors
// it asked for.
size_t select_lazily(const Evaluate& evaluate, size_t rows, size_t cases, const Lexicase& method,
                     Draws draws, Runtime& runtime);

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
