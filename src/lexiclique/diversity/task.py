"""Taking every measure of one generation."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import _core
from lexiclique._core.calls import Draw
from lexiclique.arguments import Floats, ShouldStop, as_threads
from lexiclique.diversity.analysis import Analysis
from lexiclique.diversity.clusters import cluster_labels
from lexiclique.diversity.measures import DEFAULT_TIME_LIMIT, FIGURES
from lexiclique.diversity.settings import Request, Settings
from lexiclique.diversity.similarity import Similarity, as_epsilons, similarity_problem
from lexiclique.diversity.vectors import (
    Tolerance,
    as_tolerances,
    distinct_rows,
    enforce_pairwise_limits,
    resolve_auto,
)
from lexiclique.graphs.search import Host, Problem, Search
from lexiclique.population import Errors, as_errors, narrowest
from lexiclique.selection.plan import Plan
from lexiclique.system.caching import cached_property

Progress = Callable[[list[Similarity]], object] | None

# For the mean evaluations of an event. More events give a closer estimate, and take longer.
_PILOT_EVENTS = 2_000
_MOST_EVENTS = 200_000
_STANDARD_ERROR = 0.007  # as a share of the mean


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
    progress: Progress = None,
    should_stop: ShouldStop = None,
    **unknown: Any,
) -> Analysis:
    """Measure a generation's diversity: the fields of a history row, and the curve over ε.

    Args:
        errors: A row for each individual and a column for each case.
        maximize: Whether higher values are better.
        tolerance: How far apart two errors may be and still count as alike: a number, one for each
            case, or "mad", each case's median absolute deviation. "auto" takes that for each case
            that holds a fraction, and 0 for the others.
        epsilons: The shares of the cases at which k is found; by default 0.05, 0.10 … 0.60.
        threshold: Clusters are at least this share of the cases apart.
        inclusive: False for "more than" in place of "at least".
        time_limit: The seconds that the clique searches share; None for no limit.
        threads: The cores to use; by default all.
        measures: Some of correlation, clusters, evaluations and similarity; by default all.
        progress: Is given the curve so far, a few times a second.
        should_stop: Ends the search by returning True.

    Returns:
        An `Analysis`. Its `exact` says whether every search finished.
    """
    request = Request.of(
        measures=measures,
        time_limit=time_limit,
        maximize=maximize,
        tolerance=tolerance,
        epsilons=epsilons,
        threshold=threshold,
        inclusive=inclusive,
        **unknown,
    )

    def report(analysis: Analysis) -> None:
        if progress:
            progress(list(analysis.similarity))

    return Task.of(errors, request).run(as_threads(threads), None, report, should_stop)


@dataclass(frozen=True)
class Task:
    """A matrix, and what is to be measured of it."""

    matrix: Errors
    request: Request

    @classmethod
    def of(cls, errors: ArrayLike, request: Request) -> "Task":
        return cls(narrowest(as_errors(errors)), request)

    @cached_property
    def settings(self) -> Settings:
        """The request's, with the tolerance that "auto" comes to for this matrix."""
        asked = self.request.settings
        if asked.tolerance == "auto":
            return replace(asked, tolerance=resolve_auto(self.matrix))
        if isinstance(asked.tolerance, tuple):
            as_tolerances(asked.tolerance, self.matrix, 1)  # it must have the matrix's length
        return asked

    @cached_property
    def outline(self) -> Analysis:
        """The figures that cost next to nothing. Refuses a matrix too large for the rest."""
        individuals, cases = self.matrix.shape
        distinct = len(distinct_rows(self.matrix, threads=1))
        if self.request.measures & {"clusters", "similarity"}:
            enforce_pairwise_limits(distinct, cases)
        figures = {
            "individuals": individuals,
            "cases": cases,
            "distinct": distinct,
            "error_diversity": distinct / individuals,
            "best_total_error": _best_total(self.matrix, self.settings.maximize),
            "worst_case": distinct * cases,
        }
        return Analysis.restore(figures, [], self.settings, ())

    def run(
        self,
        threads: int,
        known: Analysis | None = None,
        progress: Callable[[Analysis], object] | None = None,
        should_stop: ShouldStop = None,
        host: Host | None = None,
    ) -> Analysis:
        """Add what `known`, an earlier analysis of the matrix, lacks or left unproved."""
        analysis, request = known or self.outline, self.request
        tolerances = as_tolerances(self.settings.tolerance, self.matrix, threads)
        analysis = self._add_figures(analysis, tolerances, threads, should_stop)

        proved = {point.epsilon for point in analysis.similarity if point.exact}
        unproved = [epsilon for epsilon in self.settings.epsilons if epsilon not in proved]
        if "similarity" not in request.measures or not unproved:
            return analysis
        problem = self.problem(unproved, tolerances, threads).then(analysis.with_points)
        return Search(problem, threads, host).run(request.time_limit, progress, should_stop)

    def problem(
        self, epsilons: Sequence[float], tolerances: Floats, threads: int
    ) -> Problem[list[Similarity]]:
        shares = as_epsilons(epsilons, "epsilons")
        return similarity_problem(self.matrix, shares, tolerances, self.settings.maximize, threads)

    def _add_figures(
        self, analysis: Analysis, tolerances: Floats, threads: int, should_stop: ShouldStop
    ) -> Analysis:
        """Take the missing measures that need no clique search."""
        missing = self.request.measures - analysis.measures - {"similarity"}
        figures: dict[str, Any] = {}
        with suppress(InterruptedError):  # what a stop cuts short stays unmeasured
            for name, figure in FIGURES.items():
                if figure.measure in missing:
                    take = _TAKERS[name]
                    figures[name] = take(
                        self.matrix, self.settings, tolerances, threads, should_stop
                    )
        taken = {str(FIGURES[name].measure) for name in figures}
        return replace(analysis, **figures, measures=analysis.measures | taken)


def _correlation(
    matrix: Errors, settings: Settings, tolerances: Floats, threads: int, should_stop: ShouldStop
) -> float | None:
    diversity = _core.correlation_diversity(matrix, threads)
    return None if math.isnan(diversity) else diversity


def _clusters(
    matrix: Errors, settings: Settings, tolerances: Floats, threads: int, should_stop: ShouldStop
) -> int:
    labels = cluster_labels(
        matrix,
        settings.threshold,
        settings.inclusive,
        tolerances,
        settings.maximize,
        threads,
        should_stop=should_stop,
    )
    return int(labels.max()) + 1


def _evaluations(
    matrix: Errors, settings: Settings, tolerances: Floats, threads: int, should_stop: ShouldStop
) -> float:
    """The mean evaluations of an event. A pilot sample tells how many events are needed."""
    plan = Plan("epsilon", epsilon=tolerances) if tolerances.any() else Plan("lexicase")

    def sample(events: int, seed: int) -> Floats:
        call = Draw(matrix, settings.maximize, events, seed, threads, should_stop)
        return _core.lexicase_events(call, plan.for_core(), True)["evaluations"].astype(np.float64)

    counts = sample(_PILOT_EVENTS, seed=0)
    allowed_error = _STANDARD_ERROR * max(counts.mean(), 1)
    needed = min(int(counts.var() / allowed_error**2), _MOST_EVENTS)
    if needed > len(counts):
        counts = np.concatenate([counts, sample(needed - len(counts), seed=1)])
    return float(counts.mean())


# How each figure that needs a measure of its own, but no search, is taken.
_TAKERS = {
    "correlation_diversity": _correlation,
    "clusters": _clusters,
    "evaluations": _evaluations,
}


def _best_total(matrix: Errors, maximize: bool) -> float | None:
    """The best total error that is finite."""
    for row in np.argsort(_core.rank_totals(matrix, maximize, 1)):
        values = matrix[row].tolist()
        try:
            total = math.fsum(values) if matrix.dtype.kind == "f" else float(sum(values))
        except (OverflowError, ValueError):  # beyond float64, or both infinities
            continue
        if math.isfinite(total):
            return total + 0.0  # turns -0.0 into 0.0
    return None
