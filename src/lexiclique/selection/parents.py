"""Drawing parents from a matrix of errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import Indices, Seed, ShouldStop, as_count, as_flag, as_seed, as_threads
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, as_errors
from lexiclique.selection.methods import METHODS
from lexiclique.selection.plan import Plan, make_plan

# What a call's seed is used for, besides its events.
_ELITES, _MIXING, _COHORT_ROWS, _COHORT_CASES, _FIRST_COHORT = range(5)


def select(
    errors: ArrayLike,
    n: int | None = None,
    method: str = "lexicase",
    seed: Seed = None,
    maximize: bool = False,
    threads: int | None = None,
    **options: Any,
) -> Indices:
    """Select `n` parents (by default one for each row), and return their rows, in random order.

    `errors` has a row for each individual and a column for each case. Lower is better unless
    `maximize`, and NaN is always worst. The same seed gives the same parents on any machine.

    Methods, with their options:
        lexicase: weights
        epsilon, epsilon-static, epsilon-dynamic: epsilon (default: MAD), weights
        batch: batch_size (required), weights
        cohort: cohorts (required), weights
        plexicase: alpha (1)
        dalex: pressure (20), relaxed (False)
        tournament: tournament_size (7)

    Every method takes `cases`, the columns to use, and `elites`, how many of the parents are the
    individuals with the least total error.
    """
    return Selection(errors, n, method, seed, maximize, options).draw(as_threads(threads))


@dataclass(frozen=True)
class Events:
    """What each selection event chose and spent."""

    parents: Indices
    cases_used: Indices
    evaluations: Indices  # the pool's size, summed over the cases used


def selection_events(
    errors: ArrayLike,
    n: int | None = None,
    method: str = "lexicase",
    seed: Seed = None,
    maximize: bool = False,
    threads: int | None = None,
    *,
    distinct: bool = False,
    **options: Any,
) -> Events:
    """Run `n` events of lexicase, an ε form or batch, and count what the textbook algorithm spends.

    Clones keep an event going until the cases run out; with `distinct` each vector counts once.
    The parents follow the distribution of `select`, but are not its draws.
    """
    selection = Selection(errors, n, method, seed, maximize, options)
    plan = selection.plan
    if METHODS[method].filter is None:
        filters = ", ".join(name for name in METHODS if METHODS[name].filter is not None)
        raise InputError(f"method must be one of {filters} to have events, not {method!r}")
    if plan.elites:
        raise InputError("elites does not apply to selection_events: they take no event")
    matrix = plan.restrict(selection.matrix)
    call = (matrix, selection.maximize, selection.n, selection.seed, as_threads(threads), None)
    return Events(*_core.lexicase_events(call, plan.for_core(), as_flag(distinct, "distinct")))


class Selection:
    """A request for parents. Making one checks it; the service does so before it queues a job."""

    __slots__ = ("matrix", "maximize", "n", "plan", "seed")

    def __init__(
        self,
        errors: ArrayLike,
        n: Any,
        method: Any,
        seed: Any,
        maximize: Any,
        options: dict[str, Any],
    ) -> None:
        self.matrix = as_errors(errors)
        self.n = len(self.matrix) if n is None else as_count(n, "n", 0, limits.PARENTS)
        self.plan = make_plan(self.matrix.shape, self.n, method, options)
        self.maximize = as_flag(maximize, "maximize")
        self.seed = as_seed(seed)

    def draw(self, threads: int, should_stop: ShouldStop = None) -> Indices:
        plan = self.plan
        matrix = plan.restrict(self.matrix)
        n = self.n - plan.elites
        call = (matrix, self.maximize, n, self.seed, threads, should_stop)
        method = METHODS[plan.method]
        if method.filter is not None:
            parents = _core.lexicase(call, plan.for_core())
        elif plan.method == "cohort":
            parents = self._draw_by_cohort(matrix, n, threads, should_stop)
        else:
            parents = getattr(_core, plan.method)(call, *map(plan.option, method.options))
        if plan.elites:
            parents = np.concatenate([parents, self._elites(matrix, threads)])
        if plan.elites or plan.method == "cohort":
            parents = parents[self._shuffled(len(parents), _MIXING)]
        return parents

    def _shuffled(self, count: int, purpose: int) -> Indices:
        return _core.permutation(count, _core.derive_seed(self.seed, purpose))

    def _elites(self, matrix: Errors, threads: int) -> Indices:
        rows = self._shuffled(len(matrix), _ELITES)  # so that ties fall at random
        ranks = _core.rank_totals(matrix, self.maximize, threads)[rows]
        return rows[np.argsort(ranks, kind="stable")[: self.plan.elites]]

    def _draw_by_cohort(
        self, matrix: Errors, n: int, threads: int, should_stop: ShouldStop
    ) -> Indices:
        individuals, cases = matrix.shape
        plan = self.plan
        row_parts = np.array_split(
            self._shuffled(individuals, _COHORT_ROWS), plan.option("cohorts")
        )
        case_parts = np.array_split(self._shuffled(cases, _COHORT_CASES), plan.option("cohorts"))
        parents, rows_done = [], 0
        for number, (rows, own_cases) in enumerate(zip(row_parts, case_parts, strict=True)):
            share = (rows_done + len(rows)) * n // individuals - rows_done * n // individuals
            rows_done += len(rows)
            part = as_errors(matrix[rows].take(own_cases, axis=1))
            weights = None if plan.weights is None else plan.weights[own_cases]
            seed = _core.derive_seed(self.seed, _FIRST_COHORT + number)
            call = (part, self.maximize, share, seed, threads, should_stop)
            parents.append(rows[_core.lexicase(call, Plan("lexicase", weights=weights).for_core())])
        return np.concatenate(parents)
