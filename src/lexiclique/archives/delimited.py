"""CSV and its kin, as Clojush, R, pandas and spreadsheets write them.

A row's cases are cut out as one piece of text, and each different piece is parsed once: a
population is full of clones, and a log's other columns can be far longer than its errors.
"""

import heapq
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from lexiclique import limits
from lexiclique.archives.assembly import assemble
from lexiclique.archives.decimals import Decimals
from lexiclique.archives.dialect import (
    Numbered,
    Record,
    counts_up,
    find_dialect,
    read_records,
    split,
    unquoted,
)
from lexiclique.archives.generation import CutOffError, Generation, Key, Reading, Row
from lexiclique.archives.numbers import BadLineError, from_lists, parse_lines
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, rounded
from lexiclique.tables.cells import QUOTED, SAMPLE_ROWS, parse_number
from lexiclique.tables.columns import choose_columns
from lexiclique.tables.names import family, plain

# Three numbers in a list, with a bare comma on one side of the middle one and none on the other.
_GAP = r"(?:[ \t]*[;|][ \t]*|[ \t]+)[+-]?"
_MIXED_SEPARATORS = re.compile(rf"\d,\d+{_GAP}\d|\d{_GAP}\d+,\d")


def read_delimited(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    empty_rows: list[Record] = []
    records = read_records(lines, empty_rows)
    sample: list[Record] = []
    try:
        sample.extend(map(Record._make, islice(records, SAMPLE_ROWS)))
    except EOFError as cut:
        records = _raising(cut)
    if not sample:
        next(records, None)  # raises if the file was cut off
        raise InputError("it is empty")
    table = _Table(sample, reading)
    body: Iterable[Numbered] = chain(sample[table.dialect.start :], records)
    has_only_cases = len(table.layout.cases) == sum(map(bool, table.names))
    if has_only_cases:
        body = table.with_empty_rows(body, empty_rows)
    to_matrix = table.lists_to_matrix if table.layout.is_list else table.to_matrix
    yield from assemble(table.rows(body), to_matrix, table.layout, reading)


def _raising(error: Exception) -> Iterator[Record]:
    yield from ()
    raise error


class _Table:
    def __init__(self, sample: list[Record], reading: Reading) -> None:
        dialect = find_dialect(sample, reading)
        self.dialect = dialect
        self.separator, self.names, self.reading = dialect.separator, dialect.names, reading
        self.layout = choose_columns(
            self.names, lambda column: [row[column] for row in dialect.body], reading.choice
        )
        self.decimals = Decimals(self.separator, reading)
        if self.separator != "," and not self.layout.is_list:
            for row in dialect.body:
                self.decimals.learn(" ".join(row[column] for column in self.layout.cases))
        self._refuse_unnamed_counter()

    def _refuse_unnamed_counter(self) -> None:
        """Without a header, a first column of 0, 1, 2 … could be row numbers or a case."""
        dialect, reading = self.dialect, self.reading
        is_guess = dialect.header is None and reading.choice.columns is None and len(self.names) > 1
        if is_guess and len(dialect.body) > 5 and counts_up([row[0] for row in dialect.body]):
            without = reading.spell("columns", f"2:{len(self.names)}")
            with_it = reading.spell("columns", f"1:{len(self.names)}")
            raise InputError(
                f"its first column counts the rows; give {without}, or {with_it} if it is a case"
            )

    def with_empty_rows(
        self, records: Iterable[Numbered], empty_rows: list[Record]
    ) -> Iterator[Numbered]:
        """The records, with the empty rows among them if the user says that those are individuals.

        In a table of cases alone, pandas writes an individual that failed on every case just as a
        spreadsheet writes an empty row. `empty_rows` fills as the records are read.
        """
        reading, header = self.reading, self.dialect.header
        whole: list[Numbered] = []
        cut = None
        try:
            for record in records:
                whole.append(record)
                limits.enforce(len(whole), limits.ROWS, "a generation (rows)")
        except EOFError as error:
            cut = error
        empty = [
            record
            for record in empty_rows
            if (not header or record.line > header.line)
            and len(split(record.text, self.separator)) == len(self.names)
        ]
        if empty and reading.empty_rows is None:
            raise InputError(
                f"line {empty[0].line} is an empty row, or an individual that failed on every "
                f"case; give {reading.spell('empty_rows', 'skip')} or "
                f"{reading.spell('empty_rows', 'failed')}"
            )
        yield from heapq.merge(whole, empty if reading.empty_rows == "failed" else [])
        if cut:
            raise cut

    def rows(self, records: Iterable[Numbered]) -> Iterator[Row]:
        separator, layout = self.separator, self.layout
        header = self.dialect.header and self.dialect.header.text
        generation, labels, first = layout.generation, layout.labels, layout.cases[0]
        cases_come_last = layout.cases == list(range(first, len(self.names))) and not layout.is_list
        # Cases that come last stay unsplit, as one last cell.
        splits = first if cases_come_last else -1
        width = first + 1 if cases_come_last else len(self.names)
        needs_cells = bool(layout.kept)
        line, cells = 0, [""]
        for line, record in records:
            text = unquoted(record, separator) if '"' in record or separator == " " else record
            cells = text.split(separator, splits)
            may_be_cut = record[-1] != "\n" and self._judge_last_line(line, record)
            if len(cells) != width:
                if record.startswith("#"):
                    continue
                raise self._wrong_length(line, text.count(separator) + 1)
            if record == header:
                continue
            if cases_come_last:
                errors = cells[-1]
            else:
                errors = separator.join([cells[column] for column in layout.cases])
            key = self._key(cells) if labels or generation is None else (cells[generation].strip(),)
            kept = self._kept_cells(cells) if needs_cells else None
            yield Row(key, line, errors, kept, may_be_cut)
        if plain(cells[0][:100]) in ("total", "sum", "mean", "average"):
            raise InputError(f"line {line}: the row {cells[0]!r} is no individual; delete it")

    def _key(self, cells: list[str]) -> Key:
        layout = self.layout
        generation = None if layout.generation is None else cells[layout.generation].strip()
        labels = (cells[column].strip().replace(QUOTED, self.separator) for column in layout.labels)
        return generation, *labels

    def _kept_cells(self, cells: list[str]) -> dict[int, str]:
        counter = self.layout.counter
        kept = {} if counter is None else {counter: cells[counter]}
        for column in self.layout.logged:
            [kept[column]] = self.decimals.with_points([cells[column]])
        return kept

    def _judge_last_line(self, line: int, record: str) -> bool:
        """Return whether the last error of a line with no line break could lack digits.

        Raises if the line plainly is cut off.
        """
        cells, layout = split(record, self.separator), self.layout
        if len(cells) < len(self.names) and layout.generation is None:
            raise self._wrong_length(line, len(cells))
        ends_with_error = max(layout.cases) == len(cells) - 1
        is_cut = len(cells) < len(self.names) or record.count('"') % 2 == 1
        total_agrees = None
        if not is_cut and ends_with_error and not layout.is_list and layout.generation is not None:
            total_agrees = self._total_agrees(cells)
            is_number = cells[-1] and parse_number(cells[-1].replace(",", ".")) is not None
            is_cut = not is_number or total_agrees is False
        if is_cut:
            key_columns = [layout.generation or 0, *layout.labels]
            has_key = layout.generation is not None and len(cells) > max(key_columns) + 1
            raise CutOffError(self._key(cells) if has_key else None)
        return ends_with_error and not total_agrees and record[-1] in "0123456789.,;"

    def _total_agrees(self, cells: list[str]) -> bool | None:
        """Clojush's total tells whether the last number has all its digits. None without one."""
        plains = [plain(name) for name in self.names]
        if "total-error" not in plains or family(self.names[-1]) != "tc#":
            return None
        columns = [plains.index("total-error"), *self.layout.cases]
        total, *numbers = (parse_number(cells[column].replace(",", ".")) for column in columns)
        if total is None or None in numbers:
            return None
        found = sum(map(rounded, numbers))
        return None if math.isnan(found) else math.isclose(found, rounded(total), rel_tol=1e-12)

    def _wrong_length(self, line: int, found: int) -> InputError:
        column = min(found, len(self.names)) + 1
        return InputError(
            f"line {line}, column {column}: the row has {found} fields, not {len(self.names)}"
        )

    def lists_to_matrix(self, rows: list[Row]) -> Errors:
        """Lists of plain numbers with commas between them go the quick way."""
        texts = [row.errors.strip().removeprefix("[").removesuffix("]") for row in rows]
        if all(row.errors.count("[") == row.errors.count("]") for row in rows):
            sign = QUOTED if QUOTED in texts[0] else ","
            with suppress(BadLineError):
                if all(text and not text.endswith(sign) for text in texts):
                    return parse_lines(texts, sign, texts[0].count(sign) + 1)
        self._refuse_decimal_commas(rows, texts)
        return from_lists(rows)

    def _refuse_decimal_commas(self, rows: list[Row], texts: list[str]) -> None:
        """Commas always separate a list's items, so `1,5|2,5` would be read as four errors."""
        lists = "\n".join(texts).replace(QUOTED, self.separator)
        mixed = _MIXED_SEPARATORS.search(lists) if "," in lists else None
        if mixed:
            line = rows[lists.count("\n", 0, mixed.start())].line
            raise InputError(
                f"line {line}: its list of errors seems to have decimal commas; write lists with "
                "decimal points"
            )

    def to_matrix(self, rows: list[Row]) -> Errors:
        cases, separator = self.layout.cases, self.separator
        places: dict[str, int] = {}
        order = [places.setdefault(row.errors, len(places)) for row in rows]
        lines = self.decimals.with_points(list(places))
        try:
            return parse_lines(lines, separator, len(cases)).take(order, axis=0)
        except BadLineError as bad:
            line = rows[order.index(bad.line)].line
            if bad.case is None:
                fields = len(self.names) + len(bad.cells) - len(cases)
                raise self._wrong_length(line, fields) from None
            column, text = cases[bad.case], bad.cells[bad.case].strip().replace(QUOTED, separator)
            place = f"line {line}, column {column + 1} ({self.names[column]})"
            raise InputError(f"{place}: {text!r:.40} is not a number") from None
