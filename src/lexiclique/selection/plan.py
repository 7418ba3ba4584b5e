"""A plan is a method with its options checked, ready for the core."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexiclique import limits
from lexiclique._core.calls import Narrowing
from lexiclique.arguments import (
    Floats,
    Indices,
    as_amount,
    as_count,
    as_flag,
    as_number,
    as_per_case,
)
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.selection.methods import COMMON_OPTIONS, METHODS, OPTIONS


@dataclass(slots=True)
class Plan:
    method: str
    cases: Indices | None = None  # None for all; `epsilon` and `weights` follow this choice
    epsilon: Floats | None = None
    weights: Floats | None = None
    elites: int = 0
    numbers: dict[str, Any] = field(default_factory=dict)  # the other options that were given

    def option(self, name: str) -> Any:
        return self.numbers.get(name, OPTIONS[name].default)

    def restrict(self, matrix: Errors) -> Errors:
        return matrix if self.cases is None else np.asfortranarray(matrix[:, self.cases])

    def for_core(self) -> Narrowing:
        return Narrowing(
            filter=METHODS[self.method].filter or 0,
            epsilon=self.epsilon,
            weights=self.weights,
            batch_size=self.numbers.get("batch_size", 1),
            threshold=self.numbers.get("threshold"),
        )


def check_names(method: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options that are given, once it is clear that they all apply to the method."""
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    for name, value in options.items():
        if name not in OPTIONS:
            raise InputError(f"unknown option {name!r}")
        if value is not None and name not in (*COMMON_OPTIONS, *METHODS[method].options):
            takers = ", ".join(other for other in METHODS if name in METHODS[other].options)
            raise InputError(f"{name} does not apply to method {method!r}, only to {takers}")
    for name in METHODS[method].required:
        if options.get(name) is None:
            raise InputError(f"method {method!r} needs {name}")
    return {name: value for name, value in options.items() if value is not None}


def make_plan(shape: tuple[int, ...], n: int, method: Any, options: dict[str, Any]) -> Plan:
    options = check_names(method, options)
    plan = Plan(method)
    if not options:
        return plan
    rows, cases = shape
    _choose_cases(plan, cases, options)
    usable = cases if plan.cases is None else len(plan.cases)
    for name, value in options.items():
        if name == "elites":
            plan.elites = _at_most(as_count(value, name), name, parents=n, individuals=rows)
        elif name == "cohorts":
            cohorts = as_count(value, name, 1)
            plan.numbers[name] = _at_most(cohorts, name, individuals=rows, cases=usable)
        elif name == "batch_size":
            plan.numbers[name] = min(as_count(value, name, 1), usable)
        elif name == "tournament_size":
            plan.numbers[name] = as_count(value, name, 1, limits.TOURNAMENT_SIZE)
        elif name == "threshold":
            plan.numbers[name] = as_number(value, name)
        elif OPTIONS[name].type is float:
            plan.numbers[name] = as_amount(value, name)
        elif OPTIONS[name].type is bool:
            plan.numbers[name] = as_flag(value, name)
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
    counts = np.bincount(chosen)
    if counts.max() > 1:
        raise InputError(f"cases holds {counts.argmax()} twice; to favour a case, give weights")
    return chosen
