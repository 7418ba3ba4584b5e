"""Reading an archive of any format, one generation at a time."""

import io
import lzma
import os
import warnings
import zipfile
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from xopen import xopen

from lexiclique.archives.arrays import read_npy, read_npz
from lexiclique.archives.delimited import read_delimited
from lexiclique.archives.discovery import FORMATS, Source, discover, split_suffixes
from lexiclique.archives.generation import Generation, Reading
from lexiclique.archives.structured import read_json
from lexiclique.exceptions import ArchiveWarning, InputError
from lexiclique.population import as_errors


def read_archive(
    path: str | os.PathLike[str],
    *,
    columns: str | Sequence[str] | None = None,
    generation_column: str | None = None,
    header: bool | None = None,
    generations: Container[int] | None = None,
    keep_partial: bool = False,
) -> Iterator[Generation]:
    """Yield the generations in a file, or in all the archives in a folder.

    `columns` names the cases: names, patterns such as `err*`, or ranges such as `first:last`.
    `generations` picks some, as in `range(0, 300, 10)`. A last generation that is not whole is left
    out, with an `ArchiveWarning`, unless `keep_partial`.
    """
    warn = partial(warnings.warn, category=ArchiveWarning, stacklevel=2)
    reading = Reading.of(columns, generation_column, header, generations, keep_partial, warn)
    for source in find_sources([path]):
        yield from read_source(source, reading)


def find_sources(paths: Sequence[str | os.PathLike[str]]) -> list[Source]:
    if not (sources := discover(paths)):
        places, formats = ", ".join(map(str, paths)), ", ".join(sorted(FORMATS))
        raise InputError(f"no archive found in {places}; the formats are {formats}")
    return sources


def read_source(
    source: Source, reading: Reading, track: Callable[[int], None] | None = None
) -> Iterator[Generation]:
    """Errors and reports name the file. `track` is told how many of its bytes have been read."""
    path, report = source.path, reading.report
    reading = replace(reading, number=source.number, report=lambda note: report(f"{path}: {note}"))
    try:
        with path.open("rb") as file:
            for generation in _read(source, file, reading):
                if track:
                    track(file.tell())
                run = f"{source.run}/{generation.run}" if generation.run else source.run
                yield replace(generation, run=run, errors=as_errors(generation.errors))
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except EOFError as error:
        raise InputError(f"{path}: it is cut off{f': {error}' if str(error) else ''}") from None
    except (OSError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}"
        ) from None


def _read(source: Source, file: IO[bytes], reading: Reading) -> Iterator[Generation]:
    kind = split_suffixes(source.path)[1]
    if kind == ".npz":
        yield from read_npz(source.path, reading)
        return
    with xopen(file, "rb", threads=0) as stream:
        if kind == ".npy":
            yield from read_npy(stream, reading)
            return
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
        if kind == ".parquet":
            from lexiclique.archives.parquet import read_parquet  # Polars is slow to import

            is_compressed = source.path.suffix.lower() != kind
            yield from read_parquet(stream.read() if is_compressed else source.path, reading)
        else:
            yield from (read_json if "json" in kind else read_delimited)(text, reading)
