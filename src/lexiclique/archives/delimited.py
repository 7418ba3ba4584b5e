"""CSV and its kin, as Clojush, R, pandas and spreadsheets write them.

A row's cases are cut out as one piece of text, and each different piece is parsed once: a
population is full of clones, and a log's other columns can be far longer than its errors.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import TypeAlias

from lexiclique import limits
from lexiclique.archives.columns import Layout, choose_columns, plain
from lexiclique.archives.generation import CutOffError, Generation, Key, Reading, Row, assemble
from lexiclique.archives.numbers import BadLineError, parse_lines, parse_number
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, rounded

Record: TypeAlias = tuple[int, str]  # its first line's number, and its text

_SEPARATORS = "\t;|, "  # the rarer in text, the earlier
_QUOTED = "\x1f"  # stands for a separator inside quotes
_SAMPLE = 40
_LONGEST_RECORD = 100_000_000


def read_delimited(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    records = _records(lines)
    sample: list[Record] = []
    try:
        sample.extend(islice(records, _SAMPLE))
    except EOFError as cut:
        records = _raising(cut)
    table = _Table(sample, reading)
    rows = table.rows(chain(sample[table.start :], records))
    return assemble(rows, table.to_matrix, table.layout.description, reading)


def _raising(error: Exception) -> Iterator[Record]:
    yield from ()
    raise error


def _records(lines: Iterable[str]) -> Iterator[Record]:
    """The lines that hold something, joined where a quoted field runs over several."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if '"' in line and line.count('"') % 2:
            parts, length = [line], 0
            for _, more in numbered:
                parts.append(more)
                if more.count('"') % 2 or (length := length + len(more)) > _LONGEST_RECORD:
                    break
            line = "".join(parts)
            if line.count('"') % 2 and line.endswith("\n") and len(parts) > _SAMPLE:
                raise InputError(f"line {number}: a quote is opened and never closed")
        if line[0].isalnum() or line.strip(_SEPARATORS + '"\n'):
            yield number, line


def _unquoted(text: str, separator: str) -> str:
    """The record with its quotes resolved, so that splitting it gives its fields."""
    if '"' in text:
        pieces = text.split('"')
        pieces[1::2] = [piece.replace(separator, _QUOTED) for piece in pieces[1::2]]
        pieces[2:-1:2] = [piece or '"' for piece in pieces[2:-1:2]]
        text = "".join(pieces).replace("\n", " ")
    return " ".join(text.split()) if separator == " " else text


def _is_word(cell: str) -> bool:
    return parse_number(cell.replace(_QUOTED, ".").replace(",", ".")) is None


class _Table:
    def __init__(self, sample: list[Record], reading: Reading) -> None:
        if not sample:
            raise InputError("it is empty")
        if "\0" in sample[0][1]:
            raise InputError("it is not UTF-8 text; if it is UTF-16, save it again as UTF-8")
        self.separator = self._find_separator([text for _, text in sample])
        cells = [self._cells(text) for _, text in sample]
        usual = Counter(map(len, cells[-len(cells) // 2 :])).most_common(1)[0][0]
        self.start = next((i for i in range(len(cells)) if not self._is_title(cells, i, usual)), 0)
        first = cells[self.start]
        self.header = None
        if self._has_header(first, reading):
            self.header = sample[self.start][1]
            self.start += 1
            # R's write.table has no name for its column of row names.
            r_style = len(first) == usual - 1 and self.header.startswith('"')
            self.names = [""] * r_style + [first[0].lstrip("#% "), *first[1:]]
        else:
            self.names = [str(column + 1) for column in range(len(first))]
        body = [row for row in cells[self.start :] if len(row) == len(self.names)]
        if self.header is None and len(first) > 1 and not any(row[-1] for row in body):
            self.names[-1] = ""  # each line ends with a separator

        def is_text(column: int) -> bool:
            return bool(body) and all(_is_word(row[column]) for row in body)

        self.layout: Layout = choose_columns(self.names, is_text, reading)

    @staticmethod
    def _find_separator(texts: list[str]) -> str:
        for separator in _SEPARATORS:
            having = sum(
                separator in _unquoted(text, separator) for text in texts[-len(texts) // 2 :]
            )
            if having > len(texts) // 4:
                return separator
        return ","

    def _cells(self, text: str) -> list[str]:
        return [cell.strip() for cell in _unquoted(text, self.separator).split(self.separator)]

    @staticmethod
    def _is_title(cells: list[list[str]], i: int, usual: int) -> bool:
        """Words above the table: too few of them, or with the real header still to come."""
        words = sum(map(_is_word, cells[i]))
        filled = sum(map(bool, cells[i]))
        wordy = takewhile(lambda row: all(_is_word(c) or not c for c in row), cells[i + 1 : i + 6])
        header_follows = any(
            len(row) >= usual - 1 and sum(map(bool, row)) >= filled for row in wordy
        )
        return words > 0 and (header_follows or 2 * filled < usual or len(cells[i]) > 2 * usual)

    @staticmethod
    def _has_header(first: list[str], reading: Reading) -> bool:
        if reading.header is not None:
            return reading.header
        counted = [str(number) for number in range(len(first))]
        if first == counted and len(first) > 2:
            raise InputError(
                "its first row, 0, 1, 2 …, could be names or errors; give --header or --no-header"
            )
        words = [cell for cell in first if _is_word(cell)]
        numbers = [cell for cell in first if cell and not _is_word(cell)]
        # pandas names unnamed columns 0, 1, 2 …
        numbered = len(numbers) > 1 and numbers in (
            counted[: len(numbers)],
            counted[1 : len(numbers) + 1],
        )
        return (bool(words) and (numbered or not numbers)) or (
            first[0] == "" and first[1:] == counted[:-1] and numbered
        )

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        separator, layout, width = self.separator, self.layout, len(self.names)
        generation, run, first = layout.generation, layout.run, layout.cases[0]
        cases_come_last = layout.cases == list(range(first, width))
        splits = first if cases_come_last else -1
        for line, record in records:
            text = _unquoted(record, separator) if '"' in record or separator == " " else record
            cells = text.split(separator, splits)
            if record[-1] != "\n":
                self._check_last_line(line, record)
            if len(cells) != (first + 1 if cases_come_last else width):
                if record.startswith("#"):
                    continue
                raise self._wrong_length(line, text.count(separator) + 1)
            if record != self.header:
                errors = (
                    cells[-1]
                    if cases_come_last
                    else separator.join([cells[i] for i in layout.cases])
                )
                name = "" if run is None else cells[run].strip().replace(_QUOTED, separator)
                yield (
                    (name, None if generation is None else cells[generation].strip()),
                    line,
                    errors,
                )

    def _check_last_line(self, line: int, record: str) -> None:
        """A last line with no line break may be whole, or cut off, even inside its last number."""
        cells, layout = self._cells(record), self.layout
        whole = len(cells) >= len(self.names) and record.count('"') % 2 == 0
        if whole and layout.cases[-1] == len(cells) - 1:
            numbers = [parse_number(cells[i].replace(",", ".")) for i in layout.cases]
            whole = bool(cells[-1]) and numbers[-1] is not None
            totals = [
                c
                for name, c in zip(self.names, cells, strict=False)
                if plain(name) == "total-error"
            ]
            is_clojush = totals and plain(self.names[-1]).startswith("tc") and None not in numbers
            if whole and is_clojush and (total := parse_number(totals[0])) is not None:
                found = sum(map(rounded, numbers))
                whole = math.isclose(found, rounded(total), rel_tol=1e-12) or math.isnan(found)
        if whole:
            return
        if layout.generation is None and len(cells) < len(self.names):
            raise self._wrong_length(line, len(cells))
        key: Key | None = None
        if (
            layout.generation is not None
            and len(cells) > max(layout.generation, layout.run or 0) + 1
        ):
            key = ("" if layout.run is None else cells[layout.run]), cells[layout.generation]
        raise CutOffError(key)

    def _wrong_length(self, line: int, found: int) -> InputError:
        column = min(found, len(self.names)) + 1
        return InputError(
            f"line {line}, column {column}: the row has {found} fields, not {len(self.names)}"
        )

    def to_matrix(self, rows: list[Row]) -> Errors:
        cases, separator = self.layout.cases, self.separator
        limits.enforce(len(rows) * len(cases), limits.CELLS, "a generation (individuals × cases)")
        places: dict[str, int] = {}
        order = [places.setdefault(row[2], len(places)) for row in rows]

        lines = [text.replace(",", ".") for text in places] if separator == ";" else list(places)
        try:
            return parse_lines(lines, separator, len(cases))[order]
        except BadLineError as bad:
            line = rows[order.index(bad.line)][1]
            if bad.case is None:
                raise self._wrong_length(
                    line, len(self.names) + len(bad.cells) - len(cases)
                ) from None
            column, text = cases[bad.case], bad.cells[bad.case].strip().replace(_QUOTED, separator)
            raise InputError(
                f"line {line}, column {column + 1} ({self.names[column]}): {text!r:.40} is not a number"
            ) from None
