"""JSON and JSON Lines: individuals with named fields, whose error vector may be one list."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from lexiclique.archives.columns import Layout, choose_columns, plain
from lexiclique.archives.generation import CutOffError, Generation, Reading, Row, assemble
from lexiclique.archives.numbers import exact_values, parse_number
from lexiclique.exceptions import InputError
from lexiclique.population import Errors


def choose_layout(
    names: Sequence[str], lists: list[str], is_text: Callable[[int], bool], reading: Reading
) -> Layout:
    if reading.columns is None and lists:
        lists = [name for name in lists if plain(name) in ("errors", "error-vector")] or lists
        if len(lists) > 1:
            raise InputError(f"{', '.join(lists)} could each be the errors; choose with --columns")
        layout = choose_columns(names, is_text, replace(reading, columns=lists))
        return replace(layout, description=f"the lists under {lists[0]!r}")
    return choose_columns(names, is_text, reading)


def read_json(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    individuals = _individuals(iter(lines))
    if (first := next(individuals, None)) is None:
        raise InputError("it holds no individuals")
    example = first[2]
    names, values = list(example), list(example.values())
    lists = [
        name
        for name, value in example.items()
        if isinstance(value, list)
        and value
        and (plain(name) == "errors" or _as_number(value[0]) is not None)
    ]
    layout = choose_layout(
        names, lists, lambda i: not isinstance(values[i], (int, float, type(None))), reading
    )

    def rows() -> Iterator[Row]:
        for line, array, individual in chain([first], individuals):
            try:
                errors = [individual[names[i]] for i in layout.cases]
                run = "" if layout.run is None else str(individual[names[layout.run]])
                number = (
                    array if layout.generation is None else individual[names[layout.generation]]
                )
            except KeyError as error:
                raise InputError(f"line {line}: an individual has no {error}") from None
            yield (run, number), line, errors[0] if isinstance(errors[0], list) else errors

    return assemble(rows(), from_lists, layout.description, reading)


def _individuals(lines: Iterator[str]) -> Iterator[tuple[int, int | None, dict[str, Any]]]:
    """Each individual, with its line and, in a log of several arrays, its array's number."""
    arrays = 0
    for number, line in enumerate(lines, 1):
        if not (text := line.strip().strip(",")):
            continue
        if text in ("[", "{", "[{", "[["):  # one document, laid out over many lines
            text, line = text + "".join(lines), "\n"
        try:
            value = json.loads(text)
        except ValueError as error:
            if not line.endswith("\n"):
                raise CutOffError(("", -1) if text[0] == "[" and arrays else None) from None
            number += getattr(error, "lineno", 1) - 1
            place = f"line {number}, column {getattr(error, 'colno', 1)}"
            raise InputError(f"{place}: not valid JSON: {getattr(error, 'msg', error)}") from None
        many = isinstance(value, list) and bool(value) and isinstance(value[0], (dict, list))
        for item in value if many else [value]:
            yield (
                number,
                (arrays or None) if many else None,
                item if isinstance(item, dict) else {"errors": item},
            )
        arrays += many


def _as_number(value: Any) -> Any:
    if isinstance(value, str):
        return parse_number(value)
    return np.nan if value is None else value if isinstance(value, (int, float)) else None


def from_lists(rows: list[Row]) -> Errors:
    cases = len(rows[0][2] or ())
    numbers: list[Any] = []
    for _, line, errors in rows:
        if not errors or len(errors) != cases:
            raise InputError(
                f"line {line}: an individual has {len(errors or ())} errors, "
                f"but the first has {cases}"
            )
        if not set(map(type, errors)) <= {int, float}:
            given, errors = errors, [_as_number(value) for value in errors]
            if None in errors:
                case = errors.index(None)
                raise InputError(f"line {line}, case {case}: {given[case]!r:.40} is not a number")
        numbers += errors
    return exact_values(numbers).reshape(len(rows), cases)
