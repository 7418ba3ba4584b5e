"""JSON and JSON Lines: individuals with named fields, whose error vector may be one list."""

import io
import json
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain, islice
from typing import Any, NamedTuple

from lexiclique import limits
from lexiclique.archives.assembly import assemble
from lexiclique.archives.generation import CutOffError, Generation, Reading, Row, until_cut
from lexiclique.archives.numbers import from_lists
from lexiclique.exceptions import InputError
from lexiclique.tables.cells import SAMPLE_ROWS
from lexiclique.tables.columns import Layout, NotAnArchiveError, choose_columns
from lexiclique.tables.names import Role, family, role_of


class Individual(NamedTuple):
    line: int
    fields: dict[str, Any]
    array: int | None = (
        None  # in a log with an array for each generation, which; None for the first
    )


def read_json(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    return read_individuals(_individuals(iter(lines)), reading)


def read_individuals(individuals: Iterator[Individual], reading: Reading) -> Iterator[Generation]:
    cuts: list[EOFError] = []
    sample = list(until_cut(islice(individuals, SAMPLE_ROWS), cuts))
    if not sample:
        raise cuts[0] if cuts else NotAnArchiveError("it holds no individuals")
    names = list(dict.fromkeys(chain.from_iterable(each.fields for each in sample)))
    if len(sample) == 1 and not reading.choice.columns and Role.ERRORS not in map(role_of, names):
        option = reading.spell("columns")
        raise NotAnArchiveError(f"it is one object; if that is an individual, give {option}")
    layout = choose_columns(
        names, lambda column: [each.fields.get(names[column]) for each in sample], reading.choice
    )
    kept = layout.kept
    seen = set(names)
    has_field_per_case = not layout.is_list

    def rows() -> Iterator[Row]:
        for line, fields, array in chain(sample, individuals):
            if has_field_per_case and not fields.keys() <= seen:
                _refuse_new_cases(fields.keys() - seen, line, layout, reading)
                seen.update(fields)
            try:
                errors = [fields[names[column]] for column in layout.cases]
                number = (
                    array if layout.generation is None else str(fields[names[layout.generation]])
                )
                key = number, *(str(fields[names[column]]) for column in layout.labels)
            except KeyError as error:
                raise InputError(f"line {line}: an individual has no {error}") from None
            cells = {column: fields.get(names[column]) for column in kept}
            yield Row(key, line, errors[0] if layout.is_list else errors, cells)
        if cuts:
            raise cuts[0]

    return assemble(rows(), from_lists, layout, reading)


def _refuse_new_cases(new_names: set[str], line: int, layout: Layout, reading: Reading) -> None:
    """The cases were chosen from the first individuals, so a further one would be left out."""
    patterns = reading.choice.columns
    families = {family(layout.names[column]) for column in layout.cases}
    for name in sorted(map(str, new_names)):
        if patterns is None:
            is_case = family(name) in families
        else:
            is_case = any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
        if is_case:
            raise InputError(
                f"line {line}: an individual has {name!r}, which the first ones lack; if the "
                "cases change, write each individual's errors as one list"
            )


def _individuals(lines: Iterator[str]) -> Iterator[Individual]:
    arrays = 0
    for number, line in enumerate(lines, 1):
        text = line.strip().strip(",")
        if not text:
            continue
        is_whole_line = line.endswith("\n")
        if text in ("[", "{", "[{", "[["):  # one document, laid out over many lines
            text, is_whole_line = _document(text, lines), True
        try:
            value = json.loads(text)
        except ValueError as error:
            if not is_whole_line:
                # A further array is a new generation, so it gets a key that no row has.
                key = (-1,) if text[0] == "[" and arrays else None
                raise CutOffError(key) from None
            at_line = number + getattr(error, "lineno", 1) - 1
            place = f"line {at_line}, column {getattr(error, 'colno', 1)}"
            raise InputError(f"{place}: not valid JSON: {getattr(error, 'msg', error)}") from None
        matrix_field = _matrix_in(value) if isinstance(value, dict) else None
        if matrix_field:
            value = [value | {matrix_field: row} for row in value[matrix_field]]
        if isinstance(value, list) and value and isinstance(value[0], (dict, list)):
            yield from (Individual(number, _as_fields(item), arrays or None) for item in value)
            arrays += 1
        else:
            yield Individual(number, _as_fields(value))


def _document(start: str, lines: Iterator[str]) -> str:
    text = io.StringIO()
    for line in chain([start], lines):
        text.write(line)
        limits.enforce(text.tell(), limits.JSON_LENGTH, "a JSON value (characters)")
    return text.getvalue()


def _as_fields(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"errors": value}


def _matrix_in(fields: dict[str, Any]) -> str | None:
    """The field, if any, that holds a whole generation's errors."""
    for name, value in fields.items():
        is_matrix = isinstance(value, list) and value and isinstance(value[0], list)
        if is_matrix and role_of(name) == Role.ERRORS:
            return name
    return None
