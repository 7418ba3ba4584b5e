"""The measures, the figures that they give, and their settings. Checks, the command line, OpenAPI,
summaries, charts and the dashboard all read these."""

from dataclasses import dataclass

from lexiclique.options import Option


@dataclass(frozen=True)
class Figure:
    """One number of a history row."""

    label: str  # on a chart's axis
    heading: str  # over a narrow column
    measure: str | None = None  # the measure that gives it; None if it is always taken
    settings: tuple[str, ...] = ()  # the settings that change it
    depends_on_cases: bool = True  # if so, it is not compared across different sets of cases


_DISTANCES = ("maximize", "tolerance")
_CURVE = (*_DISTANCES, "epsilons")

FIGURES = {
    "individuals": Figure("Individuals", "size", depends_on_cases=False),
    "cases": Figure("Cases", "cases", depends_on_cases=False),
    "distinct": Figure("Distinct error vectors", "distinct"),
    "error_diversity": Figure("Error diversity", "err div"),
    "correlation_diversity": Figure("Correlation diversity", "corr div", "correlation"),
    "clusters": Figure("Clusters", "clusters", "clusters", (*_DISTANCES, "threshold", "inclusive")),
    "best_total_error": Figure("Best total error", "best total", None, ("maximize",)),
    "evaluations": Figure("Evaluations per event", "evals", "evaluations", _DISTANCES),
    "worst_case": Figure("Worst case N·C", "worst"),
    "best_epsilon": Figure("Best ε", "best ε", "similarity", _CURVE),
    "k": Figure("ε-Cluster Similarity k", "k", "similarity", _CURVE),
    "k_upper": Figure("Upper bound on k", "k_upper", "similarity", _CURVE),
    "bound": Figure("Bound on evaluations per event", "bound", "similarity", _CURVE),
}
MEASURES = tuple(dict.fromkeys(figure.measure for figure in FIGURES.values() if figure.measure))

# Logged where a generation's parents are selected and recorded together, with their labels.
SELECTION_STATISTICS = {
    "distinct_parents": "Distinct parents",
    "hyperselection": "Largest share of the selections",
    "specialists": "Share selected from the worse half",
}


def label_of(measure: str) -> str:
    """The label on a chart's axis. A value that the user logged is labelled with its name."""
    if measure in FIGURES:
        return FIGURES[measure].label
    return SELECTION_STATISTICS.get(measure, measure)


DEFAULT_EPSILONS = tuple(step / 20 for step in range(1, 13))
DEFAULT_TIME_LIMIT = 10.0

OPTIONS = {
    "measures": Option(list[str], f"Among {', '.join(MEASURES)}. Default: all."),
    "time_limit": Option(float, "Seconds of clique search for a generation.", DEFAULT_TIME_LIMIT),
    "epsilons": Option(list[float], "The values of ε on the curve. Default: 0.05, 0.10 … 0.60."),
    "maximize": Option(bool, "Higher values are better.", False),
    "tolerance": Option(str | float | list[float], "auto, mad, a number, or one per case.", "auto"),
    "threshold": Option(float, "Clusters are this share of the cases apart.", 0.1),
    "inclusive": Option(bool, "At least, rather than more than, the threshold.", True),
}
