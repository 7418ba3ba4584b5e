"""Every measure of one generation: the result, and how two results combine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from lexiclique.diversity.measures import FIGURES
from lexiclique.diversity.settings import Settings
from lexiclique.diversity.similarity import Similarity


@dataclass(frozen=True)
class Analysis:
    """One generation's measures. Those that were not asked for are None.

    Attributes:
        individuals: The number of rows.
        cases: The number of columns, C.
        distinct: The number of different error vectors, N.
        error_diversity: `distinct` as a share of `individuals`.
        correlation_diversity: 1 − the mean Pearson correlation over pairs of individuals.
        clusters: What `count_clusters` gives.
        best_total_error: The best finite sum of one individual's errors.
        evaluations: The mean evaluations of one selection event, estimated from a sample.
        worst_case: N·C, the most evaluations that an event could take.
        best_epsilon: The ε with the least bound. `k`, `k_upper` and `bound` are those at this ε.
        exact: Whether the search finished at every ε.
        tolerance: The tolerance that was used; never "auto".
        similarity: The curve: a `Similarity` for each ε.
    """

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
    settings: Settings = field(repr=False)  # with the tolerance that "auto" came to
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
        """An analysis from what was stored or sent of it. Figures that are not given are None."""
        names = [item.name for item in fields(cls) if item.init and item.name in FIGURES]
        given: dict[str, Any] = {name: figures.get(name) for name in names}
        return cls(**given, similarity=curve, settings=settings, measures=frozenset(measures))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Analysis":
        curve = [
            Similarity(**point | {"members": tuple(point["members"])})
            for point in data["similarity"]
        ]
        return cls.restore(data, curve, Settings(**data["settings"]), data["measures"])

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "similarity": [vars(point) for point in self.similarity],
            "settings": vars(self.settings),
            "measures": sorted(self.measures),
        }

    def merged(self, other: "Analysis") -> "Analysis":
        """All that two analyses of one matrix know. Their settings may differ only in ε."""
        missing = other.measures - self.measures - {"similarity"}
        figures: dict[str, Any] = {
            name: getattr(other, name) for name in FIGURES if FIGURES[name].measure in missing
        }
        measures = self.measures | other.measures
        return replace(self, **figures, measures=measures).with_points(other.similarity)

    def with_points(self, more: list[Similarity]) -> "Analysis":
        """This analysis with more points on its curve.

        Points improve each other: a clique at one ε is a clique at every greater ε, and an upper
        bound holds at every smaller one.
        """
        if not more:
            return self
        points = self.similarity + more
        epsilons = tuple(sorted({point.epsilon for point in points}))
        curve = []
        for epsilon in epsilons:
            members = max((point.members for point in points if point.epsilon <= epsilon), key=len)
            k_upper = min(point.k_upper for point in points if point.epsilon >= epsilon)
            curve.append(Similarity.of(epsilon, members, k_upper, self.distinct, self.cases))
        return replace(
            self,
            similarity=curve,
            settings=replace(self.settings, epsilons=epsilons),
            measures=self.measures | {"similarity"},
        )
