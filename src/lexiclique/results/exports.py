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
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?$)\s*[=+\-@]")


def export(rows: Iterable[Row], form: str, columns: Sequence[str]) -> Iterator[bytes]:
    """All rows have the same keys. `columns` names them if there is no row."""
    remaining = iter(rows)
    batches = iter(lambda: list(islice(remaining, 2_000)), [])
    first = next(batches, [])
    write = {"json": _json, "csv": _csv, "parquet": _parquet}[form]
    return write(chain([first], batches), list(first[0] if first else columns))


def _json(batches: Iterator[list[Row]], _: list[str]) -> Iterator[bytes]:
    for number, batch in enumerate(batches):
        yield (b", " if number else b"[") + json.dumps(batch)[1:-1].encode()
    yield b"]\n"


def _csv(batches: Iterator[list[Row]], columns: list[str]) -> Iterator[bytes]:
    for batch in chain([[dict(zip(columns, columns, strict=True))]], batches):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_cell, row.values()) for row in batch)
        yield text.getvalue().encode()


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
    pl.concat(frames, how="vertical_relaxed").write_parquet(file := io.BytesIO())
    yield file.getvalue()


def _typed(name: str, value: Any) -> Any:
    """A column has one type, and tolerances come as words, numbers and lists."""
    return json.dumps(value) if name == "tolerance" and not isinstance(value, str) else value
