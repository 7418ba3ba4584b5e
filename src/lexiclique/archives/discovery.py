"""Finding the runs among files and folders, and naming them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

FORMATS = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".npy", ".npz"}
COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_NUMBERED = re.compile(r"(.*)(?<![a-z])(?:generation|gen|g)[-_ .]?(\d+)(?!\.\d)(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """One file, and where in which run it belongs."""

    path: Path
    run: str
    folder: str  # the name of the folder that the run lies in
    number: int  # the generation in its name, or 0

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0


def split_suffixes(path: Path) -> tuple[str, str]:
    """The name without the format's suffixes, and the format."""
    inner = Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path
    known = inner.suffix.lower() in FORMATS | {".txt", ".dat"}
    return (inner.stem, inner.suffix.lower()) if known else (inner.name, "")


def discover(paths: Iterable[str | os.PathLike[str]]) -> list[Source]:
    files = dict.fromkeys(file for path in paths for file in _files(Path(os.path.relpath(path))))
    places = {file: _place(file) for file in files}
    kinds = Counter(run for run, _ in {(run, kind) for run, kind, _ in places.values()})
    sources = [
        Source(
            file,
            (run.as_posix() if run.name not in ("", "..") else run.resolve().name)
            + (kind if kinds[run] > 1 else ""),
            run.resolve().parent.name if run.is_dir() else run.parent.resolve().name,
            number,
        )
        for file, (run, kind, number) in places.items()
    ]
    return sorted(sources, key=lambda source: (source.run, source.number))


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    visited = set()
    for folder, folders, names in os.walk(path, followlinks=True):
        again = (real := os.path.realpath(folder)) in visited
        visited.add(real)
        folders[:] = [] if again else sorted(f for f in folders if not f.startswith((".", "__")))
        for name in [] if again else sorted(names):
            if split_suffixes(Path(name))[1] in FORMATS and not name.startswith((".", "~$")):
                yield Path(folder, name)


def _place(file: Path) -> tuple[Path, str, int]:
    """The run's path, what tells it from others with that path, and the file's generation."""
    stem = split_suffixes(file)[0]
    suffixes = file.name[len(stem) :]
    if not (parts := _NUMBERED.fullmatch(stem)):
        return file.parent / stem, suffixes, 0
    rest = (parts[1].rstrip("-_ .") + parts[3]).strip("-_ .")
    return file.parent / rest, f"-gN{split_suffixes(file)[1]}", int(parts[2])
