// Informed down-sampling (Boldi et al. 2023): a farthest-first traversal of the cases.
#include "runtime/random.hpp"
#include "selection/selection.hpp"

namespace lexiclique {

std::vector<Index> farthest_cases(const BitMatrix& solvers, size_t count, std::uint64_t seed,
                                  Runtime& runtime) {
  Random random(seed);
  std::vector<Index> picked;
  std::vector<Index> unpicked = all_indices(solvers.rows());
  std::vector<Index> farthest = unpicked;
  std::vector<size_t> gap(solvers.rows(), solvers.columns());  // to the nearest picked case
  while (picked.size() < count) {
    runtime.throw_if_stopped();
    const Index latest = farthest[random.below(farthest.size())];
    picked.push_back(latest);
    std::erase(unpicked, latest);
    size_t widest = 0;
    for (Index other : unpicked) {
      size_t distance = 0;
      for (size_t w = 0; w < solvers.words(); ++w)
        distance += std::popcount(solvers[latest][w] ^ solvers[other][w]);
      gap[other] = std::min(gap[other], distance);
      widest = std::max(widest, gap[other]);
    }
    farthest.clear();
    for (Index other : unpicked)
      if (gap[other] == widest) farthest.push_back(other);
  }
  return picked;
}

}  // namespace lexiclique
