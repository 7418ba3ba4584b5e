"""Parquet, with a column for each case or one column of lists."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from lexiclique.archives.assembly import assemble
from lexiclique.archives.columns import Kind, choose_columns
from lexiclique.archives.generation import Generation, Reading, Row
from lexiclique.archives.numbers import as_integers_if_whole, from_lists
from lexiclique.exceptions import InputError
from lexiclique.population import Errors


def read_parquet(source: Path | bytes, reading: Reading) -> Iterator[Generation]:
    try:
        yield from _read_frame(pl.scan_parquet(source, glob=False), reading)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"it is not a readable Parquet file: {str(error).splitlines()[0]}"
        ) from None


def _read_frame(frame: pl.LazyFrame, reading: Reading) -> Iterator[Generation]:
    schema = frame.collect_schema()
    dtypes = schema.dtypes()
    layout = choose_columns(schema.names(), lambda column: _kind_of(dtypes[column]), reading)

    def rows() -> Iterator[Row]:
        count = 0
        for batch in frame.collect_batches(chunk_size=2048):
            errors = batch[:, layout.cases]
            keys = [
                [None] * len(batch)
                if column is None
                else batch[:, column].cast(pl.String).fill_null("")
                for column in (layout.generation, *layout.labels)
            ]
            for place, key in enumerate(zip(*keys, strict=True)):
                count += 1
                yield key, count, (errors, place)

    return assemble(rows(), _from_frames, layout, reading)


def _kind_of(dtype: Any) -> Kind:
    if isinstance(dtype, pl.List | pl.Array):
        return "lists" if _kind_of(dtype.inner) == "numbers" else "text"
    return "numbers" if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null) else "text"


def _from_frames(rows: list[Row]) -> Errors:
    batches = [list(group) for _, group in groupby(rows, lambda row: id(row[2][0]))]
    frame = pl.concat([batch[0][2][0][[row[2][1] for row in batch]] for batch in batches])
    nested, lists = frame.dtypes[0].is_nested(), frame.to_series()
    kinds = {getattr(frame.dtypes[0], "inner", None)} if nested else set(frame.dtypes)
    if len(kinds) == 1 and kinds <= {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.UInt8}:
        lengths = lists.cast(pl.List(kinds.pop() or pl.Null)).list.len() if nested else None
        if lengths is None or (lengths.n_unique() == 1 and lengths[0]):
            values = (lists.explode() if nested else frame).to_numpy().reshape(len(frame), -1)
            return as_integers_if_whole(values.astype(f"{values.dtype.kind.replace('u', 'i')}8"))
    vectors = lists.to_list() if nested else frame.rows()
    return from_lists(
        [(key, line, vector) for (key, line, _), vector in zip(rows, vectors, strict=True)]
    )
