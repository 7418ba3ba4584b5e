"""Lexicase that evaluates an individual on a case only when selection needs that error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiclique import _core, limits
from lexiclique.arguments import (
    Floats,
    Indices,
    Seed,
    ShouldStop,
    as_count,
    as_flag,
    as_seed,
    as_threads,
)
from lexiclique.exceptions import InputError
from lexiclique.population import EXACT_IN_FLOAT, exact_numbers, rounded
from lexiclique.selection.methods import METHODS
from lexiclique.selection.plan import make_plan


@dataclass(frozen=True)
class LazySelection:
    parents: Indices
    evaluations: int  # how many errors were asked for


def select_lazy(
    evaluate: Callable[[Indices, int], ArrayLike],
    n_individuals: int,
    n_cases: int,
    n: int | None = None,
    method: str = "lexicase",
    seed: Seed = None,
    maximize: bool = False,
    **options: Any,
) -> LazySelection:
    """Select parents, and evaluate only the errors that this needs, none of them twice.

    Each event's first case is evaluated on everyone, so much is saved only while the parents are
    few beside the cases. For an evaluator that works in parallel, see `LazySelector`.

    Args:
        evaluate: `evaluate(rows, case)` returns those individuals' errors on that case.
        n_individuals: The size of the population.
        n_cases: How many cases there are.
        n: How many parents; by default one for each individual.
        method: "lexicase", "epsilon-dynamic", or "epsilon" with a given `epsilon`.
        seed: A whole number or a NumPy Generator.
        maximize: Whether higher values are better.
        **options: `epsilon`, `cases` and `weights`, as for `select`.

    Returns:
        The `parents`, and the number of `evaluations`.
    """
    if not callable(evaluate):
        raise InputError(f"evaluate must be a function of rows and a case, not {evaluate!r:.60}")
    request = LazyRequest(n_individuals, n_cases, n, method, seed, maximize, options)
    cases = request.cases.tolist()

    def ask(rows: Indices, place: int) -> Floats:
        name = f"evaluate, on case {cases[place]},"
        return request.costs_of(as_told(evaluate(rows, cases[place]), len(rows), name))

    parents, evaluations = _core.lazy_lexicase(
        ask, request.individuals, len(cases), request.plan.for_core(), request.n, request.seed
    )
    return LazySelection(parents, evaluations)


class LazySelector:
    """Lazy selection in a few large rounds, for an evaluator that works in parallel.

        lazy = LazySelector(n_individuals, n_cases, n=100)
        while not lazy.done:
            rows, cases = lazy.ask()
            lazy.tell([error_of(row, case) for row, case in zip(rows, cases)])
        lazy.parents

    It takes the arguments of `select_lazy`, and gives the same parents for a seed.

    Args:
        known: Errors that need no evaluation, as an array that is masked where they are unknown.
        threads: The cores to use; by default all.

    Attributes:
        evaluations: How many errors it has been told.
        rounds: How many times `tell` has been called.
    """

    def __init__(
        self,
        n_individuals: int,
        n_cases: int,
        n: int | None = None,
        method: str = "lexicase",
        seed: Seed = None,
        known: ArrayLike | None = None,
        *,
        maximize: bool = False,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self._request = LazyRequest(n_individuals, n_cases, n, method, seed, maximize, options)
        self._threads = as_threads(threads)
        self.evaluations = 0
        self.rounds = 0
        self._told: list[Cells] = []
        self._rounds: Rounds | None = None
        self._step = self._advance(_as_known(known, self._request))

    @property
    def done(self) -> bool:
        """Whether all the parents are drawn."""
        return self._step.parents is not None

    @property
    def parents(self) -> Indices:
        """The parents' rows. Raises `InputError` until it is done."""
        if self._step.parents is None:
            raise InputError("there are no parents until it is done; go on with ask and tell")
        return self._step.parents

    @property
    def errors(self) -> "np.ma.MaskedArray[Any, Any]":
        """The errors known so far, masked elsewhere. Pass it to a later selector as `known`."""
        is_wide = any(cells.errors.dtype == object for cells in self._told)
        shape = (self._request.individuals, self._request.all_cases)
        errors = np.ma.array(np.zeros(shape, object if is_wide else np.float64), mask=True)
        for cells in self._told:
            errors[cells.rows, cells.cases] = cells.errors
        return errors

    def ask(self) -> tuple[Indices, Indices]:
        """The rows and the cases to evaluate: two arrays of one length, sorted by case."""
        return self._step.rows.copy(), self._step.cases.copy()

    def tell(self, errors: ArrayLike) -> None:
        """Give one error for each pair that `ask` gave, in that order.

        None, NaN or a masked value stands for a failed evaluation.
        """
        rows, cases = self._step.rows, self._step.cases
        if self.done:
            raise InputError("it is done, and needs no more errors")
        told = Cells(rows, cases, as_told(errors, len(rows), "tell"))
        self._step = self._advance(told, self.rounds + 1)
        self.evaluations += len(rows)
        self.rounds += 1

    def _advance(self, told: "Cells", number: int = 0) -> "Step":
        self._rounds = self._rounds or Rounds(self._request)
        step = self._rounds.advance(told, number, self._threads)
        self._told.append(told)
        return step


@dataclass(frozen=True)
class Cells:
    """Some errors, each with its row and its case."""

    rows: Indices
    cases: Indices
    errors: NDArray[Any]  # float64; or Python's numbers, if floats would round some


@dataclass(frozen=True)
class Step:
    """What to evaluate next; or the parents."""

    rows: Indices
    cases: Indices
    parents: Indices | None


class LazyRequest:
    """The checked arguments of a lazy selection."""

    def __init__(
        self,
        n_individuals: Any,
        n_cases: Any,
        n: Any,
        method: Any,
        seed: Any,
        maximize: Any,
        options: dict[str, Any],
    ) -> None:
        self.individuals = as_count(n_individuals, "n_individuals", 1)
        self.all_cases = as_count(n_cases, "n_cases", 1)
        limits.enforce(self.individuals * self.all_cases, limits.CELLS, "n_individuals × n_cases")
        self.n = self.individuals if n is None else as_count(n, "n", 0, limits.PARENTS)
        self.plan = make_plan((self.individuals, self.all_cases), self.n, method, options)
        needed = METHODS[method].lazy_given
        if needed is None or any(options.get(name) is None for name in needed):
            raise InputError(
                f"method {method!r} needs the whole population's errors; the lazy methods are "
                "lexicase, epsilon-dynamic, and epsilon with a given epsilon"
            )
        if self.plan.elites:
            raise InputError("elites needs every total error, so it cannot be lazy")
        self.cases = np.arange(self.all_cases) if self.plan.cases is None else self.plan.cases
        self.maximize = as_flag(maximize, "maximize")
        self.seed = as_seed(seed)
        self.options = options

    def costs_of(self, errors: NDArray[Any]) -> Floats:
        """The errors as the core takes them, with lower always better.

        The first row holds the nearest floats, and the second what that rounding left over.
        """
        parts = np.zeros((2, len(errors)))
        if errors.dtype == object:
            parts[0] = [rounded(error) for error in errors]
            for place in np.flatnonzero(np.isfinite(parts[0])):
                parts[1, place] = Fraction(errors[place]) - Fraction(parts[0, place])
        else:
            parts[0] = errors
        return -parts if self.maximize else parts


class Rounds:
    """The core's rounds, in the user's numbering of the cases."""

    def __init__(self, request: LazyRequest) -> None:
        limits.enforce(request.n * request.individuals, limits.CELLS, "n × n_individuals")
        self._request = request
        self._places = np.full(request.all_cases, -1)
        self._places[request.cases] = np.arange(len(request.cases))
        shape = (request.individuals, len(request.cases))
        self._core = _core.LazyRounds(*shape, request.plan.for_core(), request.n, request.seed)

    def advance(
        self, told: Cells, number: int, threads: int, should_stop: ShouldStop = None
    ) -> Step:
        places = self._places[told.cases]
        used = places >= 0
        self._core.learn(told.rows[used], places[used], self._request.costs_of(told.errors[used]))
        rows, places = self._core.advance(number, threads, should_stop)
        parents = None if len(rows) else self._core.parents()
        return Step(rows, self._request.cases[places], parents)


def as_told(errors: Any, count: int, name: str) -> NDArray[Any]:
    """Check errors, and convert them for `Cells`. None or a masked value becomes NaN."""
    values = errors if isinstance(errors, np.ndarray) else np.array(errors, object)
    if values.shape != (count,):
        raise InputError(
            f"{name} must give one error for each of {count} rows, but gave shape {values.shape}"
        )
    is_wide = (
        values.dtype.kind in "iu"
        and count
        and not -EXACT_IN_FLOAT < values.min() <= values.max() < EXACT_IN_FLOAT
    )
    if values.dtype.kind in "biuf" and not is_wide:
        return np.ma.filled(values.astype(np.float64), np.nan)
    numbers = exact_numbers(np.ma.filled(values.astype(object), np.nan)[:, None], name)
    floats = [rounded(number) for number in numbers]
    is_exact = all(
        near == number or math.isnan(near) for near, number in zip(floats, numbers, strict=True)
    )
    return np.array(floats) if is_exact else np.array(numbers, object)


def _as_known(known: Any, request: LazyRequest) -> Cells:
    if known is None:
        return Cells(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    shape, errors = (request.individuals, request.all_cases), np.ma.asarray(known)
    if errors.shape != shape:
        raise InputError(f"known must have the shape {shape}, not {errors.shape}")
    rows, cases = np.nonzero(~np.ma.getmaskarray(errors))
    return Cells(rows, cases, as_told(errors.data[rows, cases], len(rows), "known"))
