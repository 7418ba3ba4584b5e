#include "selection/dominance.hpp"

#include "selection/pool.hpp"

namespace lexiclique {

// Whoever dominates a vector is elite wherever it is, so the bitsets leave few rivals to compare.
std::vector<Index> pareto_boundary(const Matrix& matrix, const Duplicates& duplicates,
                                   const Elite& elite, Runtime& runtime) {
  const Indices vectors = duplicates.representatives();
  const size_t words = elite.by_row.words();
  const auto on_boundary = [&](Index row, Pool& rivals) {
    const Word* own = elite.by_row[row];
    if (count_members(own, words) == 0) return false;
    rivals.refill();
    // Once the rivals are a short list, comparing their rows of bits is quicker.
    for (size_t w = 0; w < words && !rivals.is_list(); ++w)
      for (Word left = own[w]; left && !rivals.is_list(); left &= left - 1)
        rivals.keep_those_in(elite.by_case[w * kWordBits + std::countr_zero(left)]);
    return std::ranges::none_of(rivals.members(), [&](Index rival) {
      Word missing = 0;
      for (size_t w = 0; w < words; ++w) missing |= own[w] & ~elite.by_row[rival][w];
      return rival != row && !missing && (elite.complete || matrix.dominates(rival, row));
    });
  };

  std::vector<char> kept(matrix.rows);
  runtime.share(vectors.size(), 100 + 0.1 * matrix.rows, [&] {
    return [&, rivals = Pool(matrix.rows, vectors)](size_t i) mutable {
      kept[vectors[i]] = on_boundary(vectors[i], rivals);
    };
  });
  std::vector<Index> boundary;
  std::ranges::copy_if(vectors, std::back_inserter(boundary), [&](Index row) { return kept[row]; });
  return boundary;
}

}  // namespace lexiclique
