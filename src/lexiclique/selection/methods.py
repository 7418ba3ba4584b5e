"""The selection methods and their options. Checks, the command line and OpenAPI all read these."""

from dataclasses import dataclass
from enum import IntEnum

from lexiclique.options import Option

OPTIONS = {
    "cases": Option(list[int], "Use only these cases, counted from 0."),
    "elites": Option(int, "So many parents are those with the least total error."),
    "weights": Option(list[float], "One for each case: how early it tends to be drawn."),
    "epsilon": Option(float | list[float], "One number, or one for each case. Default: MAD."),
    "batch_size": Option(int, "For batch: the cases in one step."),
    "threshold": Option(
        float, "For batch: keep all whose mean error is this or better, if any is."
    ),
    "cohorts": Option(int, "For cohort: the parts that rows and cases are split into."),
    "alpha": Option(float, "For plexicase: the power of the probabilities.", 1),
    "pressure": Option(float, "For dalex: the spread of the cases' weights.", 20),
    "relaxed": Option(bool, "For dalex: weigh each case's z-scores.", False),
    "tournament_size": Option(int, "For tournament: the entrants.", 7),
}
COMMON_OPTIONS = ("cases", "elites")


class Filter(IntEnum):
    """How a pool is narrowed, case by case. The core has the same numbers."""

    PLAIN = 0
    EPSILON_STATIC = 1
    EPSILON_SEMI_DYNAMIC = 2
    EPSILON_DYNAMIC = 3
    BATCH = 4


@dataclass(frozen=True)
class Method:
    options: tuple[str, ...]  # besides the common ones
    required: tuple[str, ...] = ()
    filter: Filter | None = None  # without one, the core has a function of the method's name
    has_probabilities: bool = False  # exact ones
    lazy_given: tuple[str, ...] | None = None  # the options that make it lazy; None if none do


_EPSILON = ("epsilon", "weights")

METHODS = {
    "lexicase": Method(("weights",), filter=Filter.PLAIN, has_probabilities=True, lazy_given=()),
    "epsilon": Method(
        _EPSILON,
        filter=Filter.EPSILON_SEMI_DYNAMIC,
        has_probabilities=True,
        lazy_given=("epsilon",),
    ),
    "epsilon-static": Method(_EPSILON, filter=Filter.EPSILON_STATIC, has_probabilities=True),
    "epsilon-dynamic": Method(
        _EPSILON, filter=Filter.EPSILON_DYNAMIC, has_probabilities=True, lazy_given=()
    ),
    "batch": Method(
        ("batch_size", "threshold", "weights"), required=("batch_size",), filter=Filter.BATCH
    ),
    "cohort": Method(("cohorts", "weights"), required=("cohorts",)),
    "plexicase": Method(("alpha",)),
    "dalex": Method(("pressure", "relaxed")),
    "tournament": Method(("tournament_size",)),
}
