"""JSON and JSON Lines: individuals with named fields, whose error vector may be one list."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lexiclique.archives.assembly import assemble
from lexiclique.archives.columns import Kind, choose_columns, holds_errors
from lexiclique.archives.generation import CutOffError, Generation, NotAnArchiveError, Reading, Row
from lexiclique.archives.numbers import as_number, from_lists
from lexiclique.exceptions import InputError


def read_json(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    individuals = _individuals(iter(lines))
    if not (start := list(islice(individuals, 1))):
        raise InputError("it holds no individuals")
    names, values = list(start[0][2]), list(start[0][2].values())
    if reading.columns is None and not any(map(holds_errors, names)):
        start.extend(islice(individuals, 1))
        if len(start) == 1:
            raise NotAnArchiveError("it is one object; if that is an individual, give --columns")

    def kind_of(column: int) -> Kind:
        value = values[column]
        if isinstance(value, list) and value:
            is_numeric = holds_errors(names[column]) or as_number(value[0]) is not None
            return "lists" if is_numeric else "text"
        return "numbers" if isinstance(value, int | float | None) else "text"

    layout = choose_columns(names, kind_of, reading)

    def rows() -> Iterator[Row]:
        for line, array, individual in chain(start, individuals):
            try:
                errors = [individual[names[i]] for i in layout.cases]
                number = (
                    array
                    if layout.generation is None
                    else str(individual[names[layout.generation]])
                )
                key = number, *(str(individual[names[i]]) for i in layout.labels)
            except KeyError as error:
                raise InputError(f"line {line}: an individual has no {error}") from None
            yield key, line, errors[0] if layout.is_list and isinstance(errors[0], list) else errors

    return assemble(rows(), from_lists, layout, reading)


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
                raise CutOffError((-1,) if text[0] == "[" and arrays else None) from None
            number += getattr(error, "lineno", 1) - 1
            place = f"line {number}, column {getattr(error, 'colno', 1)}"
            raise InputError(f"{place}: not valid JSON: {getattr(error, 'msg', error)}") from None
        many = isinstance(value, list) and bool(value) and isinstance(value[0], (dict, list))
        if isinstance(value, dict) and (matrix := _matrix_in(value)):
            value, many = [value | {matrix: row} for row in value[matrix]], True
        for item in value if many else [value]:
            yield (
                number,
                (arrays or None) if many else None,
                item if isinstance(item, dict) else {"errors": item},
            )
        arrays += many


def _matrix_in(fields: dict[str, Any]) -> str | None:
    """The field, if any, that holds a whole generation's errors."""
    for name, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], list) and holds_errors(name):
            return name
    return None
