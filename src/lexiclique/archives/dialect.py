"""How a delimited file is written: its quotes, its separator, and where its header and
rows begin."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from lexiclique import limits
from lexiclique.archives.generation import Reading
from lexiclique.exceptions import InputError
from lexiclique.tables.cells import QUOTED, Kind, is_word, kind_of
from lexiclique.tables.names import Role, role_of


class Record(NamedTuple):
    line: int  # the number of its first line
    text: str


SAMPLE = 40  # records
_SEPARATORS = "\t;|, "  # the rarer in text, the earlier
# A quote opens only where a field starts.
_QUOTATION = re.compile(f'"(?<![^{_SEPARATORS}:]")([^"]*+(?:""[^"]*+)*+)("?)')


def read_records(lines: Iterable[str], hollow: list[Record]) -> Iterator[Record]:
    """The lines that hold something, joined where a quoted field runs over several. Those with
    nothing but separators go to `hollow`."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        is_odd = '"' in line and line.count('"') % 2
        if is_odd and not all(end for _, end in _QUOTATION.findall(line)):
            line = _joined(number, line, numbered)
        if line[0].isalnum() or line.strip(_SEPARATORS + '"\n'):
            yield Record(number, line)
        elif line.strip(" \n") and len(hollow) < limits.ROWS:
            hollow.append(Record(number, line))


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
    usual = Counter(map(len, cells[-len(cells) // 2 :])).most_common(1)[0][0]
    start = next((i for i in range(len(cells)) if not _is_title(cells, i, usual)), 0)
    first, header = cells[start], None
    if _is_header(first, reading) if reading.header is None else reading.header:
        header, start = sample[start], start + 1
        # R's write.table has no name for its column of row names.
        r_style = len(first) == usual - 1 and header.text.startswith('"')
        names = [""] * r_style + [first[0].lstrip("#% "), *first[1:]]
    else:
        names = [str(column + 1) for column in range(len(first))]
    body = [row for row in cells[start:] if len(row) == len(names)]
    if header is None and len(first) > 1 and not any(row[-1] for row in body):
        names[-1] = ""  # each line ends with a separator
    return Dialect(separator, header, names, start, body)


def counts_up(cells: list[str]) -> bool:
    """Whether they are 0, 1, 2 … or 1, 2, 3 …"""
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _fit(sample: list[Record], separator: str) -> tuple[bool, int, float, bool]:
    """How well a sign would serve: it must split the rows, as many as it can into the same number
    of cells, and then into numbers. With one column, none does, and the comma is taken."""
    rows = [unquoted(record.text, separator).split(separator) for record in sample]
    widths = [len(row) for row in rows]
    usual = Counter(widths[-len(widths) // 2 :]).most_common(1)[0][0]
    typical = next(row for row in reversed(rows) if len(row) == usual)
    cells = typical[:20] + typical[20:][-20:]
    numeric = sum(kind_of([cell]) in (Kind.NUMBERS, Kind.PAIRS, Kind.EMPTY) for cell in cells)
    lists = sum(kind_of([cell]) == Kind.LISTS for cell in cells)
    if usual == 1 or numeric + lists == 0:
        return False, 0, 0, separator == ","
    return True, widths.count(usual), numeric / len(cells), False


def _is_title(cells: list[list[str]], i: int, usual: int) -> bool:
    """Words above the table: too few of them, or with the real header still to come."""
    if (
        len(cells[i]) >= max(2, usual - 1)
        and Role.GENERATION in map(role_of, cells[i][:50])
        and all(cells[i][1:])
    ):
        return False
    words, filled = sum(map(is_word, cells[i])), sum(map(bool, cells[i]))
    wordy = takewhile(lambda row: all(is_word(c) or not c for c in row), cells[i + 1 : i + 6])
    header_follows = any(len(row) >= usual - 1 and sum(map(bool, row)) >= filled for row in wordy)
    is_sparse = 2 * filled < usual and (words == filled or len(cells[i]) != usual)
    return words > 0 and (header_follows or is_sparse or len(cells[i]) > 2 * usual)


def _is_header(first: list[str], reading: Reading) -> bool:
    if counts_up(first) and int(first[-1]) > (1 if first[0] == "0" else 3):
        raise InputError(
            f"its first row, {', '.join(first[:3])} …, could be names or errors; give "
            f"{reading.spell('header', True)} or {reading.spell('header', False)}"
        )
    numbers = [cell for cell in first if cell and not is_word(cell)]
    is_numbered = len(numbers) > 1 and counts_up(numbers)  # as pandas names unnamed columns
    if any(map(is_word, first)):
        return is_numbered or not numbers
    return is_numbered and first == ["", *numbers] and numbers[0] == "0"
