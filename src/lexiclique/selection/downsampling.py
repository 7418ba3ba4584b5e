"""Choosing the cases that a generation is evaluated on."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import Indices, Seed, as_count, as_flag, as_seed, as_share
from lexiclique.exceptions import InputError
from lexiclique.population import as_errors


def downsample(n_cases: int, rate: float, seed: Seed = None) -> Indices:
    """A random `rate` of the cases, rounded up, in ascending order (Hernandez et al. 2019)."""
    n_cases = as_count(n_cases, "n_cases", 1, limits.PARENTS)
    count = math.ceil(as_share(rate, "rate") * n_cases)
    return np.sort(_core.permutation(n_cases, as_seed(seed))[:count])


def informed_downsample(
    errors: ArrayLike,
    rate: float,
    seed: Seed = None,
    maximize: bool = False,
    solved: float | None = None,
) -> Indices:
    """A `rate` of the cases that differ most in who solves them (Boldi et al. 2023).

    `errors` is a sample of individuals, evaluated on every case. An individual solves a case if its
    error is `solved` or better: by default 0, or under `maximize` the sample's best score. If
    nobody reaches the default anywhere, each case's best error stands in for it.
    """
    matrix = as_errors(errors)
    count = math.ceil(as_share(rate, "rate") * matrix.shape[1])
    if solved is not None and not isinstance(solved, numbers.Real):
        raise InputError(f"solved must be a number, not {solved!r}")
    if as_flag(maximize, "maximize"):
        solves = matrix >= (np.fmax.reduce(matrix, axis=None) if solved is None else solved)
    else:
        solves = matrix <= (solved or 0)
        if solved is None and not solves.any():
            solves = matrix == np.fmin.reduce(matrix, axis=0)
    solvers = np.packbits(solves.T, axis=1, bitorder="little")
    return np.sort(_core.farthest_cases(solvers, len(matrix), count, as_seed(seed)))
