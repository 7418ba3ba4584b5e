"""Reading an archive of any format, one generation at a time."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import IO

from xopen import xopen

from lexiclique import limits
from lexiclique.archives.arrays import read_npy, read_npz
from lexiclique.archives.delimited import read_delimited
from lexiclique.archives.discovery import FORMATS, Source, discover, split_suffixes
from lexiclique.archives.generation import Generation, Names, Reading
from lexiclique.archives.structured import read_json
from lexiclique.exceptions import ArchiveWarning, InputError
from lexiclique.population import as_errors
from lexiclique.system.files import decoded, lines_of, naming
from lexiclique.system.formats import OtherFormatError, refuse_other_formats
from lexiclique.tables.columns import NotAnArchiveError


def read_archive(
    path: str | os.PathLike[str],
    *,
    columns: Names = None,
    generation_column: str | None = None,
    run_columns: Names = None,
    log: Names = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    empty_rows: str | None = None,
    generations: Container[int] | None = None,
    keep_partial: bool = False,
) -> Iterator[Generation]:
    """Yield the generations in a file, or in all the archives in a folder.

    No option is needed unless an error asks for it. An `ArchiveWarning` reports what is left out.

    Args:
        path: A file or a folder. CSV and its kin, JSON, EDN, Parquet and NumPy's formats are read.
        columns: The cases: names, patterns such as `err*`, or ranges such as `first:last`.
        generation_column: The column that holds the generation; "" if there is none.
        run_columns: The columns that tell runs apart.
        log: Columns whose mean in each generation goes into its `values`.
        header: Whether the first row holds names.
        separator: The sign between cells.
        decimal: "." or ",", where `1.000` could mean either.
        empty_rows: "skip" them, or read them as individuals that "failed" on every case.
        generations: Only these, as in `range(0, 300, 10)`.
        keep_partial: Keep a last generation that is not whole.

    Yields:
        Each `Generation`, with its `run`, `number` and `errors`.
    """
    reading = Reading.of(
        partial(warnings.warn, category=ArchiveWarning, stacklevel=2),
        columns=columns,
        generation_column=generation_column,
        run_columns=run_columns,
        log=log,
        header=header,
        separator=separator,
        decimal=decimal,
        empty_rows=empty_rows,
        generations=generations,
        keep_partial=keep_partial,
    )
    for source, own in plan_reading(find_sources([path]), reading):
        yield from read_source(source, own)


def find_sources(
    paths: Sequence[str | os.PathLike[str]], report: Callable[[str], None] | None = None
) -> list[Source]:
    passed_over: Counter[str] = Counter()
    sources = discover(paths, passed_over)
    if passed_over and report:
        counts = ", ".join(f"{count:,} {suffix}" for suffix, count in passed_over.most_common())
        report(
            f"Files passed over, as not in an archive's format: {counts}. Name one to read it as "
            "a table."
        )
    if not sources:
        places, formats = ", ".join(map(str, paths)), ", ".join(sorted(FORMATS))
        raise InputError(f"no archive found in {places}; the formats are {formats}")
    return sources


def plan_reading(sources: Sequence[Source], reading: Reading) -> Iterator[tuple[Source, Reading]]:
    """Each file, with a `Reading` that knows its place in its run."""
    for _, of_run in groupby(sources, lambda source: source.run):
        files, shared = list(of_run), replace(reading, sizes={})
        for source in files:
            yield source, replace(shared, number=source.number, ends_run=source is files[-1])


def read_source(
    source: Source, reading: Reading, track: Callable[[int], None] | None = None
) -> Iterator[Generation]:
    """Yield one file's generations. Errors and reports name the file.

    `track` is told how many of its bytes have been read.
    """
    path, report = source.path, reading.report
    reading = replace(reading, report=lambda note: report(f"{path}: {note}"))
    try:
        with naming(path), path.open("rb") as file:
            for generation in _read(source, file, reading):
                if track:
                    track(file.tell() if file.seekable() else 0)
                run = f"{source.run}/{generation.run}" if generation.run else source.run
                yield replace(generation, run=run, errors=as_errors(generation.errors))
    except (NotAnArchiveError, OtherFormatError) as error:
        if source.is_named:
            raise
        report(f"Passed over {error}")


def _read(source: Source, file: IO[bytes], reading: Reading) -> Iterator[Generation]:
    kind = split_suffixes(source.path)[1]
    if kind == ".npz":
        yield from read_npz(source.path, reading)
        return
    with xopen(file, "rb", threads=0) as stream:
        if kind == ".npy":
            yield from read_npy(stream, reading)
        elif kind == ".parquet":
            from lexiclique.archives.parquet import read_parquet  # Polars is slow to import

            is_compressed = source.path.suffix.lower() != kind
            yield from read_parquet(_whole(stream) if is_compressed else source.path, reading)
        else:
            start = stream.peek(4096)  # type: ignore[attr-defined]
            with decoded(stream) as text:
                yield from _read_text(kind, start, text, reading)


def _whole(stream: IO[bytes]) -> bytes:
    """A compressed Parquet file, unpacked. It stops early at anything that is not Parquet."""
    pieces = []
    while piece := stream.read(2**24):
        pieces.append(piece)
        limits.enforce(sum(map(len, pieces)), limits.COMPRESSED_PARQUET_BYTES, "its bytes")
        if not pieces[0].startswith(b"PAR1"):
            break
    return b"".join(pieces)


def _read_text(kind: str, start: bytes, text: IO[str], reading: Reading) -> Iterator[Generation]:
    if reading.choice.columns is None:
        refuse_other_formats(start)
    if kind == ".edn" or start.startswith(b"#clojush/"):
        from lexiclique.archives.edn import read_edn  # its parser is slow to import

        yield from read_edn(lines_of(text), reading)
    elif "json" in kind:
        yield from read_json(lines_of(text, limits.JSON_LENGTH), reading)
    else:
        yield from read_delimited(lines_of(text), reading)
