"""Numbers as logs write them. A generation is int64 if every value fits, else float64."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from lexiclique.population import Errors, has_fractions, rounded

_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "nil", "none", "<na>", "##nan"}
_INFINITE = re.compile(r"(?:##)?([+-]?)(?:inf|infinity|∞)")
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,9})?", re.ASCII)
_RATIO = re.compile(r"([+-]?\d+)/(0*[1-9]\d*)", re.ASCII)


class NotANumberError(Exception):
    def __init__(self, place: int, text: str) -> None:
        self.place, self.text = place, text


def parse_number(text: str) -> Decimal | Fraction | float | None:
    """The exact value; NaN for a failed evaluation; None if the text is not a number."""
    text = text.strip().lower().replace("−", "-")
    if text in _MISSING:
        return np.nan
    if infinite := _INFINITE.fullmatch(text):
        return float(f"{infinite[1]}inf")
    if ratio := _RATIO.fullmatch(text):
        return Fraction(Decimal(ratio[1])) / Fraction(Decimal(ratio[2]))
    text = text[:-1] if text[-1] in "nm" else text  # Clojure's big numbers
    return Decimal(text) if _DECIMAL.fullmatch(text) else None


def parse_lines(text: str) -> Errors:
    """One number from each line. As a single column, even wide tables are read at full speed."""
    data = f"cell\n{text}\n".encode()

    def read(dtype: Any) -> pl.Series:
        return pl.read_csv(
            data, schema={"cell": dtype}, separator="\0", quote_char=None
        ).to_series()

    try:
        values = read(pl.Float64 if b"." in data else pl.Int64).to_numpy()
    except pl.exceptions.ComputeError:
        cells = read(pl.String).fill_null("")
        parsed = cells.cast(pl.Float64, strict=False)
        values = parsed.to_numpy().copy()
        odd = parsed.is_null().arg_true()
        known: dict[str, float] = {}
        for place, cell in zip(odd, cells.gather(odd), strict=True):
            if cell not in known:
                if (number := parse_number(cell)) is None:
                    raise NotANumberError(place, cell) from None
                known[cell] = rounded(number)
            values[place] = known[cell]
    if values.dtype.kind == "f" and _whole_but_rounded(values):
        return exact_values([parse_number(cell) for cell in text.split("\n")])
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
