"""Cluster counts (Helmuth, McPhee & Spector 2016)."""

from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import Indices, ShouldStop, as_flag, as_share, as_threads
from lexiclique.diversity.vectors import Tolerance, as_slack, distinct_rows, enforce_pairwise_limits
from lexiclique.population import as_errors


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
    """Each individual's cluster, numbered from 0 in the order of their first rows.

    The elitized vectors are merged by average linkage until the nearest two clusters differ on at
    least `threshold` of the cases; on more than that if not `inclusive`.
    """
    matrix, threads = as_errors(errors), as_threads(threads)
    rows, cases = matrix.shape
    vectors = rows if rows <= limits.VERTICES else len(distinct_rows(matrix, threads))
    enforce_pairwise_limits(vectors, cases)
    cut = (as_share(threshold, "threshold") * cases).limit_denominator(2**47)
    return _core.cluster_labels(
        matrix,
        as_flag(maximize, "maximize"),
        as_slack(tolerance, matrix, threads),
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
    """The number of clusters that `cluster_labels` finds."""
    return int(cluster_labels(errors, threshold, inclusive, tolerance, maximize, threads).max()) + 1
