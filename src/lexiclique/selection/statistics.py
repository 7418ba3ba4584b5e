"""How a generation's selections were spread over its individuals."""

import numpy as np

from lexiclique import _core
from lexiclique.arguments import Indices
from lexiclique.population import Errors


def selection_statistics(
    matrix: Errors, maximize: bool, parents: Indices
) -> dict[str, float | None]:
    """The values that `diversity.measures.SELECTION_STATISTICS` names; none without parents."""
    if len(parents) == 0:
        return {}
    times_selected = np.bincount(parents, minlength=len(matrix))
    ranks = _core.rank_totals(matrix, maximize, 1)
    # Of two middle totals the better will do: whoever is worse than it is worse than the median.
    median_rank = np.sort(ranks)[(len(ranks) - 1) // 2]
    return {
        "distinct_parents": float(np.count_nonzero(times_selected)),
        "hyperselection": float(times_selected.max() / len(parents)),
        "specialists": float(times_selected[ranks > median_rank].sum() / len(parents)),
    }
