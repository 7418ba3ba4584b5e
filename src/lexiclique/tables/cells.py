"""Numbers and lists of numbers, as programs write them into a cell."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from numbers import Real
from typing import Any

QUOTED = "\x01"  # stands for a separator inside quotes
# The rows that a table's layout is judged from. More see rarer cells, but delay the first result.
SAMPLE_ROWS = 40

_MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "nil", "none", "<na>", "##nan"}
_INFINITE = re.compile(r"(?:##)?([+-]?)(?:inf|infinity|∞)")
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,9})?", re.ASCII)
_RATIO = re.compile(r"([+-]?\d{1,4000})/(0*[1-9]\d{0,4000})", re.ASCII)
_NUMPY_SCALAR = re.compile(r"np\.(?:\w+\(([^()]*)\)|(true|false)_)", re.IGNORECASE)
_CONSTRUCTOR = re.compile(
    r"(?:np\.|jnp\.)?(?:array|tensor|c|list)\((.*?)(?:\W\s*dtype=.*)?\)?", re.IGNORECASE | re.DOTALL
)
_BRACKETS = {"[": "]", "(": ")", "{": "}"}
_BETWEEN_ITEMS = re.compile(rf"\s*[,;|{QUOTED}]\s*|\s+")
_DECIMAL_COMMA = re.compile(rf"[+-]?\d[\d.]*[,{QUOTED}]\d+(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED_THOUSANDS = re.compile(r"[+-]?\d{1,3}(\.\d{3})+")


class Kind(Enum):
    EMPTY = auto()
    NUMBERS = auto()
    PAIRS = auto()  # such as `1,5`: a list of two, or a number with a decimal comma
    LISTS = auto()
    TEXT = auto()


def parse_number(text: str) -> Decimal | Fraction | float | None:
    """The exact value; NaN for a failed evaluation; None if the text is not a number."""
    text = text.strip().lower().replace("−", "-")
    if scalar := _NUMPY_SCALAR.fullmatch(text):
        text = _inside_scalar(scalar)
    if text in _MISSING:
        return math.nan
    if text in ("true", "false"):
        return Decimal(text == "true")
    if infinite := _INFINITE.fullmatch(text):
        return float(f"{infinite[1]}inf")
    if ratio := _RATIO.fullmatch(text):
        return Fraction(int(ratio[1]), int(ratio[2]))
    text = text[:-1] if text[-1] in "nm" else text  # Clojure's big numbers
    return Decimal(text) if _DECIMAL.fullmatch(text) else None


def _inside_scalar(scalar: re.Match[str]) -> str:
    """The 3 of `np.int64(3)`. An empty one gives a word, so that it is not read as missing."""
    return scalar[1] or scalar[2] or "?"


def _is_word(cell: str) -> bool:
    return (
        parse_number(cell) is None
        and not _DECIMAL_COMMA.fullmatch(cell.strip())
        and not _GROUPED_THOUSANDS.fullmatch(cell.strip())
    )


def is_name(cell: str) -> bool:
    """Whether a cell could be part of a header or a title, being no number and no list of them."""
    if not cell.startswith(("[", "(")):
        return _is_word(cell)
    # One number in brackets can be a name, as R's [,1] is.
    items = [item for item in split_list(cell) if item][:2]
    return len(items) < 2 or not all(map(_is_numeric, items))


def split_list(text: str) -> list[str]:
    """The items of a list, with or without brackets. One that is never closed ends in `...`."""
    text = text.strip()
    if "np." in text:
        text = _NUMPY_SCALAR.sub(_inside_scalar, text)
    if made := _CONSTRUCTOR.fullmatch(text):
        text = made[1]
    while closing := _BRACKETS.get(text[:1]):
        text = text[1:-1].strip() if text.endswith(closing) else f"{text[1:]} ..."
    items = _BETWEEN_ITEMS.split(text.strip())
    return items if items[-1] else items[:-1]  # a last comma adds no item


def kind_of(cells: Iterable[Any]) -> Kind:
    """What a column holds, judged from some cells. They may be text or typed values."""
    kinds = set(map(_kind_of_cell, cells))
    order = (Kind.LISTS, Kind.PAIRS, Kind.NUMBERS, Kind.TEXT)
    return next((kind for kind in order if kind in kinds), Kind.EMPTY)


def _kind_of_cell(cell: Any) -> Kind:
    if cell is None or type(cell).__name__ == "NAType":
        return Kind.EMPTY
    if isinstance(cell, (Real, Decimal)) or type(cell).__name__ in ("bool", "bool_"):
        return Kind.EMPTY if cell != cell else Kind.NUMBERS
    if not isinstance(cell, str):
        is_sequence = hasattr(cell, "__len__") and not isinstance(cell, (dict, bytes)) and len(cell)
        return Kind.LISTS if is_sequence and _is_numeric(next(iter(cell))) else Kind.TEXT
    if cell.strip().lower() in _MISSING:
        return Kind.EMPTY
    if _DECIMAL_COMMA.fullmatch(cell.strip()):
        return Kind.PAIRS
    if not _is_word(cell):
        return Kind.NUMBERS
    # A list if most of its first few items are numbers.
    items = [item for item in split_list(cell[:2000])[:8] if item.strip(".…")]
    return Kind.LISTS if items and 2 * sum(map(_is_numeric, items)) > len(items) else Kind.TEXT


def _is_numeric(item: Any) -> bool:
    if isinstance(item, str):
        return parse_number(item) is not None
    return _kind_of_cell(item) != Kind.TEXT
