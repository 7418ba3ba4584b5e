"""Every measure of one generation at once."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core
from lexiclique.arguments import Floats, ShouldStop, as_seconds, as_threads
from lexiclique.diversity.clusters import cluster_labels
from lexiclique.diversity.measures import DEFAULT_TIME_LIMIT, FIGURES
from lexiclique.diversity.settings import Settings, as_measures
from lexiclique.diversity.similarity import Similarity, cluster_similarity
from lexiclique.diversity.vectors import (
    Tolerance,
    as_slack,
    distinct_rows,
    enforce_pairwise_limits,
    resolve_auto,
)
from lexiclique.exceptions import InputError, Interrupted
from lexiclique.population import Errors, as_errors
from lexiclique.selection.plan import Plan


@dataclass(frozen=True)
class Analysis:
    """One generation's measures. Those that were not asked for are None."""

    individuals: int
    cases: int
    distinct: int
    error_diversity: float
    correlation_diversity: float | None
    clusters: int | None
    best_total_error: float | None
    evaluations: float | None
    worst_case: int
    best_epsilon: float | None = field(init=False)  # these five follow from `similarity`
    k: int | None = field(init=False)
    k_upper: int | None = field(init=False)
    bound: float | None = field(init=False)
    exact: bool | None = field(init=False)
    tolerance: str | float | tuple[float, ...] = field(init=False)
    similarity: list[Similarity] = field(repr=False)
    settings: Settings = field(repr=False)
    measures: frozenset[str] = field(repr=False)

    def __post_init__(self) -> None:
        best = min(self.similarity, key=lambda point: point.bound, default=None)
        vars(self).update(
            best_epsilon=best and best.epsilon,
            k=best and best.k,
            k_upper=best and best.k_upper,
            bound=best and best.bound,
            exact=best and all(point.exact for point in self.similarity),
            tolerance=self.settings.tolerance,
        )

    @classmethod
    def restore(
        cls,
        figures: Mapping[str, Any],
        curve: list[Similarity],
        settings: Settings,
        measures: Iterable[str],
    ) -> "Analysis":
        """An analysis from what was stored or sent of it."""
        given = {item.name: figures[item.name] for item in fields(cls) if item.init and item.repr}
        return cls(**given, similarity=curve, settings=settings, measures=frozenset(measures))

    def merged(self, other: "Analysis") -> "Analysis":
        """All that two analyses of one matrix, under equal settings, know between them."""
        missing = other.measures - self.measures - {"similarity"}
        figures: dict[str, Any] = {
            name: getattr(other, name)
            for name, figure in FIGURES.items()
            if figure.measure in missing
        }
        points = self.similarity + other.similarity
        curve = [
            Similarity.of(
                epsilon,
                max((p.members for p in points if p.epsilon <= epsilon), key=len),
                min(p.k_upper for p in points if p.epsilon >= epsilon),
                self.distinct,
                self.cases,
            )
            for epsilon in sorted({point.epsilon for point in points})
        ]
        return replace(self, **figures, similarity=curve, measures=self.measures | other.measures)


def analyze(
    errors: ArrayLike,
    maximize: bool = False,
    tolerance: Tolerance = "auto",
    epsilons: Sequence[float] | None = None,
    threshold: float = 0.1,
    inclusive: bool = True,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    threads: int | None = None,
    *,
    measures: Iterable[str] | None = None,
    progress: Callable[[list[Similarity]], object] | None = None,
    should_stop: ShouldStop = None,
    **unknown: Any,
) -> Analysis:
    """Measure a generation's diversity: the fields of a history row, and the curve over ε.

    `tolerance="auto"` compares whole numbers exactly, and continuous errors to within each case's
    median absolute deviation. The clique searches share `time_limit` seconds; `exact` tells whether
    they all finished. `measures` picks among correlation, clusters, evaluations and similarity.
    """
    settings = {
        "maximize": maximize,
        "tolerance": tolerance,
        "epsilons": epsilons,
        "threshold": threshold,
        "inclusive": inclusive,
    }
    task = Task.of(errors, measures=measures, time_limit=time_limit, **settings, **unknown)
    return task.run(as_threads(threads), None, progress, should_stop)


@dataclass(frozen=True)
class Task:
    """A checked request for an analysis."""

    matrix: Errors
    settings: Settings
    measures: frozenset[str]
    time_limit: float

    @classmethod
    def of(
        cls,
        errors: ArrayLike,
        /,
        measures: Iterable[str] | None = None,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
        **settings: Any,
    ) -> "Task":
        if unknown := settings.keys() - {item.name for item in fields(Settings)}:
            raise InputError(f"unknown option {min(unknown)!r}")
        return cls(
            as_errors(errors), Settings(**settings), as_measures(measures), as_seconds(time_limit)
        )

    @property
    def options(self) -> dict[str, Any]:
        """What `of` needs, besides the matrix, to make this task again."""
        time_limit = None if self.time_limit == math.inf else self.time_limit
        return vars(self.settings) | {"measures": sorted(self.measures), "time_limit": time_limit}

    def check_size(self, threads: int) -> int:
        """Refuse a matrix that is too large or does not fit the settings; count its vectors."""
        if isinstance(self.settings.tolerance, tuple):
            as_slack(self.settings.tolerance, self.matrix, threads)
        distinct = len(distinct_rows(self.matrix, threads))
        if self.measures & {"clusters", "similarity"}:
            enforce_pairwise_limits(distinct, self.matrix.shape[1])
        return distinct

    def run(
        self,
        threads: int,
        known: Analysis | None = None,
        progress: Callable[[list[Similarity]], object] | None = None,
        should_stop: ShouldStop = None,
    ) -> Analysis:
        """Compute what `known`, an earlier analysis of the matrix, lacks or left unproved."""
        matrix, settings = self.matrix, self.settings
        if settings.tolerance == "auto":
            settings = replace(settings, tolerance=resolve_auto(matrix))
        distinct, maximize = self.check_size(threads), settings.maximize
        slack = as_slack(settings.tolerance, matrix, threads)
        wanted = self.measures - known.measures if known else self.measures

        correlation = clusters = evaluations = None
        if "correlation" in wanted:
            correlation = _core.correlation_diversity(matrix, threads)
        if "clusters" in wanted:
            cut = (settings.threshold, settings.inclusive)
            labels = cluster_labels(matrix, *cut, slack, maximize, threads, should_stop=should_stop)
            clusters = int(labels.max()) + 1
        if "evaluations" in wanted:
            evaluations = _mean_evaluations(matrix, maximize, slack, threads, should_stop)
        best_total = _best_total(matrix, maximize, threads)

        def with_curve(curve: list[Similarity]) -> Analysis:
            fresh = Analysis(
                individuals=len(matrix),
                cases=matrix.shape[1],
                distinct=distinct,
                error_diversity=distinct / len(matrix),
                correlation_diversity=None if correlation != correlation else correlation,
                clusters=clusters,
                best_total_error=best_total,
                evaluations=evaluations,
                worst_case=distinct * matrix.shape[1],
                similarity=curve,
                settings=settings,
                measures=self.measures,
            )
            return known.merged(fresh) if known else fresh

        proved = {point.epsilon for point in known.similarity if point.exact} if known else set()
        unproved = [epsilon for epsilon in settings.epsilons if epsilon not in proved]
        if "similarity" not in self.measures or not unproved:
            return with_curve([])
        options = {"maximize": maximize, "progress": progress, "should_stop": should_stop}
        try:
            return with_curve(
                cluster_similarity(
                    matrix, unproved, True, slack, self.time_limit, threads, **options
                )
            )
        except Interrupted as stop:
            raise Interrupted(with_curve(stop.result)) from None


def _mean_evaluations(
    matrix: Errors, maximize: bool, slack: Floats, threads: int, should_stop: ShouldStop
) -> float:
    """A pilot sample tells how many events bring the standard error down to 0.7%."""
    plan = Plan("epsilon", epsilon=slack) if slack.any() else Plan("lexicase")

    def sample(events: int, seed: int) -> Floats:
        call = (matrix, maximize, events, seed, threads, should_stop)
        return _core.lexicase_events(call, plan.for_core(), True)[2].astype(np.float64)

    counts = sample(2_000, 0)
    needed = min(int(counts.var() / (0.007 * max(counts.mean(), 1)) ** 2), 200_000)
    if needed > len(counts):
        counts = np.concatenate([counts, sample(needed - len(counts), 1)])
    return float(counts.mean())


def _best_total(matrix: Errors, maximize: bool, threads: int) -> float | None:
    for row in np.argsort(_core.rank_totals(matrix, maximize, threads)):
        values = matrix[row].tolist()
        try:
            total = math.fsum(values) if matrix.dtype.kind == "f" else float(sum(values))
        except (OverflowError, ValueError):  # beyond float64, or both infinities
            continue
        if math.isfinite(total):
            return total + 0.0
    return None
