"""Finding the runs among files and folders, and naming them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

FORMATS = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".edn", ".parquet", ".npy", ".npz"}
COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_NUMBERED = re.compile(
    r"(.*)(?<![a-z])(?:generation|gen|g)[-_ .]?(\d++)(?!\.\d)(.*)", re.IGNORECASE
)
_FOLDER = re.compile(r"gen(?:eration)?[-_=]?(\d+)", re.IGNORECASE)
# Logs under gen50/ may be runs of that length, but these formats tend to hold one generation.
_ONE_GENERATION_FORMATS = (".npy", ".npz", ".parquet")
_SERIES = "-gN"  # begins the kind of a run that has a file for each generation


class _Place(NamedTuple):
    """Where a file belongs."""

    run: Path
    kind: str  # tells apart runs with the same path, such as a.csv and a.json
    number: int | None  # the generation, if the path gives one


@dataclass(frozen=True)
class Source:
    """One file, and where in which run it belongs."""

    path: Path
    run: str
    folder: str  # the name of the folder that the run lies in
    number: int | None  # the generation in its name
    is_named: bool  # by the user; else it was found in a folder

    @property
    def real_path(self) -> str:
        return _as_text(self.path.resolve())

    @property
    def identity(self) -> str:
        """The same for all the files of a run, from any working folder, compressed or not."""
        path = self.path.resolve()
        run, kind, _ = _place(path)
        return _as_text(run) + kind.removesuffix(path.suffix if _is_compressed(path) else "")

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0


def _as_text(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSIONS


def is_whole_series(files: list[Source]) -> bool:
    """Whether no further file of their run lies beside them."""
    run, kind, _ = _place(files[0].path)
    if not kind.startswith(_SERIES):
        return True
    folder = files[0].path.parent
    folders = [folder, *folder.parent.iterdir()] if _FOLDER.fullmatch(folder.name) else [folder]
    beside = {file for each in folders if each.is_dir() for file in each.iterdir()}
    places = {file: _place(file) for file in beside}
    series = {file for file, place in places.items() if place.run == run and place.kind == kind}
    return series <= {source.path for source in files}


def split_suffixes(path: Path) -> tuple[str, str]:
    """The name without the format's suffixes, and the format."""
    inner = Path(path.stem) if _is_compressed(path) else path
    known = inner.suffix.lower() in FORMATS | {".txt", ".dat"}
    return (inner.stem, inner.suffix.lower()) if known else (inner.name, "")


def discover(paths: Iterable[str | os.PathLike[str]], passed_over: Counter[str]) -> list[Source]:
    """Files in other formats are counted in `passed_over`, by their suffix."""
    named = [Path(os.path.relpath(path)) for path in paths]
    by_real_path: dict[Path, Path] = {}  # a link to a file that was found is no second run
    for file in chain.from_iterable(_files(path, passed_over) for path in named):
        by_real_path.setdefault(file.resolve(), file)
    given = set(named)
    places = {file: _place(file) for file in by_real_path.values()}
    runs = {(place.run, place.kind) for place in places.values()}
    runs_at_path = Counter(run for run, _ in runs)
    sources = []
    for file, (run, kind, number) in places.items():
        name = run.resolve().name if run.name in ("", "..") else run.as_posix()
        if runs_at_path[run] > 1:
            name += kind
        folder = run.resolve().parent if run.is_dir() else run.parent.resolve()
        sources.append(Source(file, name, folder.name, number, is_named=file in given))
    return sorted(sources, key=lambda source: (source.run, source.number or 0))


def _files(path: Path, passed_over: Counter[str]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    visited = set()
    for folder, folders, names in os.walk(path, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:  # by a link, which may form a loop
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if not f.startswith((".", "__")))
        for name in sorted(n for n in names if not n.startswith((".", "~$"))):
            if split_suffixes(Path(name))[1] in FORMATS:
                yield Path(folder, name)
            elif not name.startswith("lexiclique.db"):
                passed_over[Path(name).suffix or "no suffix"] += 1


def _place(file: Path) -> _Place:
    stem, file_format = split_suffixes(file)
    suffixes = file.name[len(stem) :]
    if numbered := _NUMBERED.fullmatch(stem):
        before, number, after = numbered.groups()
        name = (before.rstrip("-_ .") + after).strip("-_ .")
        return _Place(file.parent / name, _SERIES + file_format, int(number))
    folder = _FOLDER.fullmatch(file.parent.name)
    if folder and suffixes in _ONE_GENERATION_FORMATS:
        return _Place(file.parent.parent / stem, _SERIES + suffixes, int(folder[1]))
    return _Place(file.parent / stem, suffixes, None)
