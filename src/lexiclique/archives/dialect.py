"""How a delimited file is written: its quotes, its separator, and where its rows begin."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from lexiclique import limits
from lexiclique.archives.generation import Reading
from lexiclique.exceptions import InputError
from lexiclique.tables.cells import QUOTED, Kind, is_name, kind_of
from lexiclique.tables.names import Role, role_of


class Record(NamedTuple):
    line: int  # the number of its first line
    text: str


Numbered: TypeAlias = tuple[int, str]  # a Record as a plain pair, which is far quicker to make

_SEPARATORS = "\t;|, "  # of two that fit equally well the earlier wins, being rarer in text
# A quote opens only where a field starts.
_QUOTATION = re.compile(f'"(?<![^{_SEPARATORS}:]")([^"]*+(?:""[^"]*+)*+)("?)')


def read_records(lines: Iterable[str], empty_rows: list[Record]) -> Iterator[Numbered]:
    """The lines that hold something, joined where a quoted field runs over several.

    Lines with nothing but separators go to `empty_rows`.
    """
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        is_odd = '"' in line and line.count('"') % 2
        if is_odd and not all(end for _, end in _QUOTATION.findall(line)):
            line = _joined(number, line, numbered)
        if line[0].isalnum() or line.strip(_SEPARATORS + '"\n'):
            yield number, line
        elif line.strip(" \n") and len(empty_rows) < limits.ROWS:
            empty_rows.append(Record(number, line))


def _joined(number: int, first: str, following: Iterator[tuple[int, str]]) -> str:
    parts, length = [first], 0
    for _, line in following:
        parts.append(line)
        length += len(line)
        if line.count('"') % 2 or length > limits.LINE_LENGTH:
            break
    text = "".join(parts)
    if text.count('"') % 2 and text.endswith("\n"):
        raise InputError(f"line {number}: a quote is opened and never closed")
    return text


def unquoted(text: str, separator: str) -> str:
    """The record with its quotes resolved, so that splitting it gives its fields."""
    if '"' in text:
        text = _QUOTATION.sub(
            lambda field: field[1].replace(separator, QUOTED).replace('""', '"').replace("\n", " "),
            text,
        )
    return " ".join(text.split()) if separator == " " else text


def split(text: str, separator: str) -> list[str]:
    return [cell.strip() for cell in unquoted(text, separator).split(separator)]


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Record | None
    names: list[str]  # without a header, the columns are numbered from 1
    start: int  # the place in the sample of the first row
    body: list[list[str]]  # the sample's rows that have a cell for each name


def find_dialect(sample: list[Record], reading: Reading) -> Dialect:
    if "\0" in sample[0].text:
        raise InputError("it is not UTF-8 text; save a workbook or UTF-16 text as CSV in UTF-8")
    separator = reading.separator or max(_SEPARATORS, key=lambda sign: _fit(sample, sign))
    cells = [split(text, separator) for _, text in sample]
    usual = _usual_width(cells)
    start = next((i for i in range(len(cells)) if not _is_title(cells, i, usual)), 0)
    first, header = cells[start], None
    has_header = _is_header(first, reading) if reading.header is None else reading.header
    if has_header:
        header, start = sample[start], start + 1
        names = [first[0].lstrip("#% "), *first[1:]]
        if len(first) == usual - 1 and header.text.startswith('"'):
            names.insert(0, "")  # R's write.table has no name for its column of row names
    else:
        names = [str(column + 1) for column in range(len(first))]
    body = [row for row in cells[start:] if len(row) == len(names)]
    if header is None and len(first) > 1 and not any(row[-1] for row in body):
        names[-1] = ""  # each line ends with a separator
    return Dialect(separator, header, names, start, body)


def counts_up(cells: list[str]) -> bool:
    """Whether they are 0, 1, 2 … or 1, 2, 3 …"""
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells in the later half of the rows, which is past any titles."""
    [(width, _)] = Counter(map(len, rows[-len(rows) // 2 :])).most_common(1)
    return width


class _Fit(NamedTuple):
    """How well a sign would serve as the separator. The earlier fields count for more."""

    splits: bool = False  # into cells, some of which hold numbers
    rows_of_usual_width: int = 0
    share_of_numbers: float = 0
    is_fallback: bool = False  # no sign splits a table of one column, and the comma is taken


def _fit(sample: list[Record], separator: str) -> _Fit:
    rows = [unquoted(record.text, separator).split(separator) for record in sample]
    usual = _usual_width(rows)
    typical = next(row for row in reversed(rows) if len(row) == usual)
    cells = typical[:20] + typical[20:][-20:]  # both ends of a wide row
    numeric = sum(kind_of([cell]) in (Kind.NUMBERS, Kind.PAIRS, Kind.EMPTY) for cell in cells)
    lists = sum(kind_of([cell]) == Kind.LISTS for cell in cells)
    if usual == 1 or numeric + lists == 0:
        return _Fit(is_fallback=separator == ",")
    return _Fit(
        splits=True,
        rows_of_usual_width=sum(len(row) == usual for row in rows),
        share_of_numbers=numeric / len(cells),
    )


def _is_title(cells: list[list[str]], i: int, usual: int) -> bool:
    """Whether row `i` is text above the table: too short or long for it, or above its header."""
    row = cells[i]
    is_full = len(row) >= max(2, usual - 1) and all(row[1:])
    if is_full and Role.GENERATION in map(role_of, row[:50]):
        return False
    words, filled = sum(map(is_name, row)), sum(map(bool, row))
    wordy = takewhile(lambda below: all(is_name(c) or not c for c in below), cells[i + 1 : i + 6])
    header_follows = any(
        len(below) >= usual - 1 and sum(map(bool, below)) >= filled for below in wordy
    )
    is_sparse = 2 * filled < usual and (words == filled or len(row) != usual)
    return words > 0 and (header_follows or is_sparse or len(row) > 2 * usual)


def _is_header(first: list[str], reading: Reading) -> bool:
    if counts_up(first) and int(first[-1]) > (1 if first[0] == "0" else 3):
        raise InputError(
            f"its first row, {', '.join(first[:3])} …, could be names or errors; give "
            f"{reading.spell('header', True)} or {reading.spell('header', False)}"
        )
    numbers = [cell for cell in first if cell and not is_name(cell)]
    is_numbered = len(numbers) > 1 and counts_up(numbers)  # as pandas names unnamed columns
    if any(map(is_name, first)):
        return is_numbered or not numbers
    return is_numbered and first == ["", *numbers] and numbers[0] == "0"
