"""ε-Cluster Similarity and its running-time bound (Helmuth, Lengler & La Cava 2022)."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import (
    Indices,
    ShouldStop,
    as_flag,
    as_list,
    as_seconds,
    as_share,
    as_threads,
)
from lexiclique.diversity.vectors import Tolerance, as_slack, distinct_rows, enforce_pairwise_limits
from lexiclique.exceptions import InputError
from lexiclique.graphs.clique import conclude
from lexiclique.population import as_errors


@dataclass(frozen=True)
class Similarity:
    """ε-Cluster Similarity at one ε. The true k lies from `k` to `k_upper`."""

    epsilon: float
    k: int
    k_upper: int
    exact: bool
    clique_size: int
    bound: float  # on one event's mean evaluations: pool_term + case_term
    pool_term: float  # 4N/ε
    case_term: float  # 2·k_upper·C
    worst_case: int  # N·C
    # The rows of one clique. Threads may find different ones, so equality ignores them.
    members: tuple[int, ...] = field(compare=False, repr=False)

    @classmethod
    def of(
        cls,
        epsilon: float | Fraction,
        members: Sequence[int],
        k_upper: int,
        vertices: int,
        cases: int,
    ) -> "Similarity":
        k, terms = len(members) + 1, bound_terms(float(epsilon), k_upper, vertices, cases)
        return cls(
            float(epsilon),
            k,
            k_upper,
            k == k_upper,
            k - 1,
            *terms,
            vertices * cases,
            tuple(members),
        )


def bound_terms(epsilon: float, k: int, vertices: int, cases: int) -> tuple[float, float, float]:
    """The bound, 4N/ε and 2kC, each rounded once, so that equal bounds tie."""
    top, bottom = _as_ratio(epsilon)
    pool_term, case_term = 4 * vertices * bottom, 2 * k * cases
    return (pool_term + case_term * top) / top, pool_term / top, float(case_term)


@lru_cache
def _as_ratio(epsilon: float) -> tuple[int, int]:
    return as_share(epsilon, "epsilon").as_integer_ratio()


def as_epsilons(epsilons: Any, name: str) -> list[Fraction]:
    shares = [as_share(epsilon, name) for epsilon in as_list(epsilons)]
    if not shares:
        raise InputError(f"{name} is empty")
    limits.enforce(len(shares), limits.EPSILONS, f"{name} (how many)")
    return shares


@overload
def cluster_similarity(errors: ArrayLike, epsilon: float, *a: Any, **k: Any) -> Similarity: ...
@overload
def cluster_similarity(
    errors: ArrayLike, epsilon: Iterable[float], *a: Any, **k: Any
) -> list[Similarity]: ...
def cluster_similarity(
    errors: ArrayLike,
    epsilon: float | Iterable[float],
    distinct: bool = True,
    tolerance: Tolerance = 0,
    time_limit: float | None = None,
    threads: int | None = None,
    *,
    maximize: bool = False,
    progress: Callable[[Any], object] | None = None,
    should_stop: ShouldStop = None,
) -> Similarity | list[Similarity]:
    """The least k such that among any k individuals, two differ on at least ε of the cases.

    A sequence of ε gives a list, and shares the work and the `time_limit`. A search that is stopped
    gives `exact=False` and proved bounds; see `max_clique` for the ways to follow and stop it.
    """
    matrix, threads = as_errors(errors), as_threads(threads)
    shares, seconds = as_epsilons(epsilon, "epsilon"), as_seconds(time_limit)
    maximize = as_flag(maximize, "maximize")
    rows = (
        distinct_rows(matrix, threads) if as_flag(distinct, "distinct") else np.arange(len(matrix))
    )
    vertices, cases = len(rows), matrix.shape[1]
    enforce_pairwise_limits(vertices, cases)
    slack = as_slack(tolerance, matrix, threads)

    # Values of ε with the same cutoff have the same graph. In units of 2C, the bound is offset + k.
    offsets = {
        math.ceil(share * cases): float(2 * vertices / share / cases) for share in sorted(shares)
    }

    def describe(cliques: list[tuple[Indices, int]]) -> Similarity | list[Similarity]:
        by_cutoff = dict(zip(offsets, cliques, strict=True))
        curve = []
        for share in shares:
            members, bound = by_cutoff[math.ceil(share * cases)]
            curve.append(Similarity.of(share, rows[members].tolist(), bound + 1, vertices, cases))
        return curve if isinstance(epsilon, Iterable) else curve[0]

    listener = None if progress is None else lambda cliques: progress(describe(cliques))
    control = (seconds, threads, should_stop, listener)
    cliques, failure = _core.similarity_cliques(
        matrix, maximize, rows, slack, list(offsets), list(offsets.values()), control
    )
    return conclude(describe(cliques), failure)
