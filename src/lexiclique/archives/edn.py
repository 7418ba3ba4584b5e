"""Clojush's EDN logs: one tagged map on each line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import edn_format

from lexiclique.archives.generation import CutOffError, Generation, Reading
from lexiclique.archives.structured import Individual, read_individuals
from lexiclique.exceptions import InputError

_TAG = "#clojush/individual"
_LINES_AT_ONCE = 200  # the parser is slow to start
_BULKY = re.compile(r":(?:program|genome|ancestors|behaviors)\s*(?=[(\[])")
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*+"|\\.|[()\[\]]|' + _BULKY.pattern)


def read_edn(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    return read_individuals(_individuals(lines), reading)


def _individuals(lines: Iterable[str]) -> Iterator[Individual]:
    maps = (
        (number, line.lstrip().removeprefix(_TAG))
        for number, line in enumerate(lines, 1)
        if line.lstrip().startswith((_TAG, "{")) or _TAG.startswith(line)
    )
    while batch := list(islice(maps, _LINES_AT_ONCE)):
        try:
            parsed = _parse([text for _, text in batch])
        except ValueError:
            parsed = None  # each line is then parsed alone, to find the bad one
        for place, (number, text) in enumerate(batch):
            fields = parsed[place] if parsed else _parse_alone(number, text)
            yield Individual(number, {_plain(key): _plain(value) for key, value in fields.items()})


def _parse(texts: list[str]) -> list[Any]:
    try:
        maps: list[Any] = edn_format.loads_all("\n".join(map(_without_programs, texts)))
    except (NotImplementedError, ArithmeticError, TypeError) as error:  # such as an unknown tag
        raise ValueError(error) from None
    if len(maps) != len(texts) or not all(hasattr(fields, "items") for fields in maps):
        raise ValueError("a line must hold one map")
    return maps


def _parse_alone(number: int, text: str) -> Any:
    try:
        return _parse([text])[0]
    except ValueError as error:
        if not text.endswith("\n"):
            raise CutOffError from None
        raise InputError(f"line {number}: not valid EDN: {error!s:.100}") from None


def _without_programs(text: str) -> str:
    """Cut out programs and genomes. They are most of a line, and hold symbols that EDN forbids."""
    kept = []
    start = 0  # of the text that is still to be kept
    depth = 0  # of brackets, within what is being skipped
    skipping = False
    for piece in _PIECE.finditer(text):
        first = piece[0][0]
        if first == ":" and not skipping:
            kept.append(text[start : piece.start()])
            skipping, depth = True, 0
        depth += (first in "([") - (first in ")]")
        if skipping and depth == 0 and first in ")]":
            skipping, start = False, piece.end()
    return "".join(kept) + ("" if skipping else text[start:])


def _plain(value: Any) -> Any:
    if isinstance(value, (edn_format.Keyword, edn_format.Symbol)):
        return value.name  # `Infinity` and `NaN` are symbols in older Clojure
    is_list = isinstance(value, Sequence) and not isinstance(value, str)
    return list(map(_plain, value)) if is_list else value
