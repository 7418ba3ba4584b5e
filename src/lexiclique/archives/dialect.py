"""How a delimited file is written: its quotes, its separator, and where its header and
rows begin."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeAlias

from lexiclique.archives.numbers import parse_number
from lexiclique.exceptions import InputError

Record: TypeAlias = tuple[int, str]  # its first line's number, and its text

QUOTED = "\x1f"  # stands for a separator inside quotes
SAMPLE = 40  # records
_SEPARATORS = "\t;|, "  # the rarer in text, the earlier
_LONGEST_RECORD = 100_000_000
# A quote opens only where a field starts.
_QUOTATION = re.compile(f'"(?<![^{_SEPARATORS}]")([^"]*+(?:""[^"]*+)*+)("?)')


def read_records(lines: Iterable[str], hollow: list[int]) -> Iterator[Record]:
    """The lines that hold something, joined where a quoted field runs over several. Those with
    nothing but separators are noted in `hollow`."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if (
            '"' in line
            and line.count('"') % 2
            and not all(end for _, end in _QUOTATION.findall(line))
        ):
            parts, length = [line], 0
            for _, more in numbered:
                parts.append(more)
                if more.count('"') % 2 or (length := length + len(more)) > _LONGEST_RECORD:
                    break
            line = "".join(parts)
            if line.count('"') % 2 and line.endswith("\n"):
                raise InputError(f"line {number}: a quote is opened and never closed")
        if line[0].isalnum() or line.strip(_SEPARATORS + '"\n'):
            yield number, line
        elif line.strip(" \n"):
            hollow.append(number)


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


def is_word(cell: str) -> bool:
    return parse_number(cell.replace(QUOTED, ".").replace(",", ".")) is None


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: str | None  # as it is written
    names: list[str]  # without a header, the columns are numbered from 1
    start: int  # the place in the sample of the first row
    body: list[list[str]]  # the sample's rows that have a cell for each name


def find_dialect(sample: list[Record], has_header: bool | None) -> Dialect:
    if "\0" in sample[0][1]:
        raise InputError("it is not UTF-8 text; save a workbook or UTF-16 text as CSV in UTF-8")
    separator = _find_separator([text for _, text in sample])
    cells = [split(text, separator) for _, text in sample]
    usual = Counter(map(len, cells[-len(cells) // 2 :])).most_common(1)[0][0]
    start = next((i for i in range(len(cells)) if not _is_title(cells, i, usual)), 0)
    first, header = cells[start], None
    if _is_header(first) if has_header is None else has_header:
        header, start = sample[start][1], start + 1
        # R's write.table has no name for its column of row names.
        r_style = len(first) == usual - 1 and header.startswith('"')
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


def _find_separator(texts: list[str]) -> str:
    for separator in _SEPARATORS:
        having = sum(separator in unquoted(text, separator) for text in texts[-len(texts) // 2 :])
        if having > len(texts) // 4:
            return separator
    return ","


def _is_title(cells: list[list[str]], i: int, usual: int) -> bool:
    """Words above the table: too few of them, or with the real header still to come."""
    if (
        len(cells[i]) >= max(2, usual - 1)
        and {"generation", "gen"} & {cell.lower() for cell in cells[i]}
        and all(cells[i][1:])
    ):
        return False
    words, filled = sum(map(is_word, cells[i])), sum(map(bool, cells[i]))
    wordy = takewhile(lambda row: all(is_word(c) or not c for c in row), cells[i + 1 : i + 6])
    header_follows = any(len(row) >= usual - 1 and sum(map(bool, row)) >= filled for row in wordy)
    is_sparse = 2 * filled < usual and (words == filled or len(cells[i]) != usual)
    return words > 0 and (header_follows or is_sparse or len(cells[i]) > 2 * usual)


def _is_header(first: list[str]) -> bool:
    if counts_up(first) and int(first[-1]) > (1 if first[0] == "0" else 3):
        raise InputError(
            f"its first row, {', '.join(first[:3])} …, could be names or errors; give --header "
            "or --no-header"
        )
    numbers = [cell for cell in first if cell and not is_word(cell)]
    is_numbered = len(numbers) > 1 and counts_up(numbers)  # as pandas names unnamed columns
    if any(map(is_word, first)):
        return is_numbered or not numbers
    return is_numbered and first == ["", *numbers] and numbers[0] == "0"
