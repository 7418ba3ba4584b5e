"""The columns of every kind of result row, and the names that users may give to their own."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from lexiclique import limits
from lexiclique.arguments import as_list
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.population import rounded

Row: TypeAlias = dict[str, Any]
Values: TypeAlias = dict[str, float | None]  # logged with a generation

HISTORY = ("run", "generation", *FIGURES, "exact", "tolerance")
CURVES = (
    *("run", "generation", "epsilon", "k", "k_upper", "exact", "bound", "pool_term", "case_term"),
    *("worst_case", "evaluations", "maximize", "tolerance", "threshold", "inclusive"),
)
_RUN_BASICS = ("run", "generations", "first_generation", "last_generation", "unproved", "tolerance")
RUNS = (*_RUN_BASICS, "pending", "missing", "holes", "kept_bytes")
QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
SUMMARY = (
    *("measure", "group", "generation", "runs", *QUARTILES),
    *(f"{quartile}_upper" for quartile in QUARTILES),
    *("exact", "carried", "absent"),
)
OUTCOMES = (
    *("group", "runs", "solved", "rate", "rate_lower", "rate_upper", *QUARTILES),
    *("unknown", "last_generation", "solved_at"),
)
COLUMNS = {
    "history": HISTORY,
    "curves": CURVES,
    "runs": RUNS,
    "summary": SUMMARY,
    "outcomes": OUTCOMES,
    "measures": ("measure", "label"),
    "present": ("run",),
}

_RESERVED = {*HISTORY, *CURVES, *_RUN_BASICS}
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def as_text(text: Any, what: str) -> str:
    if not isinstance(text, str) or not text or _NOT_TEXT.search(text):
        raise InputError(f"{what} must be one line of printable text, not {text!r:.60}")
    limits.enforce(len(text), limits.NAME_LENGTH, f"{what} (characters)")
    return text


def as_tags(tags: Any) -> dict[str, str]:
    """Values become text. Tags are columns beside the fields, so they need names of their own."""
    if not isinstance(tags, Mapping | None):
        raise InputError(f"tags must map names to values, not {tags!r:.60}")
    limits.enforce(len(tags or {}), limits.TAGS, "tags")
    checked = {}
    for key, value in (tags or {}).items():
        if as_text(key, "a tag's name") in _RESERVED or "=" in key:
            raise InputError(f"tags: {key!r} is a field's name or holds '='; choose another")
        checked[key] = as_text(str(value), f"the tag {key!r}")
    return checked


def as_values(values: Any) -> Values:
    """The user's own numbers. As with `best_total_error`, one that is not finite becomes None."""
    if not isinstance(values, Mapping | None):
        raise InputError(f"values must map names to numbers, not {values!r:.60}")
    limits.enforce(len(values or {}), limits.VALUES, "logged values")
    checked: Values = {}
    for name, value in (values or {}).items():
        if as_text(name, "a logged value's name") in (*HISTORY, "sample_of"):
            raise InputError(f"{name!r} is a field's name; log your value under another")
        if not isinstance(value, numbers.Real | Decimal | np.bool_ | None):
            raise InputError(f"the logged value {name!r} must be a number, not {value!r:.60}")
        number = math.nan if value is None else rounded(value)
        checked[name] = number if math.isfinite(number) else None
    return checked


def split_tags(pairs: Iterable[str] | None) -> dict[str, list[str]]:
    """Each key's values, from `KEY=VALUE` pairs."""
    tags: dict[str, list[str]] = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"tag must be KEY=VALUE, not {pair!r}")
        tags.setdefault(key, []).append(value)
    return tags


def parse_tags(pairs: Iterable[str] | None) -> dict[str, str]:
    """Tags to set, from `KEY=VALUE` pairs."""
    tags = split_tags(pairs)
    for key, values in tags.items():
        if len(set(values)) > 1:
            raise InputError(f"the tag {key!r} can have only one value")
    return as_tags({key: values[0] for key, values in tags.items()})


def as_names(names: str | Iterable[str]) -> list[str]:
    return [as_text(name, "a tag's name") for name in as_list(names)]


def with_tags(row: Row, tags: Mapping[str, str | None]) -> Row:
    """A tag keeps its name. A field or logged value of that name gets an underscore after it."""
    if row.keys().isdisjoint(tags):
        return row | dict(tags)
    return {f"{name}_" if name in tags else name: row[name] for name in row} | dict(tags)


def tags_of(present: Row) -> dict[str, str | None]:
    """The tags in a row of `present`."""
    return {key: value for key, value in present.items() if key != "run"}
