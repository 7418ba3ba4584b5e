// Lexicase selection and diversity measures for C++ programs. Link with lexiclique::core.
//
// For the same values and seed, the results are those of the Python library. A wrong argument
// throws std::invalid_argument. This header needs C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

namespace lexiclique {

// A population's errors, which are read in place: individual i has values[i * cases + c] on case c.
// Lower is better unless `maximize` is set, and NaN is always worst.
struct Errors {
  const double* values;
  std::size_t individuals;
  std::size_t cases;
  bool maximize = false;
};

enum class Method {
  lexicase,
  epsilon,
  epsilon_static,
  epsilon_dynamic,
  batch,
  plexicase,
  dalex,
  tournament
};

struct SelectOptions {
  Method method = Method::lexicase;
  // For the ε methods: one for each case, or empty for each case's median absolute deviation.
  std::vector<double> epsilon;
  std::size_t batch_size = 1;       // for batch
  double alpha = 1;                 // for plexicase
  double pressure = 20;             // for dalex
  bool relaxed = false;             // for dalex
  std::size_t tournament_size = 7;  // for tournament
  std::size_t threads = 1;          // they never change the result
};

// The rows of `n` parents, counted from 0.
std::vector<std::int64_t> select(const Errors& errors, std::size_t n, std::uint64_t seed,
                                 const SelectOptions& options = {});

// Selects while evaluating only the errors that it needs, in a few rounds:
//
//   LazySelector lazy(individuals, cases, n, seed);
//   while (!lazy.done()) {
//     std::vector<double> errors;
//     for (const auto& cell : lazy.ask()) errors.push_back(evaluate(cell.row, cell.on_case));
//     lazy.tell(errors);
//   }
//
// Lower errors are better. It takes lexicase, epsilon_dynamic, and epsilon with given values.
class LazySelector {
 public:
  struct Cell {
    std::size_t row;
    std::size_t on_case;
  };

  LazySelector(std::size_t individuals, std::size_t cases, std::size_t n, std::uint64_t seed,
               const SelectOptions& options = {});
  ~LazySelector();

  bool done() const;
  const std::vector<Cell>& ask() const;
  void tell(const std::vector<double>& errors);      // one for each cell that was asked for
  const std::vector<std::int64_t>& parents() const;  // once it is done

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A share of the cases, as a fraction: 0.1 has no exact double, and {1, 10} is exact.
struct Share {
  std::uint32_t numerator;
  std::uint32_t denominator;
};

struct MeasureOptions {
  // For each case, how far apart two errors may be and still count as alike; empty for 0.
  std::vector<double> tolerance;
  double time_limit = std::numeric_limits<double>::infinity();  // seconds, for the clique search
  bool inclusive = true;  // clusters are at least, rather than more than, the threshold apart
  std::size_t threads = 1;
};

// The true k lies from `k` to `k_upper`. They differ only if the time limit was reached.
struct Similarity {
  std::size_t k;
  std::size_t k_upper;

  bool exact() const { return k == k_upper; }
};

// ε-Cluster Similarity: the least k such that among any k distinct error vectors, two differ on at
// least `epsilon` of the cases. It takes up to 30,000 distinct vectors and 65,535 cases.
Similarity cluster_similarity(const Errors& errors, Share epsilon,
                              const MeasureOptions& options = {});

// The number of average-linkage clusters of the elitized vectors, within the same limits.
std::size_t count_clusters(const Errors& errors, Share threshold = {1, 10},
                           const MeasureOptions& options = {});

}  // namespace lexiclique
