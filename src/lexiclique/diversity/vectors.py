"""Comparing error vectors: which are distinct, how far apart they are, and where they are elite."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiclique import _core, limits
from lexiclique.arguments import Floats, Indices, as_flag, as_per_case, as_threads
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, as_errors, cases_with_fractions

# A number, one number for each case, "mad", or "auto".
Tolerance: TypeAlias = "ArrayLike | str"


def resolve_auto(matrix: Errors) -> str | int | tuple[float, ...]:
    """What "auto" stands for: the MAD of each case that holds a fraction, and 0 for the others.

    It is given as 0 or "mad" where one of those says the same.
    """
    is_continuous = cases_with_fractions(matrix)
    if not is_continuous.any():
        return 0
    if is_continuous.all():
        return "mad"
    deviations = _core.median_deviations(matrix, 1)
    if not deviations[~is_continuous].any():
        return "mad"
    return tuple(np.nan_to_num(np.where(is_continuous, deviations, 0)).tolist())


def as_rule(tolerance: str) -> str:
    if tolerance not in ("mad", "auto"):
        raise InputError(
            f"tolerance must be a number, one per case, 'mad' or 'auto', not {tolerance!r}"
        )
    return tolerance


def as_tolerances(tolerance: Any, matrix: Errors, threads: int) -> Floats:
    """The tolerance, as one number for each case."""
    if isinstance(tolerance, str) and as_rule(tolerance) == "auto":
        tolerance = resolve_auto(matrix)
    if isinstance(tolerance, str):
        return _core.median_deviations(matrix, threads)
    return as_per_case(tolerance, "tolerance", matrix.shape[1])


def distinct_rows(matrix: Errors, threads: int) -> Indices:
    """The first row with each error vector."""
    return np.flatnonzero(_core.representatives(matrix, threads) == np.arange(len(matrix)))


def enforce_pairwise_limits(vectors: int, cases: int) -> None:
    limits.enforce(vectors, limits.VERTICES, "errors (vectors to compare)")
    limits.enforce(cases, limits.ANALYSIS_CASES, "errors (cases)")


def distances(
    errors: ArrayLike, tolerance: Tolerance = 0, maximize: bool = False, threads: int | None = None
) -> NDArray[np.int32]:
    """Count the cases on which each two individuals differ.

    Args:
        errors: A row for each individual and a column for each case.
        tolerance: How far apart two errors may be and still count as alike: a number, one for each
            case, or "mad", each case's median absolute deviation. "auto" takes that for each case
            that holds a fraction, and 0 for the others.
        maximize: Whether higher values are better.
        threads: The cores to use; by default all.

    Returns:
        A symmetric matrix, with a row and a column for each individual.
    """
    matrix, threads = as_errors(errors), as_threads(threads)
    enforce_pairwise_limits(*matrix.shape)
    tolerances = as_tolerances(tolerance, matrix, threads)
    rows = np.arange(len(matrix))
    return _core.distances(matrix, as_flag(maximize, "maximize"), rows, tolerances, threads)


def elitize(
    errors: ArrayLike, tolerance: Tolerance = 0, maximize: bool = False
) -> NDArray[np.uint8]:
    """Mark the cases on which each individual has the population's best error.

    Args:
        errors: A row for each individual and a column for each case.
        tolerance: How far from the best an error may be and still be elite: a number, one for each
            case, or "mad", each case's median absolute deviation. "auto" takes that for each case
            that holds a fraction, and 0 for the others.
        maximize: Whether higher values are better.

    Returns:
        A matrix of the shape of `errors`, with 0 where an individual is elite and 1 elsewhere.
    """
    matrix, threads = as_errors(errors), as_threads(None)
    tolerances = as_tolerances(tolerance, matrix, threads)
    elite = _core.elite_cases(matrix, as_flag(maximize, "maximize"), tolerances, threads)
    return np.unpackbits((~elite).view(np.uint8), axis=1, count=matrix.shape[1], bitorder="little")
