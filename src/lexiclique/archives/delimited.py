"""CSV and its kin, as Clojush, R, pandas and spreadsheets write them.

A row's cases are cut out as one piece of text, and each different piece is parsed once: a
population is full of clones, and a log's other columns can be far longer than its errors.
"""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lexiclique import limits
from lexiclique.archives.assembly import assemble
from lexiclique.archives.columns import Kind, choose_columns, plain
from lexiclique.archives.dialect import (
    QUOTED,
    SAMPLE,
    Record,
    counts_up,
    find_dialect,
    is_word,
    read_records,
    split,
    unquoted,
)
from lexiclique.archives.generation import (
    CutOffError,
    Generation,
    Key,
    Reading,
    Row,
)
from lexiclique.archives.numbers import BadLineError, from_lists, parse_lines, parse_number
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, rounded

_LIST_ITEM = re.compile(rf"[^\s,\[\](){QUOTED}]+")


def read_delimited(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    hollow: list[int] = []
    records = read_records(lines, hollow)
    sample: list[Record] = []
    try:
        sample.extend(islice(records, SAMPLE))
    except EOFError as cut:
        records = _raising(cut)
    if not sample:
        next(records, None)
        raise InputError("it is empty")
    table = _Table(sample, reading)
    body, layout = sample[table.dialect.start :], table.layout
    yield from assemble(
        table.rows(chain(body, records)),
        from_lists if layout.is_list else table.to_matrix,
        layout,
        reading,
    )
    # With no other column, an empty row might be an individual that failed on every case.
    if len(layout.cases) == len(layout.names) and (
        among := [n for n in hollow if body[0][0] < n < table.last_line]
    ):
        reading.report(
            f"line {among[0]} and any other empty rows are left out; write NaN if they are "
            "individuals"
        )


def _raising(error: Exception) -> Iterator[Record]:
    yield from ()
    raise error


class _Table:
    def __init__(self, sample: list[Record], reading: Reading) -> None:
        self.dialect = dialect = find_dialect(sample, reading.header)
        self.separator, self.names, self.last_line = dialect.separator, dialect.names, 0

        def kind_of(column: int) -> Kind:
            cells = [row[column] for row in dialect.body]
            if not cells or not all(map(is_word, cells)):
                return "numbers"
            items = _LIST_ITEM.findall(cells[0])
            is_list = cells[0].startswith(("[", "(")) and items and not any(map(is_word, items))
            return "lists" if is_list else "text"

        self.layout = choose_columns(self.names, kind_of, reading)
        is_guess = dialect.header is None and reading.columns is None and len(self.names) > 1
        if is_guess and len(dialect.body) > 5 and counts_up([row[0] for row in dialect.body]):
            raise InputError(
                f"its first column counts the rows; give --columns 2:{len(self.names)}, or "
                f"1:{len(self.names)} if it is a case"
            )

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        separator, layout, header = self.separator, self.layout, self.dialect.header
        generation, labels, first = layout.generation, layout.labels, layout.cases[0]
        cases_come_last = layout.cases == list(range(first, len(self.names))) and not layout.is_list
        splits, width = (first, first + 1) if cases_come_last else (-1, len(self.names))
        line, cells = 0, [""]
        for line, record in records:
            text = unquoted(record, separator) if '"' in record or separator == " " else record
            cells = text.split(separator, splits)
            if record[-1] != "\n":
                self._check_last_line(line, record)
            if len(cells) != width:
                if record.startswith("#"):
                    continue
                raise self._wrong_length(line, text.count(separator) + 1)
            if record == header:
                continue
            if cases_come_last:
                errors = cells[-1]
            else:
                errors = separator.join([cells[i] for i in layout.cases])
            key = self._key(cells) if labels or generation is None else (cells[generation].strip(),)
            yield key, line, _LIST_ITEM.findall(errors) if layout.is_list else errors
        self.last_line = line
        if plain(cells[0]) in ("total", "sum", "mean", "average"):
            raise InputError(f"line {line}: the row {cells[0]!r} is no individual; delete it")

    def _key(self, cells: list[str]) -> Key:
        generation = (
            None if self.layout.generation is None else cells[self.layout.generation].strip()
        )
        return generation, *(
            cells[i].strip().replace(QUOTED, self.separator) for i in self.layout.labels
        )

    def _check_last_line(self, line: int, record: str) -> None:
        """A last line with no line break may be whole, or cut off, even inside its last number."""
        cells, layout = split(record, self.separator), self.layout
        if len(cells) < len(self.names) and layout.generation is None:
            raise self._wrong_length(line, len(cells))
        if len(cells) < len(self.names) or record.count('"') % 2 or self._ends_early(cells):
            has_key = (
                layout.generation is not None
                and len(cells) > max([layout.generation, *layout.labels]) + 1
            )
            raise CutOffError(self._key(cells) if has_key else None)

    def _ends_early(self, cells: list[str]) -> bool:
        layout = self.layout
        if layout.is_list or layout.generation is None or max(layout.cases) != len(cells) - 1:
            return False
        numbers = [parse_number(cells[i].replace(",", ".")) for i in sorted(layout.cases)]
        if not cells[-1] or numbers[-1] is None:
            return True
        # Clojush's total tells whether the last number has all its digits.
        totals = [
            parse_number(cell)
            for name, cell in zip(self.names, cells, strict=True)
            if plain(name) == "total-error"
        ]
        if not totals or None in (*totals, *numbers) or not plain(self.names[-1]).startswith("tc"):
            return False
        found = sum(map(rounded, numbers))
        return not (math.isclose(found, rounded(totals[0]), rel_tol=1e-12) or math.isnan(found))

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
            return parse_lines(lines, separator, len(cases)).take(order, axis=0)
        except BadLineError as bad:
            line = rows[order.index(bad.line)][1]
            if bad.case is None:
                raise self._wrong_length(
                    line, len(self.names) + len(bad.cells) - len(cases)
                ) from None
            column, text = cases[bad.case], bad.cells[bad.case].strip().replace(QUOTED, separator)
            place = f"line {line}, column {column + 1} ({self.names[column]})"
            raise InputError(f"{place}: {text!r:.40} is not a number") from None
