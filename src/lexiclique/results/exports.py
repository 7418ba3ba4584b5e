"""Rows as CSV, JSON or Parquet, in pieces, for the command line and the service alike."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from lexiclique.results.fields import Row

MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
}
_ROWS_AT_ONCE = 2_000  # more take more memory; fewer make more pieces to send
# Text that starts with =, +, - or @, unless it is just a signed number.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?$)\s*[=+\-@]")


def export(rows: Iterable[Row], form: str, columns: Sequence[str]) -> Iterator[bytes]:
    """All rows have the same keys. `columns` names them if there is no row."""
    remaining = iter(rows)
    batches = iter(lambda: list(islice(remaining, _ROWS_AT_ONCE)), [])
    first = next(batches, [])
    write = {"json": _json, "csv": _csv, "parquet": _parquet}[form]
    return write(chain([first], batches), list(first[0] if first else columns))


def _json(batches: Iterator[list[Row]], _: list[str]) -> Iterator[bytes]:
    lead = b"["
    for batch in batches:
        without_brackets = json.dumps(batch)[1:-1]
        yield lead + without_brackets.encode()
        lead = b", "
    yield b"]\n"


def _csv(batches: Iterator[list[Row]], columns: list[str]) -> Iterator[bytes]:
    yield _csv_lines([columns])
    for batch in batches:
        yield _csv_lines(row.values() for row in batch)


def _csv_lines(lines: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts as a formula does, unless an apostrophe leads it."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"  # what R, pandas and spreadsheets all take as logical
    return json.dumps(value) if isinstance(value, (list, tuple)) else value


def _parquet(batches: Iterator[list[Row]], columns: list[str]) -> Iterator[bytes]:
    import polars as pl  # slow to import

    frames = [
        pl.DataFrame({name: [_typed(name, row[name]) for row in batch] for name in columns})
        for batch in batches
    ]
    file = io.BytesIO()
    pl.concat(frames, how="vertical_relaxed").write_parquet(file)
    yield file.getvalue()


def _typed(name: str, value: Any) -> Any:
    """A column has one type, and tolerances come as words, numbers and lists."""
    return json.dumps(value) if name == "tolerance" and not isinstance(value, str) else value
