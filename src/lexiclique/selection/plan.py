"""The methods and their options. A plan is a checked request, ready for the core."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lexiclique import limits
from lexiclique.arguments import Floats, Indices, as_amount, as_count, as_flag, as_per_case
from lexiclique.exceptions import InputError
from lexiclique.population import Errors

# Besides these, every method takes `cases` and `elites`.
OPTIONS = {
    "lexicase": {"weights"},
    "epsilon": {"epsilon", "weights"},
    "epsilon-static": {"epsilon", "weights"},
    "epsilon-dynamic": {"epsilon", "weights"},
    "batch": {"batch_size", "weights"},
    "cohort": {"cohorts", "weights"},
    "plexicase": {"alpha"},
    "dalex": {"pressure", "relaxed"},
    "tournament": {"tournament_size"},
}
_REQUIRED = {"batch": "batch_size", "cohort": "cohorts"}

# The methods that narrow a pool case by case, numbered as the core's `Filter` is.
FILTERS = {"lexicase": 0, "epsilon-static": 1, "epsilon": 2, "epsilon-dynamic": 3, "batch": 4}


@dataclass(slots=True)
class Plan:
    method: str
    cases: Indices | None = None  # None for all; `epsilon` and `weights` follow this choice
    epsilon: Floats | None = None
    weights: Floats | None = None
    elites: int = 0
    batch_size: int = 1
    cohorts: int = 1
    alpha: float = 1.0
    pressure: float = 20.0
    relaxed: bool = False
    tournament_size: int = 7

    def restrict(self, matrix: Errors) -> Errors:
        return matrix if self.cases is None else np.asfortranarray(matrix[:, self.cases])

    def for_core(self) -> tuple[int, Floats | None, Floats | None, int]:
        return FILTERS[self.method], self.epsilon, self.weights, self.batch_size


def check_names(method: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options that are given, once it is clear that they all apply to the method."""
    if not isinstance(method, str) or method not in OPTIONS:
        raise InputError(f"method must be one of {', '.join(OPTIONS)}, not {method!r}")
    for name, value in options.items():
        if name not in ("cases", "elites") and name not in OPTIONS[method]:
            takers = [other for other, names in OPTIONS.items() if name in names]
            if not takers:
                raise InputError(f"unknown option {name!r}")
            if value is not None:
                raise InputError(
                    f"{name} does not apply to method {method!r}, only to {', '.join(takers)}"
                )
    if method in _REQUIRED and options.get(_REQUIRED[method]) is None:
        raise InputError(f"method {method!r} needs {_REQUIRED[method]}")
    return options and {name: value for name, value in options.items() if value is not None}


def make_plan(shape: tuple[int, ...], n: int, method: Any, options: dict[str, Any]) -> Plan:
    options = check_names(method, options)
    plan = Plan(method)
    if not options:
        return plan
    rows, cases = shape
    _choose_cases(plan, cases, options)
    usable = cases if plan.cases is None else len(plan.cases)
    for name, value in options.items():
        if name in ("alpha", "pressure"):
            setattr(plan, name, as_amount(value, name))
        elif name == "relaxed":
            plan.relaxed = as_flag(value, name)
        elif name == "tournament_size":
            plan.tournament_size = as_count(value, name, 1, limits.TOURNAMENT_SIZE)
        elif name == "batch_size":
            plan.batch_size = min(as_count(value, name, 1), usable)
        elif name == "elites":
            plan.elites = _at_most(as_count(value, name), name, parents=n, individuals=rows)
        elif name == "cohorts":
            plan.cohorts = _at_most(as_count(value, name, 1), name, individuals=rows, cases=usable)
    return plan


def _at_most(value: int, name: str, **available: int) -> int:
    for what, count in available.items():
        if value > count:
            raise InputError(f"{name} is {value}, but there are only {count} {what}")
    return value


def _choose_cases(plan: Plan, cases: int, options: dict[str, Any]) -> None:
    chosen = _as_cases(options["cases"], cases) if "cases" in options else None
    for name in options.keys() & {"epsilon", "weights"}:
        amounts = as_per_case(options[name], name, cases)
        setattr(plan, name, amounts if chosen is None else amounts[chosen])
    if plan.weights is not None:
        if not 0 < plan.weights.max() < np.inf:
            raise InputError("weights must be finite, and at least one case needs a weight above 0")
        drawn = plan.weights > 0
        if not drawn.all():
            chosen = np.flatnonzero(drawn) if chosen is None else chosen[drawn]
            plan.epsilon = None if plan.epsilon is None else plan.epsilon[drawn]
        # Scaled, so that their sum cannot overflow.
        plan.weights = np.maximum(plan.weights[drawn] / plan.weights.max(), 1e-300)
    plan.cases = chosen


def _as_cases(given: Any, cases: int) -> Indices:
    try:
        chosen = np.asarray(given)
    except ValueError:
        chosen = np.empty(0)
    if chosen.ndim != 1 or chosen.size == 0 or chosen.dtype.kind not in "iu":
        raise InputError(f"cases must be a list of one or more case indices, not {given!r:.60}")
    outside = chosen[(chosen < 0) | (chosen >= cases)]
    if outside.size:
        raise InputError(f"cases holds {outside[0]}, but the indices run from 0 to {cases - 1}")
    chosen = chosen.astype(np.int64)
    if (counts := np.bincount(chosen)).max() > 1:
        raise InputError(f"cases holds {counts.argmax()} twice; to favour a case, give weights")
    return chosen
