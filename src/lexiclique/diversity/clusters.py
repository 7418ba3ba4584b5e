"""Cluster counts (Helmuth, McPhee & Spector 2016)."""

from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import Indices, ShouldStop, as_flag, as_share, as_threads
from lexiclique.diversity.vectors import (
    Tolerance,
    as_tolerances,
    distinct_rows,
    enforce_pairwise_limits,
)
from lexiclique.population import as_errors

# Times the 2^16 cases, the numerator of a cut still fits the core's 64 bits.
_GREATEST_DENOMINATOR = 2**47


def cluster_labels(
    errors: ArrayLike,
    threshold: float = 0.1,
    inclusive: bool = True,
    tolerance: Tolerance = 0,
    maximize: bool = False,
    threads: int | None = None,
    *,
    should_stop: ShouldStop = None,
) -> Indices:
    """Group the individuals by the cases on which they are elite.

    The vectors that `elitize` gives are merged by average linkage, until the nearest two clusters
    differ on at least `threshold` of the cases.

    Args:
        errors: A row for each individual and a column for each case.
        threshold: Clusters are at least this share of the cases apart.
        inclusive: False for "more than" in place of "at least".
        tolerance: How far from the best an error may be and still be elite, as for `elitize`.
        maximize: Whether higher values are better.
        threads: The cores to use; by default all.
        should_stop: Ends the work with `InterruptedError` by returning True.

    Returns:
        Each individual's cluster. Clusters are numbered from 0, in the order of their first rows.
    """
    matrix, threads = as_errors(errors), as_threads(threads)
    rows, cases = matrix.shape
    vectors = rows if rows <= limits.VERTICES else len(distinct_rows(matrix, threads))
    enforce_pairwise_limits(vectors, cases)
    cut = (as_share(threshold, "threshold") * cases).limit_denominator(_GREATEST_DENOMINATOR)
    return _core.cluster_labels(
        matrix,
        as_flag(maximize, "maximize"),
        as_tolerances(tolerance, matrix, threads),
        cut.numerator,
        cut.denominator,
        not as_flag(inclusive, "inclusive"),
        threads,
        should_stop,
    )


def count_clusters(
    errors: ArrayLike,
    threshold: float = 0.1,
    inclusive: bool = True,
    tolerance: Tolerance = 0,
    maximize: bool = False,
    threads: int | None = None,
) -> int:
    """Count the groups of individuals that are elite on different cases.

    Args:
        errors: A row for each individual and a column for each case.
        threshold: Clusters are at least this share of the cases apart.
        inclusive: False for "more than" in place of "at least".
        tolerance: How far from the best an error may be and still be elite, as for `elitize`.
        maximize: Whether higher values are better.
        threads: The cores to use; by default all.

    Returns:
        The number of clusters that `cluster_labels` finds.
    """
    return int(cluster_labels(errors, threshold, inclusive, tolerance, maximize, threads).max()) + 1
