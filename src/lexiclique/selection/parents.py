"""Drawing parents from a matrix of errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique._core.calls import Draw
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
    """Select parents by lexicase or one of its kin.

    Args:
        errors: A row for each individual and a column for each case. NaN is always worst.
        n: How many parents; by default one for each row.
        method: One of these, each with its own options:
            lexicase: weights
            epsilon, epsilon-static, epsilon-dynamic: epsilon (default: MAD), weights
            batch: batch_size (required), threshold, weights
            cohort: cohorts (required), weights
            plexicase: alpha (1)
            dalex: pressure (20), relaxed (False)
            tournament: tournament_size (7)
        seed: A whole number or a NumPy Generator. It gives the same parents on any machine.
        maximize: Whether higher values are better.
        threads: The cores to use; by default all.
        **options: The method's. Every method also takes `cases`, the columns to use, and `elites`,
            how many of the parents are the individuals with the least total error.
            weights: One for each case: how early it tends to be drawn.
            epsilon: How far behind the best an error may be; one number, or one for each case.
            batch_size: The cases in one step, which keeps the best mean on them.
            threshold: Keep all whose mean error is this or better, if any is.
            cohorts: The parts that the rows and the cases are split into.
            alpha: The power to which the approximate probabilities are raised.
            pressure: The spread of the cases' random weights. More is closer to lexicase.
            relaxed: Weigh each case's z-scores, which suits regression.
            tournament_size: The entrants, drawn with replacement.

    Returns:
        The parents' rows, in random order.
    """
    return Selection(errors, n, method, seed, maximize, options).draw(as_threads(threads))


@dataclass(frozen=True)
class Events:
    """What each selection event chose and spent."""

    parents: Indices
    cases_used: Indices
    evaluations: Indices  # the pool's size, summed over the cases used
    # The last case that narrowed the pool, or of a batch its first; −1 if none did.
    deciding_case: Indices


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

    It takes the arguments of `select`. Its parents follow the same distribution, but are other
    draws.

    Args:
        distinct: Count each error vector once. Otherwise clones keep an event going until the cases
            run out.

    Returns:
        `Events`: for each event, its `parents`, `cases_used`, `evaluations` and `deciding_case`.
    """
    selection = Selection(errors, n, method, seed, maximize, options)
    plan = selection.plan
    if METHODS[method].filter is None:
        filters = ", ".join(name for name in METHODS if METHODS[name].filter is not None)
        raise InputError(f"method must be one of {filters} to have events, not {method!r}")
    if plan.elites:
        raise InputError("elites does not apply to selection_events: they take no event")
    matrix = plan.restrict(selection.matrix)
    call = Draw(matrix, selection.maximize, selection.n, selection.seed, as_threads(threads))
    events = _core.lexicase_events(call, plan.for_core(), as_flag(distinct, "distinct"))
    if plan.cases is not None:
        places = events["deciding_case"]
        events["deciding_case"] = np.where(places < 0, -1, plan.cases[places])
    return Events(**events)


class Selection:
    """A request for parents. Making one checks it; the service does so before it queues a job."""

    __slots__ = ("_repeated", "_restricted", "matrix", "maximize", "n", "plan", "seed")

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
        self._restricted: Errors | None = None
        self._repeated: _core.RepeatedLexicase | None = None

    def draw_again(self, n: Any, seed: int, threads: int) -> Indices:
        """What a new selection from the same matrix would draw, with the preparation done once."""
        self.n, self.seed = as_count(n, "n", 0, limits.PARENTS), seed
        if self.plan.elites > self.n:
            raise InputError(f"elites is {self.plan.elites}, but there are only {self.n} parents")
        if self._restricted is None:
            self._restricted = self.plan.restrict(self.matrix)
            self._repeated = _core.RepeatedLexicase(self.plan.for_core())
        return self.draw(threads)

    def draw(self, threads: int, should_stop: ShouldStop = None) -> Indices:
        plan = self.plan
        matrix = plan.restrict(self.matrix) if self._restricted is None else self._restricted
        n = self.n - plan.elites
        call = Draw(matrix, self.maximize, n, self.seed, threads, should_stop)
        method = METHODS[plan.method]
        if method.filter is not None and self._repeated:
            parents = self._repeated.draw(call)
        elif method.filter is not None:
            parents = _core.lexicase(call, plan.for_core())
        elif plan.method == "cohort":
            parents = self._draw_by_cohort(matrix, n, threads, should_stop)
        else:
            select_in_core = getattr(_core, plan.method)
            parents = select_in_core(call, *map(plan.option, method.options))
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
        cohorts = plan.option("cohorts")
        row_parts = np.array_split(self._shuffled(individuals, _COHORT_ROWS), cohorts)
        case_parts = np.array_split(self._shuffled(cases, _COHORT_CASES), cohorts)
        parents, rows_done = [], 0
        for number, (rows, own_cases) in enumerate(zip(row_parts, case_parts, strict=True)):
            share = (rows_done + len(rows)) * n // individuals - rows_done * n // individuals
            rows_done += len(rows)
            part = as_errors(matrix[rows].take(own_cases, axis=1))
            weights = None if plan.weights is None else plan.weights[own_cases]
            seed = _core.derive_seed(self.seed, _FIRST_COHORT + number)
            call = Draw(part, self.maximize, share, seed, threads, should_stop)
            narrowing = Plan("lexicase", weights=weights).for_core()
            parents.append(rows[_core.lexicase(call, narrowing)])
        return np.concatenate(parents)
