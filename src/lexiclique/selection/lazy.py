"""Lexicase that evaluates an individual on a case only when selection needs that error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import Indices, Seed, as_count, as_flag, as_seed
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, as_errors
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
    """Select as `select` does, calling `evaluate(rows, case)` for errors as they are needed.

    No error is asked for twice. The methods are `lexicase`, `epsilon` with a given `epsilon`, and
    `epsilon-dynamic`; they take `cases` and `weights` too. Each event's first case is evaluated on
    everyone, so much is saved only while the parents are few beside the cases.
    """
    if not callable(evaluate):
        raise InputError(f"evaluate must be a function of rows and a case, not {evaluate!r:.60}")
    shape = as_count(n_individuals, "n_individuals", 1), as_count(n_cases, "n_cases", 1)
    limits.enforce(shape[0] * shape[1], limits.CELLS, "n_individuals × n_cases")
    n = shape[0] if n is None else as_count(n, "n", 0, limits.PARENTS)
    plan = make_plan(shape, n, method, options)
    needed = METHODS[method].lazy_given
    if needed is None or any(options.get(name) is None for name in needed):
        raise InputError(
            f"method {method!r} needs the whole population's errors; the lazy methods are "
            "lexicase, epsilon-dynamic, and epsilon with a given epsilon"
        )
    if plan.elites:
        raise InputError("elites needs every total error, so it cannot be lazy")
    cases = range(n_cases) if plan.cases is None else plan.cases.tolist()

    def ask(rows: Indices, place: int) -> Errors:
        count, case = len(rows), cases[place]
        answer: Any = evaluate(rows, case)
        if np.shape(answer) != (count,):
            raise InputError(
                f"evaluate must return one error for each of {count} rows, "
                f"but gave shape {np.shape(answer)} on case {case}"
            )
        return as_errors(
            np.ma.asarray(answer)[:, None]
            if np.ma.isMaskedArray(answer)
            else [[each] for each in answer],
            f"evaluate's errors on case {case}",
        )

    maximize = as_flag(maximize, "maximize")
    return LazySelection(
        *_core.lazy_lexicase(ask, shape[0], len(cases), maximize, plan.for_core(), n, as_seed(seed))
    )
