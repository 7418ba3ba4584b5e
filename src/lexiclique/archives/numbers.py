"""Numbers as logs write them. A generation is int64 if every value fits, else float64."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from lexiclique import _core, limits
from lexiclique.archives.generation import Row
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, has_fractions, rounded
from lexiclique.tables.cells import parse_number, split_list


class BadLineError(Exception):
    """A line has the wrong number of cells or, if `case` is given, no number there."""

    def __init__(self, line: int, cells: list[str], case: int | None = None) -> None:
        self.line, self.cells, self.case = line, cells, case


def parse_lines(lines: list[str], separator: str, cases: int) -> Errors:
    """A row from each line. The core reads the plain numbers, and the rest are read here."""
    integers, leftovers = _core.read_integers(lines, separator, cases)
    if not leftovers:
        return integers
    values, leftovers = _core.read_doubles(lines, separator, cases)
    parse = cache(parse_number)
    for line, places in leftovers:
        cells = lines[line].split(separator)
        if len(cells) != cases:
            raise BadLineError(line, cells)
        for case in places.tolist():
            number = parse(cells[case])
            if number is None:
                raise BadLineError(line, cells, case)
            values[line, case] = rounded(number)
    if _whole_but_rounded(values):
        numbers = [parse(cell) for line in lines for cell in line.split(separator)]
        return exact_values(numbers).reshape(values.shape)
    return as_integers_if_whole(values)


def exact_values(numbers: Sequence[Any]) -> Errors:
    """Python numbers as an array: int64, with every digit, if all fit that, and else float64."""
    try:
        values = np.array(numbers, np.float64)
    except OverflowError:
        values = np.array([np.nan if number is None else rounded(number) for number in numbers])
    if _whole_but_rounded(values) and all(n == int(n) and -(2**63) <= n < 2**63 for n in numbers):
        return np.array([int(number) for number in numbers], np.int64)
    return as_integers_if_whole(values)


def as_integers_if_whole(values: Errors) -> Errors:
    whole = values.dtype.kind == "f" and not has_fractions(values) and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _whole_but_rounded(values: Errors) -> bool:
    """Whether these floats may stand for integers that int64 would hold more exactly."""
    return not has_fractions(values) and 2**53 <= np.abs(values).max() <= 2**63


def as_number(value: Any) -> Any:
    """A cell as a number: NaN if it is missing, and None if it holds something else."""
    if isinstance(value, str):
        return parse_number(value)
    if value is None:
        return np.nan
    return value if isinstance(value, (int, float, Decimal, Fraction)) else None


def from_lists(rows: list[Row]) -> Errors:
    """The matrix of rows whose errors are each a list, or the text of one."""
    parse = cache(as_number)
    numbers: list[Any] = []
    cases = None
    for row in rows:
        errors = split_list(row.errors) if isinstance(row.errors, str) else row.errors
        if not isinstance(errors, (list, tuple)):
            errors = [] if errors is None else [errors]
        if not set(map(type, errors)) <= {int, float}:
            errors = _as_numbers(errors, parse, row.line)
        cases = cases or len(errors)
        if not errors or len(errors) != cases:
            first = f", but the first has {cases}" if cases else ""
            raise InputError(f"line {row.line}: an individual has {len(errors)} errors{first}")
        numbers += errors
        limits.enforce(len(rows) * cases, limits.CELLS, "a generation (individuals × cases)")
    return exact_values(numbers).reshape(len(rows), -1)


def _as_numbers(items: Sequence[Any], parse: Callable[[str], Any], line: int) -> list[Any]:
    numbers = [parse(item) if isinstance(item, str) else as_number(item) for item in items]
    if any(number is None for number in numbers):
        case = next(place for place, number in enumerate(numbers) if number is None)
        if any(isinstance(item, str) and item.endswith(("...", "…")) for item in items):
            raise InputError(
                f"line {line}: its list of errors is cut short; write it whole, as tolist() does"
            )
        raise InputError(f"line {line}, case {case}: {items[case]!r:.40} is not a number")
    return numbers
