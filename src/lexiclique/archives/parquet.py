"""Parquet, with a column for each case or one column of lists."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lexiclique.archives.assembly import assemble
from lexiclique.archives.generation import Generation, Reading, Row
from lexiclique.archives.numbers import as_integers_if_whole, from_lists
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.tables.cells import SAMPLE_ROWS
from lexiclique.tables.columns import Layout, choose_columns

_BATCH_ROWS = 2048  # larger batches are quicker, and hold more in memory
_PLAIN = (pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.UInt8)


class _Place(NamedTuple):
    """Where a row's errors are."""

    batch: pl.DataFrame
    row: int


def read_parquet(source: Path | bytes, reading: Reading) -> Iterator[Generation]:
    try:
        frame = pl.scan_parquet(source, glob=False)
        sample = frame.head(SAMPLE_ROWS).collect()
        layout = choose_columns(
            sample.columns, lambda column: sample[:, column].to_list(), reading.choice
        )
        yield from assemble(
            _rows(frame, layout), lambda rows: _to_matrix(rows, layout), layout, reading
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"it is not a readable Parquet file: {cause}") from None


def _rows(frame: pl.LazyFrame, layout: Layout) -> Iterator[Row]:
    count = 0
    for batch in frame.collect_batches(chunk_size=_BATCH_ROWS):
        errors = batch[:, layout.cases]
        keys = [_as_text(batch, column) for column in (layout.generation, *layout.labels)]
        columns = {column: batch[:, column].to_list() for column in layout.kept}
        for place, key in enumerate(zip(*keys, strict=True)):
            count += 1
            cells = {column: values[place] for column, values in columns.items()}
            yield Row(key, count, _Place(errors, place), cells)


def _as_text(batch: pl.DataFrame, column: int | None) -> Iterable[str | None]:
    if column is None:
        return [None] * len(batch)
    return batch[:, column].cast(pl.String).fill_null("")


def _to_matrix(rows: list[Row], layout: Layout) -> Errors:
    by_batch = groupby((row.errors for row in rows), lambda place: id(place.batch))
    parts = [list(places) for _, places in by_batch]
    frame = pl.concat([part[0].batch[[place.row for place in part]] for part in parts])
    values = _plain_values(frame, layout.is_list)
    if values is not None:
        return as_integers_if_whole(values.astype("f8" if values.dtype.kind == "f" else "i8"))
    vectors = frame.to_series().to_list() if layout.is_list else frame.rows()
    return from_lists(
        [replace(row, errors=vector) for row, vector in zip(rows, vectors, strict=True)]
    )


def _plain_values(frame: pl.DataFrame, is_list: bool) -> Errors | None:
    """The quick way, for a rectangle of numbers of one type."""
    if not is_list:
        is_plain = len(set(frame.dtypes)) == 1 and frame.dtypes[0] in _PLAIN
        return frame.to_numpy() if is_plain else None
    lists = frame.to_series()
    inner = getattr(lists.dtype, "inner", None)
    if inner not in _PLAIN:
        return None
    lengths = lists.cast(pl.List(inner)).list.len()
    if lengths.n_unique() > 1 or not lengths[0]:
        return None
    return lists.explode().to_numpy().reshape(len(frame), -1)
