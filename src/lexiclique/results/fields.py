"""The columns of every kind of result row, and the names that users may give to runs and tags."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from lexiclique import limits
from lexiclique.arguments import as_list
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError

Row: TypeAlias = dict[str, Any]

HISTORY = ("run", "generation", *FIGURES, "exact", "tolerance")
CURVES = (
    *("run", "generation", "epsilon", "k", "k_upper", "exact", "bound", "pool_term", "case_term"),
    *("worst_case", "evaluations", "maximize", "tolerance", "threshold", "inclusive"),
)
RUNS = ("run", "generations", "first_generation", "last_generation", "unproved", "tolerance")
QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
SUMMARY = (
    *("measure", "group", "generation", "runs", *QUARTILES),
    *(f"{quartile}_upper" for quartile in QUARTILES),
    "exact",
)
COLUMNS = {"history": HISTORY, "curves": CURVES, "runs": RUNS, "summary": SUMMARY}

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
        if as_text(key, "a tag's name") in {*HISTORY, *CURVES, *RUNS} or "=" in key:
            raise InputError(f"tags: {key!r} is a field's name or holds '='; choose another")
        checked[key] = as_text(str(value), f"the tag {key!r}")
    return checked


def parse_tags(pairs: list[str] | None) -> dict[str, str]:
    """Tags from `KEY=VALUE` pairs."""
    tags: dict[str, str] = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals or tags.setdefault(key, value) != value:
            raise InputError(f"tag must be KEY=VALUE, with one value for a key, not {pair!r}")
    return as_tags(tags)


def as_names(names: str | Iterable[str]) -> list[str]:
    return [as_text(name, "a tag's name") for name in as_list(names)]
