"""Formats with named fields, whose error vector may be one list: JSON, JSON Lines and Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lexiclique.archives.columns import Layout, choose_columns, plain
from lexiclique.archives.generation import CutOffError, Generation, Reading, Row, assemble
from lexiclique.archives.numbers import as_integers_if_whole, exact_values, parse_number
from lexiclique.exceptions import InputError
from lexiclique.population import Errors


def _choose(
    names: Sequence[str], lists: list[str], is_text: Callable[[int], bool], reading: Reading
) -> Layout:
    if reading.columns is None and lists:
        lists = [name for name in lists if plain(name) in ("errors", "error-vector")] or lists
        if len(lists) > 1:
            raise InputError(f"{', '.join(lists)} could each be the errors; choose with --columns")
        layout = choose_columns(names, is_text, replace(reading, columns=lists))
        return replace(layout, description=f"the lists under {lists[0]!r}")
    return choose_columns(names, is_text, reading)


def read_json(lines: Iterable[str], reading: Reading) -> Iterator[Generation]:
    individuals = _individuals(iter(lines))
    if (first := next(individuals, None)) is None:
        raise InputError("it holds no individuals")
    example = first[2]
    names, values = list(example), list(example.values())
    lists = [
        name
        for name, value in example.items()
        if isinstance(value, list)
        and value
        and (plain(name) == "errors" or _as_number(value[0]) is not None)
    ]
    layout = _choose(
        names, lists, lambda i: not isinstance(values[i], (int, float, type(None))), reading
    )

    def rows() -> Iterator[Row]:
        for line, array, individual in chain([first], individuals):
            try:
                errors = [individual[names[i]] for i in layout.cases]
                run = "" if layout.run is None else str(individual[names[layout.run]])
                number = (
                    array if layout.generation is None else individual[names[layout.generation]]
                )
            except KeyError as error:
                raise InputError(f"line {line}: an individual has no {error}") from None
            yield (run, number), line, errors[0] if isinstance(errors[0], list) else errors

    return assemble(rows(), _from_lists, layout.description, reading)


def _individuals(lines: Iterator[str]) -> Iterator[tuple[int, int | None, dict[str, Any]]]:
    """Each individual, with its line and, in a log of several arrays, its array's number."""
    arrays = 0
    for number, line in enumerate(lines, 1):
        if not (text := line.strip().strip(",")):
            continue
        if text in ("[", "{", "[{", "[["):  # one document, laid out over many lines
            text, line = text + "".join(lines), "\n"
        try:
            value = json.loads(text)
        except ValueError as error:
            if not line.endswith("\n"):
                raise CutOffError(("", -1) if text[0] == "[" and arrays else None) from None
            number += getattr(error, "lineno", 1) - 1
            place = f"line {number}, column {getattr(error, 'colno', 1)}"
            raise InputError(f"{place}: not valid JSON: {getattr(error, 'msg', error)}") from None
        many = isinstance(value, list) and bool(value) and isinstance(value[0], (dict, list))
        for item in value if many else [value]:
            yield (
                number,
                (arrays or None) if many else None,
                item if isinstance(item, dict) else {"errors": item},
            )
        arrays += many


def _as_number(value: Any) -> Any:
    if isinstance(value, str):
        return parse_number(value)
    return np.nan if value is None else value if isinstance(value, (int, float)) else None


def _from_lists(rows: list[Row]) -> Errors:
    cases = len(rows[0][2] or ())
    numbers: list[Any] = []
    for _, line, errors in rows:
        if not errors or len(errors) != cases:
            raise InputError(
                f"line {line}: an individual has {len(errors or ())} errors, "
                f"but the first has {cases}"
            )
        if not set(map(type, errors)) <= {int, float}:
            given, errors = errors, [_as_number(value) for value in errors]
            if None in errors:
                case = errors.index(None)
                raise InputError(f"line {line}, case {case}: {given[case]!r:.40} is not a number")
        numbers += errors
    return exact_values(numbers).reshape(len(rows), cases)


def read_parquet(source: Path | bytes, reading: Reading) -> Iterator[Generation]:
    try:
        yield from _read_frame(pl.scan_parquet(source, glob=False), reading)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"it is not a readable Parquet file: {str(error).splitlines()[0]}"
        ) from None


def _read_frame(frame: pl.LazyFrame, reading: Reading) -> Iterator[Generation]:
    schema = frame.collect_schema()
    names, dtypes = schema.names(), schema.dtypes()
    lists = [
        name
        for name, dtype in schema.items()
        if isinstance(dtype, (pl.List, pl.Array)) and _holds_numbers(dtype.inner)
    ]
    layout = _choose(names, lists, lambda i: not _holds_numbers(dtypes[i]), reading)

    def rows() -> Iterator[Row]:
        count = 0
        for batch in frame.collect_batches(chunk_size=2048):
            errors = batch[:, layout.cases]
            runs = [""] * len(batch) if layout.run is None else batch[:, layout.run].cast(pl.String)
            numbers = (
                [None] * len(batch)
                if layout.generation is None
                else batch[:, layout.generation].cast(pl.String).fill_null("")
            )
            for place, key in enumerate(zip(runs, numbers, strict=True)):
                count += 1
                yield key, count, (errors, place)

    return assemble(rows(), _from_frames, layout.description, reading)


def _holds_numbers(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype in (pl.Boolean, pl.Null))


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
    return _from_lists(
        [(key, line, vector) for (key, line, _), vector in zip(rows, vectors, strict=True)]
    )
