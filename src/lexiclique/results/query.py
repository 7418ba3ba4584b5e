"""Questions about stored history. A local database and a service answer the same ones."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

from lexiclique import limits
from lexiclique.arguments import as_list, as_share
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row, as_tags, as_text

Runs: TypeAlias = str | Iterable[str] | None
Tags: TypeAlias = Mapping[str, Any] | None
Generations: TypeAlias = int | range | str | None

_SPAN = re.compile(r"(\d{0,20})(?:(-)(\d{0,20})(?::([1-9]\d{0,20}))?)?")
_LAST = limits.GENERATION


def as_generations(generations: Generations) -> range | None:
    """One number, a range, or text: `7`, `0-100` (both ends included), `50-`, `0-100:10`, `:10`."""
    if generations is None:
        return None
    if isinstance(generations, range):
        generations = generations if generations.step > 0 else generations[::-1]
        if not generations or generations[0] < 0:
            raise InputError(f"generations: {generations!r} is empty, or has a number below 0")
        generations = f"{generations[0]}-{generations[-1]}:{generations.step}"
    generations = str(generations)
    parts = _SPAN.fullmatch("-" * generations.startswith(":") + generations)
    if not parts or not generations:
        raise InputError(
            f"generations must be like 7, 0-100, 50-, 0-100:10 or :10, or a range, "
            f"not {generations!r}"
        )
    first, step = int(parts[1] or 0), int(parts[4] or 1)
    last = min(int(parts[3] or _LAST) if parts[2] else first, _LAST)
    if last < first:
        raise InputError(f"generations: {generations!r} holds no generation")
    return range(first, last + 1, min(step, _LAST))


@dataclass(frozen=True)
class Query:
    runs: tuple[str, ...] = ()  # names, or patterns such as `lexicase/*`; none for all
    tags: dict[str, str] = field(default_factory=dict)
    generations: range | None = None
    epsilon: float | None = None
    measure: str = "clusters"
    by: str | None = None  # a tag, or "run"

    @classmethod
    def of(
        cls,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        epsilon: float | None = None,
        measure: str = "clusters",
        by: str | None = None,
    ) -> Self:
        if measure not in FIGURES:
            raise InputError(f"measure must be one of {', '.join(FIGURES)}, not {measure!r}")
        return cls(
            tuple(as_text(name, "run") for name in as_list(runs) if name is not None),
            as_tags(tags),
            as_generations(generations),
            None if epsilon is None else float(as_share(epsilon, "epsilon")),
            measure,
            None if by is None else as_text(by, "by"),
        )

    def as_parameters(self, kind: str) -> dict[str, Any]:
        """As much of this query as rows of that kind depend on, for a URL."""
        span = self.generations
        parameters = {
            "run": list(self.runs),
            "tag": [f"{key}={value}" for key, value in self.tags.items()],
            "generations": kind != "runs" and span and f"{span[0]}-{span[-1]}:{span.step}",
            "epsilon": kind in ("curves", "summary") and self.epsilon,
            "measure": kind == "summary" and self.measure,
            "by": kind == "summary" and self.by,
        }
        return {name: value for name, value in parameters.items() if value}


class Catalogue(ABC):
    """Stored runs. `runs` is a name, a pattern such as `lexicase/*`, or a list of them."""

    location: str
    is_remote = False

    @abstractmethod
    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        """The rows of `history`, `curves`, `runs` or `summary`, without holding them all."""

    @abstractmethod
    def tag(self, run: str, tags: Tags = None, remove: Iterable[str] = ()) -> None:
        """Set or remove tags of one run."""

    @abstractmethod
    def delete(self, run: str) -> None:
        """Delete the run with exactly this name, and its history; cancel its jobs."""

    def history(
        self, runs: Runs = None, tags: Tags = None, generations: Generations = None
    ) -> list[Row]:
        """One row for each run and generation, with the run's tags as further fields."""
        return list(self.stream("history", Query.of(runs, tags, generations)))

    def curves(
        self,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        epsilon: float | None = None,
    ) -> list[Row]:
        """One row for each run, generation and ε; or only those at one `epsilon`."""
        return list(self.stream("curves", Query.of(runs, tags, generations, epsilon)))

    def runs(self, runs: Runs = None, tags: Tags = None) -> list[Row]:
        """One row for each run: how many generations it has, and how many are unproved."""
        return list(self.stream("runs", Query.of(runs, tags)))

    def summary(
        self,
        measure: str = "clusters",
        by: str | None = None,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        epsilon: float | None = None,
    ) -> list[Row]:
        """A measure's quartiles over runs, for each generation and each value of the tag `by`.

        With `epsilon`, `k` and `bound` are taken there. Where some value is unproved, the true
        median lies from `median` to `median_upper`. Runs with unlike settings are refused.
        """
        return list(self.stream("summary", Query.of(runs, tags, generations, epsilon, measure, by)))
