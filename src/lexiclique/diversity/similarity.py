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
    Floats,
    ShouldStop,
    as_flag,
    as_list,
    as_seconds,
    as_share,
    as_threads,
)
from lexiclique.diversity.vectors import Tolerance, as_slack, distinct_rows, enforce_pairwise_limits
from lexiclique.exceptions import InputError
from lexiclique.graphs.search import Found, Problem, Search
from lexiclique.population import Errors, as_errors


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
        k = len(members) + 1
        bound, pool_term, case_term = bound_terms(float(epsilon), k_upper, vertices, cases)
        return cls(
            epsilon=float(epsilon),
            k=k,
            k_upper=k_upper,
            exact=k == k_upper,
            clique_size=len(members),
            bound=bound,
            pool_term=pool_term,
            case_term=case_term,
            worst_case=vertices * cases,
            members=tuple(members),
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
    maximize, distinct = as_flag(maximize, "maximize"), as_flag(distinct, "distinct")
    slack = as_slack(tolerance, matrix, threads)
    problem: Problem[Any] = similarity_problem(matrix, shares, slack, maximize, threads, distinct)
    if not isinstance(epsilon, Iterable):
        problem = problem.then(lambda curve: curve[0])
    return Search[Similarity | list[Similarity]](problem, threads).run(
        seconds, progress, should_stop
    )


def similarity_problem(
    matrix: Errors,
    shares: list[Fraction],
    slack: Floats,
    maximize: bool,
    threads: int,
    distinct: bool = True,
) -> Problem[list[Similarity]]:
    rows = distinct_rows(matrix, threads) if distinct else np.arange(len(matrix))
    vertices, cases = len(rows), matrix.shape[1]
    enforce_pairwise_limits(vertices, cases)

    # Values of ε with the same cutoff have the same graph. In units of 2C, the bound is offset + k.
    offsets = {
        math.ceil(share * cases): float(2 * vertices / share / cases) for share in sorted(shares)
    }

    def build(threads: int, should_stop: ShouldStop) -> _core.Graphs:
        return _core.similarity_graphs(matrix, maximize, rows, slack, threads, should_stop)

    def describe(found: dict[int, Found]) -> list[Similarity]:
        curve = []
        for share in shares:
            members, bound = found[math.ceil(share * cases)]
            curve.append(Similarity.of(share, rows[members].tolist(), bound + 1, vertices, cases))
        return curve

    return Problem(vertices, offsets, build, describe, (matrix, slack, np.array(maximize), rows))
