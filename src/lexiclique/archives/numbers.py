"""Numbers as logs write them. A generation is int64 if every value fits, else float64."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from lexiclique import _core
from lexiclique.archives.generation import Row
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, has_fractions, rounded

_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "nil", "none", "<na>", "##nan"}
_INFINITE = re.compile(r"(?:##)?([+-]?)(?:inf|infinity|∞)")
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,9})?", re.ASCII)
_RATIO = re.compile(r"([+-]?\d+)/(0*[1-9]\d*)", re.ASCII)


class BadLineError(Exception):
    """A line has the wrong number of cells or, if `case` is given, no number there."""

    def __init__(self, line: int, cells: list[str], case: int | None = None) -> None:
        self.line, self.cells, self.case = line, cells, case


def parse_number(text: str) -> Decimal | Fraction | float | None:
    """The exact value; NaN for a failed evaluation; None if the text is not a number."""
    text = text.strip().lower().replace("−", "-")
    if text in _MISSING:
        return np.nan
    if text in ("true", "false"):
        return Decimal(text == "true")
    if infinite := _INFINITE.fullmatch(text):
        return float(f"{infinite[1]}inf")
    if ratio := _RATIO.fullmatch(text):
        return Fraction(Decimal(ratio[1])) / Fraction(Decimal(ratio[2]))
    text = text[:-1] if text[-1] in "nm" else text  # Clojure's big numbers
    return Decimal(text) if _DECIMAL.fullmatch(text) else None


def parse_lines(lines: list[str], separator: str, cases: int) -> Errors:
    """A row from each line. The core reads the plain numbers, and the rest are read here."""
    integers, leftovers = _core.read_integers(lines, separator, cases)
    if not leftovers:
        return integers
    values, leftovers = _core.read_doubles(lines, separator, cases)
    parse = cache(parse_number)
    for line, places in leftovers:
        if len(cells := lines[line].split(separator)) != cases:
            raise BadLineError(line, cells)
        for case in places.tolist():
            if (number := parse(cells[case])) is None:
                raise BadLineError(line, cells, case)
            values[line, case] = rounded(number)
    if _whole_but_rounded(values):
        return exact_values(
            [parse(cell) for line in lines for cell in line.split(separator)]
        ).reshape(values.shape)
    return as_integers_if_whole(values)


def exact_values(numbers: Sequence[Any]) -> Errors:
    """An array of Python numbers, among which integers keep every digit if all are integers."""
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
    return not has_fractions(values) and 2**53 <= np.abs(values).max() <= 2**63


def as_number(value: Any) -> Any:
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
            given, errors = errors, [as_number(value) for value in errors]
            if None in errors:
                case = errors.index(None)
                raise InputError(f"line {line}, case {case}: {given[case]!r:.40} is not a number")
        numbers += errors
    return exact_values(numbers).reshape(len(rows), cases)
