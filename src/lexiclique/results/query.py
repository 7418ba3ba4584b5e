"""Questions about stored history. A local database and a service answer the same ones."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, TypeAlias

from lexiclique import limits
from lexiclique.arguments import as_flag, as_list, as_number, as_share
from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row, as_tags, as_text

Runs: TypeAlias = str | Iterable[str] | None
Tags: TypeAlias = Mapping[str, Any] | None
Generations: TypeAlias = int | range | str | None
By: TypeAlias = str | Iterable[str] | None

_SPAN = re.compile(
    r"(?P<first>\d{1,20})(?:(?P<dash>-)(?P<last>\d{0,20})(?::(?P<step>[1-9]\d{0,20}))?)?"
)
_LAST = limits.GENERATION


def as_generations(generations: Generations) -> range | None:
    """One number, a range, or text: `7`, `0-100` (both ends included), `50-`, `0-100:10`, `:10`."""
    if generations is None:
        return None
    if isinstance(generations, range):
        ascending = generations if generations.step > 0 else generations[::-1]
        if not ascending or ascending[0] < 0:
            raise InputError(f"generations: {ascending!r} is empty, or has a number below 0")
        return _parse_span(_span_text(ascending))
    return _parse_span(str(generations))


def _parse_span(text: str) -> range:
    parts = _SPAN.fullmatch(f"0-{text}" if text.startswith(":") else text)
    if not parts:
        raise InputError(
            f"generations must be like 7, 0-100, 50-, 0-100:10 or :10, or a range, not {text!r}"
        )
    first = int(parts["first"])
    last = int(parts["last"] or _LAST) if parts["dash"] else first
    last = min(last, _LAST)
    step = min(int(parts["step"] or 1), _LAST)
    if last < first:
        raise InputError(f"generations: {text!r} holds no generation")
    return range(first, last + 1, step)


def _span_text(span: range) -> str:
    return f"{span[0]}-{span[-1]}:{span.step}"


def write_generations(span: range | None) -> str | None:
    return None if span is None else _span_text(span)


# What each kind of row depends on, besides the choice of runs.
_PARAMETERS = {
    "runs": ("generations",),
    "present": ("generations", "epsilon", "measure", "samples"),
    "measures": (),
    "history": ("generations",),
    "curves": ("generations", "epsilon"),
    "summary": ("generations", "epsilon", "measure", "by", "facet", "ended", "solved", "samples"),
    "outcomes": ("generations", "measure", "by", "solved", "maximize"),
}


@dataclass(frozen=True)
class Query:
    runs: tuple[str, ...] | None = None  # names, or patterns such as `lexicase/*`; None for all
    tags: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each has one of these values
    generations: range | None = None
    epsilon: float | None = None
    measure: str | None = None  # None for the usual one of the kind of row
    by: tuple[str, ...] = ()  # tags, or "run"
    facet: str | None = None
    ended: str | None = None
    solved: float | None = None
    samples: bool | None = None
    maximize: bool | None = None  # whether more of a logged value is better

    @classmethod
    def of(
        cls,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        *,
        epsilon: float | None = None,
        measure: str | None = None,
        by: By = None,
        facet: str | None = None,
        ended: str | None = None,
        solved: float | None = None,
        samples: bool | None = None,
        maximize: bool | None = None,
    ) -> Self:
        if ended not in (None, "drop", "carry"):
            raise InputError(f"ended must be 'drop' or 'carry', not {ended!r}")
        return cls(
            runs=None if runs is None else tuple(as_text(name, "run") for name in as_list(runs)),
            tags=_as_tag_filter(tags),
            generations=as_generations(generations),
            epsilon=None if epsilon is None else float(as_share(epsilon, "epsilon")),
            measure=None if measure is None else as_text(measure, "measure"),
            by=() if by is None else tuple(as_text(tag, "by") for tag in as_list(by)),
            facet=None if facet is None else as_text(facet, "facet"),
            ended=ended,
            solved=None if solved is None else as_number(solved, "solved"),
            samples=None if samples is None else as_flag(samples, "samples"),
            maximize=None if maximize is None else as_flag(maximize, "maximize"),
        )

    def from_generation_zero(self) -> Self:
        """This query, with every generation up to its last."""
        if self.generations is None:
            return self
        return replace(self, generations=range(self.generations[-1] + 1))

    @property
    def is_empty(self) -> bool:
        """Whether it can match no run, as it has an empty list of names or of a tag's values."""
        return self.runs == () or not all(self.tags.values())

    def as_parameters(self, kind: str) -> dict[str, Any]:
        """As much of this query as rows of that kind depend on, for a URL."""
        given = vars(self) | {"generations": write_generations(self.generations)}
        choice = {
            "run": self.runs or (),
            "tag": [f"{key}={value}" for key, values in self.tags.items() for value in values],
        }
        return choice | {name: given[name] for name in _PARAMETERS[kind] if given[name] is not None}


def _as_tag_filter(tags: Tags) -> dict[str, tuple[str, ...]]:
    """A list stands for any of its values. A tag that was set to a list is found by it too."""
    if not isinstance(tags, Mapping):
        as_tags(tags)  # raises, unless it is None
        return {}
    chosen = {}
    for key, given in tags.items():
        values = [as_tags({key: value})[key] for value in as_list(given)]
        if values:
            values.append(str(given)[: limits.NAME_LENGTH])
        chosen[key] = tuple(dict.fromkeys(values))
    return chosen


class Answers(Protocol):
    """A database or a service, as far as charts need it."""

    is_remote: bool

    def stream(self, kind: str, query: Query) -> Iterator[Row]: ...
