"""Each individual's chance of being selected: exact, or estimated."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core, limits
from lexiclique.arguments import Floats, Seed, as_count, as_flag, as_seconds
from lexiclique.exceptions import InputError, TimeLimitError
from lexiclique.population import as_errors
from lexiclique.selection.methods import METHODS
from lexiclique.selection.parents import select
from lexiclique.selection.plan import make_plan

_EXACT_METHODS = [name for name, method in METHODS.items() if method.has_probabilities]


def selection_probabilities(
    errors: ArrayLike,
    method: str = "lexicase",
    *,
    maximize: bool = False,
    time_limit: float | None = 30,
    **options: Any,
) -> Floats:
    """Compute each individual's exact chance of being selected in one event.

    The problem is NP-hard, so this can fail; `estimate_probabilities` always answers.

    Args:
        errors: A row for each individual and a column for each case.
        method: "lexicase", "epsilon", "epsilon-static" or "epsilon-dynamic".
        maximize: Whether higher values are better.
        time_limit: In seconds; None for no limit.
        **options: `epsilon`, `cases` and `weights`, as for `select`.

    Returns:
        A probability for each row. They add up to 1.

    Raises:
        TimeLimitError: If it needs more than `time_limit`, or too much memory.
    """
    matrix = as_errors(errors)
    if method not in _EXACT_METHODS:
        raise InputError(
            f"method must be one of {', '.join(_EXACT_METHODS)} for exact probabilities, "
            f"not {method!r}; estimate_probabilities takes any method"
        )
    _refuse_elites(options)
    plan = make_plan(matrix.shape, 1, method, options)
    seconds, maximize = as_seconds(time_limit), as_flag(maximize, "maximize")
    try:
        return _core.probabilities(
            plan.restrict(matrix), maximize, plan.for_core(), seconds, limits.PROBABILITY_BYTES
        )
    except InterruptedError:
        raise TimeLimitError(
            f"exact probabilities need more than the time limit (time_limit={time_limit}) or "
            f"{limits.PROBABILITY_BYTES / 1e9:g} GB of memory; "
            "estimate_probabilities gives an estimate"
        ) from None


@dataclass(frozen=True)
class Estimate:
    """For each row, its estimated chance of being selected, and that figure's standard error."""

    probabilities: Floats
    standard_errors: Floats


def estimate_probabilities(
    errors: ArrayLike,
    method: str = "lexicase",
    *,
    draws: int = 1_000_000,
    seed: Seed = None,
    **options: Any,
) -> Estimate:
    """Estimate each individual's chance of being selected in one event, by drawing many.

    Args:
        errors: A row for each individual and a column for each case.
        method: Any method of `select` but "cohort".
        draws: How many events. Four times as many halve the standard errors.
        seed: The same seed gives the same estimate.
        **options: The other arguments of `select`, except `n` and `elites`.

    Returns:
        An `Estimate`, with `probabilities` and `standard_errors` for each row.
    """
    matrix = as_errors(errors)
    if method == "cohort":
        raise InputError("method 'cohort' splits once per call, so its events are not independent")
    _refuse_elites(options)
    draws = as_count(draws, "draws", 1, limits.PARENTS)
    parents = select(matrix, draws, method, seed, **options)
    shares = np.bincount(parents, minlength=len(matrix)) / draws
    return Estimate(shares, np.sqrt(shares * (1 - shares) / draws))


def _refuse_elites(options: dict[str, Any]) -> None:
    if options.get("elites"):
        raise InputError("elites does not apply to the probabilities of a single event")
