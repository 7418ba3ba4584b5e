"""Choosing the cases that a generation is evaluated on."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiclique import _core, limits
from lexiclique.arguments import Floats, Indices, Seed, as_count, as_flag, as_seed, as_share
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, as_errors, cases_with_fractions


def downsample(n_cases: int, rate: float, seed: Seed = None) -> Indices:
    """Draw a random share of the cases (Hernandez et al. 2019).

    Args:
        n_cases: How many there are.
        rate: The share to draw, above 0 and up to 1. The count is rounded up.
        seed: The same seed gives the same cases.

    Returns:
        Their numbers, in ascending order. Evaluate only those, or pass them to `select` as `cases`.
    """
    n_cases = as_count(n_cases, "n_cases", 1, limits.PARENTS)
    count = math.ceil(as_share(rate, "rate") * n_cases)
    return np.sort(_core.permutation(n_cases, as_seed(seed))[:count])


def informed_downsample(
    errors: ArrayLike,
    rate: float,
    seed: Seed = None,
    maximize: bool = False,
    solved: ArrayLike | None = None,
) -> Indices:
    """Pick the share of the cases that differ most in who solves them (Boldi et al. 2023).

    Args:
        errors: A few individuals, evaluated on every case.
        rate: The share to pick, as for `downsample`.
        seed: Breaks ties.
        maximize: Whether higher values are better.
        solved: The error that solves a case, or one for each case. By default:
            A case that holds fractions is solved within its MAD of its best error.
            The other cases are solved by 0 or less; under `maximize`, by the top score among them.
            If no error solves any of those, each is solved by its own best error.

    Returns:
        The cases' numbers, in ascending order.
    """
    matrix, maximize = as_errors(errors), as_flag(maximize, "maximize")
    count = math.ceil(as_share(rate, "rate") * matrix.shape[1])
    if solved is None:
        solves = _solves_by_default(matrix, maximize)
    else:
        goals = _as_goals(solved, matrix.shape[1])
        solves = matrix >= goals if maximize else matrix <= goals
    solvers = np.packbits(solves.T, axis=1, bitorder="little")
    return np.sort(_core.farthest_cases(solvers, len(matrix), count, as_seed(seed)))


def _as_goals(solved: Any, cases: int) -> NDArray[Any]:
    goals = np.asarray(solved)
    if goals.dtype.kind not in "biuf" or goals.shape not in ((), (cases,)) or np.isnan(goals).any():
        raise InputError(
            f"solved must be a number, or one for each of {cases} cases, not {solved!r:.60}"
        )
    return goals


def _solves_by_default(matrix: Errors, maximize: bool) -> NDArray[np.bool_]:
    solves = np.zeros(matrix.shape, bool)
    is_continuous = cases_with_fractions(matrix)
    if not is_continuous.all():
        solves[:, ~is_continuous] = _solves_discrete(matrix[:, ~is_continuous], maximize)
    if is_continuous.any():
        solves[:, is_continuous] = _solves_continuous(matrix[:, is_continuous], maximize)
    return solves


def _solves_discrete(matrix: Errors, maximize: bool) -> NDArray[np.bool_]:
    solves: NDArray[np.bool_] = (
        matrix >= np.fmax.reduce(matrix, axis=None) if maximize else matrix <= 0
    )
    if not solves.any():
        solves = matrix == np.fmin.reduce(matrix)
    return solves


def _solves_continuous(matrix: Errors, maximize: bool) -> NDArray[np.bool_]:
    costs = np.ascontiguousarray(matrix, np.float64) * (-1 if maximize else 1)
    goals: Floats = np.fmin.reduce(costs) + _core.median_deviations(costs, 1)
    return costs <= goals
