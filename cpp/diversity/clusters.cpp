// The nearest-neighbour chain, in exact arithmetic.
//
// Ties follow R's agnes: a cluster is named by its first row, and of tied pairs the one with the
// greatest names merges. A merge never makes a pair nearer or more preferred, so merging mutual
// nearest neighbours, in any order, gives the same clusters as always merging the nearest pair.
// There is no distance matrix: a cluster has a row of sums only while it is in play.
#include "diversity/clusters.hpp"

#include "diversity/bit_vectors.hpp"
#include "population/duplicates.hpp"

namespace lexiclique {
namespace {

class Linkage {
 public:
  Linkage(const BitMatrix& elitized, const Duplicates& duplicates)
      : count_(duplicates.representatives().size()),
        points_(elitized, duplicates.representatives()),
        parents_(all_indices(count_)),
        sums_(count_),
        near_(words_for(count_)) {
    for (Index row : duplicates.representatives()) {
      sizes_.push_back(duplicates.copies(row).size());
      inverse_sizes_.push_back(1 / sizes_.back());
    }
  }

  // For each distinct vector, an earlier one in its cluster, or itself if it is the first.
  std::vector<Index> run(const Cut& cut, Runtime& runtime) {
    std::vector<Index> chain;
    Index start = 0;  // all clusters before this one are retired
    for (size_t step = 1; start < count_; ++step) {
      if (step % kStepsPerCheck == 0) runtime.throw_if_stopped();
      if (chain.empty() && is_retired(start)) {
        ++start;
        continue;
      }
      if (chain.empty()) chain.push_back(start);
      const Index top = chain.back(), other = nearest(top, cut);
      if (other == top) {
        chain.pop_back();
        retire(top);
      } else if (chain.size() >= 2 && other == chain[chain.size() - 2]) {
        chain.resize(chain.size() - 2);
        merge(std::min(top, other), std::max(top, other));
      } else {
        chain.push_back(other);
      }
    }
    return std::move(parents_);
  }

 private:
  static constexpr double kOut = std::numeric_limits<double>::quiet_NaN();
  static constexpr double kMargin = 1e-12;      // far above the rounding of a mean
  static constexpr size_t kStepsPerCheck = 64;  // for a stop

  bool is_retired(Index cluster) const { return std::isnan(inverse_sizes_[cluster]); }

  // For every other cluster, the sum of the distances between its rows and this one's. These are
  // whole numbers below 2^53, which doubles hold exactly.
  const double* sums_of(Index cluster) {
    Buffer<double>& sums = sums_[cluster];
    if (!sums.empty()) return sums.data();
    sums.swap(spare_);
    sums.resize(count_);
    points_.distances_from(cluster, count_, sums.data());
    const double size = sizes_[cluster];
    for (size_t other = 0; other < count_; ++other) sums[other] *= size * sizes_[other];
    for (Index other : in_play_) sums[other] = sums_[other][cluster];
    sums[cluster] = kOut;
    in_play_.push_back(cluster);
    return sums.data();
  }

  // The cluster that this one would merge with; itself if none is near enough. Doubles pick out
  // the few that may be nearest, and exact products decide among them.
  Index nearest(Index cluster, const Cut& cut) {
    const double* sums = sums_of(cluster);
    // The mean distance to cluster i, times this cluster's size.
    const auto scaled_mean = [=, inverse = inverse_sizes_.data()](size_t i) {
      return sums[i] * inverse[i];
    };
    const double least = least_of(count_, scaled_mean);
    if (least / sizes_[cluster] > (1 + kMargin) * cut.numerator / cut.denominator) return cluster;
    pack_bits(count_, near_.data(),
              [=](size_t i) { return scaled_mean(i) <= least * (1 + kMargin); });
    const auto product = [](Word a, Word b) { return static_cast<unsigned __int128>(a) * b; };
    Index best = cluster;
    for_each_member(near_.data(), near_.size(), [&](Index other) {
      if (best == cluster ||
          product(sums[other], sizes_[best]) <= product(sums[best], sizes_[other]))
        best = other;
    });
    const auto mean = product(sums[best], cut.denominator);
    const auto limit = product(cut.numerator, sizes_[cluster] * sizes_[best]);
    const bool merges = cut.merge_at_limit ? mean <= limit : mean < limit;
    return merges ? best : cluster;
  }

  void merge(Index first, Index second) {
    for (size_t other = 0; other < count_; ++other) sums_[first][other] += sums_[second][other];
    retire(second);
    for (Index other : in_play_) sums_[other][first] = sums_[first][other];
    sizes_[first] += sizes_[second];
    inverse_sizes_[first] = 1 / sizes_[first];
    parents_[second] = first;
  }

  void retire(Index cluster) {
    inverse_sizes_[cluster] = kOut;
    spare_ = std::exchange(sums_[cluster], {});
    std::erase(in_play_, cluster);
  }

  size_t count_;
  BitVectors points_;
  std::vector<double> sizes_, inverse_sizes_;  // the inverse is kOut once merged or finished
  std::vector<Index> parents_, in_play_;
  std::vector<Buffer<double>> sums_;
  Buffer<double> spare_;  // a retired cluster's row of sums, kept for its storage
  Buffer<Word> near_;
};

}  // namespace

std::vector<Index> cluster_labels(const BitMatrix& elitized, const Cut& cut, Runtime& runtime) {
  const Duplicates duplicates(elitized);
  const Indices vectors = duplicates.representatives();
  const std::vector<Index> parents = Linkage(elitized, duplicates).run(cut, runtime);
  std::vector<Index> labels(elitized.rows());
  Index clusters = 0;
  for (size_t i = 0; i < vectors.size(); ++i) {
    const bool is_first = parents[i] == i;
    const Index label = is_first ? clusters : labels[vectors[parents[i]]];
    if (is_first) ++clusters;
    for (Index row : duplicates.copies(vectors[i])) labels[row] = label;
  }
  return labels;
}

}  // namespace lexiclique
