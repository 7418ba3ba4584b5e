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
from lexiclique.diversity.vectors import (
    Tolerance,
    as_tolerances,
    distinct_rows,
    enforce_pairwise_limits,
)
from lexiclique.exceptions import InputError
from lexiclique.graphs.search import Found, Problem, Search
from lexiclique.population import Errors, as_errors


@dataclass(frozen=True)
class Similarity:
    """ε-Cluster Similarity at one ε, for N individuals and C cases.

    Attributes:
        epsilon: The share of the cases.
        k: The least that the true k can be: `clique_size` + 1.
        k_upper: The most that the true k can be.
        exact: Whether `k` equals `k_upper`. Only a search that was stopped leaves them apart.
        clique_size: The size of the largest group found in which all are alike.
        bound: On one selection event's mean evaluations: `pool_term` + `case_term`.
        pool_term: 4N/ε.
        case_term: 2·k_upper·C.
        worst_case: N·C.
        members: The rows of that group.
    """

    epsilon: float
    k: int
    k_upper: int
    exact: bool
    clique_size: int
    bound: float
    pool_term: float
    case_term: float
    worst_case: int
    # Threads may find different cliques of one size, so equality ignores the members.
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
    numerator, denominator = _as_ratio(epsilon)
    scaled_pool_term = 4 * vertices * denominator  # times the numerator, to keep it whole
    case_term = 2 * k * cases
    bound = (scaled_pool_term + case_term * numerator) / numerator
    return bound, scaled_pool_term / numerator, float(case_term)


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
    """Find the least k such that among any k individuals, two differ on at least ε of the cases.

    This is a search for a maximum clique, and can take long. One that is stopped gives proved
    bounds on k, with `exact=False`. Ctrl-C raises `Interrupted`, which holds the same.

    Args:
        errors: A row for each individual and a column for each case.
        epsilon: A share of the cases, above 0 and up to 1; or several, which share the work.
        distinct: Whether individuals with the same error vector count as one.
        tolerance: How far apart two errors may be and still count as alike, as for `distances`.
        time_limit: The seconds that all the searches share; None for no limit.
        threads: The cores to use; by default all.
        maximize: Whether higher values are better.
        progress: Is given the result so far, a few times a second.
        should_stop: Ends the search by returning True.

    Returns:
        A `Similarity`; for several ε, a list of them in the same order.
    """
    matrix, threads = as_errors(errors), as_threads(threads)
    shares, seconds = as_epsilons(epsilon, "epsilon"), as_seconds(time_limit)
    maximize, distinct = as_flag(maximize, "maximize"), as_flag(distinct, "distinct")
    tolerances = as_tolerances(tolerance, matrix, threads)
    problem: Problem[Any] = similarity_problem(
        matrix, shares, tolerances, maximize, threads, distinct
    )
    if not isinstance(epsilon, Iterable):
        problem = problem.then(lambda curve: curve[0])
    search: Search[Similarity | list[Similarity]] = Search(problem, threads)
    return search.run(seconds, progress, should_stop)


def similarity_problem(
    matrix: Errors,
    shares: list[Fraction],
    tolerances: Floats,
    maximize: bool,
    threads: int,
    distinct: bool = True,
) -> Problem[list[Similarity]]:
    """A graph for each ε, which joins individuals that differ on less than ε of the cases."""
    rows = distinct_rows(matrix, threads) if distinct else np.arange(len(matrix))
    vertices, cases = len(rows), matrix.shape[1]
    enforce_pairwise_limits(vertices, cases)

    # Values of ε with the same cutoff have the same graph. In units of 2C, the bound is offset + k.
    offsets = {
        math.ceil(share * cases): float(2 * vertices / share / cases) for share in sorted(shares)
    }

    def build(threads: int, should_stop: ShouldStop) -> _core.Graphs:
        return _core.similarity_graphs(matrix, maximize, rows, tolerances, threads, should_stop)

    def describe(found: dict[int, Found]) -> list[Similarity]:
        curve = []
        for share in shares:
            members, bound = found[math.ceil(share * cases)]
            curve.append(Similarity.of(share, rows[members].tolist(), bound + 1, vertices, cases))
        return curve

    inputs = (matrix, tolerances, np.array(maximize), rows)
    return Problem(vertices, offsets, build, describe, inputs)
