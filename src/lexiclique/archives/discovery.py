"""Finding the runs among files and folders, and naming them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

FORMATS = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".edn", ".parquet", ".npy", ".npz"}
COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_NUMBERED = re.compile(
    r"(.*)(?<![a-z])(?:generation|gen|g)[-_ .]?(\d++)(?!\.\d)(.*)", re.IGNORECASE
)
_FOLDER = re.compile(r"gen(?:eration)?[-_=]?(\d+)", re.IGNORECASE)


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
    if not kind.startswith("-gN"):
        return True
    folder = files[0].path.parent
    folders = [folder, *folder.parent.iterdir()] if _FOLDER.fullmatch(folder.name) else [folder]
    beside = {file for each in folders if each.is_dir() for file in each.iterdir()}
    series = {file for file in beside if _place(file)[:2] == (run, kind)}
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
    files = by_real_path.values()
    given = set(named)
    places = {file: _place(file) for file in files}
    kinds = Counter(run for run, _ in {(run, kind) for run, kind, _ in places.values()})
    sources = [
        Source(
            file,
            (run.as_posix() if run.name not in ("", "..") else run.resolve().name)
            + (kind if kinds[run] > 1 else ""),
            run.resolve().parent.name if run.is_dir() else run.parent.resolve().name,
            number,
            file in given,
        )
        for file, (run, kind, number) in places.items()
    ]
    return sorted(sources, key=lambda source: (source.run, source.number or 0))


def _files(path: Path, passed_over: Counter[str]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    visited = set()
    for folder, folders, names in os.walk(path, followlinks=True):
        again = (real := os.path.realpath(folder)) in visited
        visited.add(real)
        folders[:] = [] if again else sorted(f for f in folders if not f.startswith((".", "__")))
        for name in [] if again else sorted(n for n in names if not n.startswith((".", "~$"))):
            if split_suffixes(Path(name))[1] in FORMATS:
                yield Path(folder, name)
            elif not name.startswith("lexiclique.db"):
                passed_over[Path(name).suffix or "no suffix"] += 1


def _place(file: Path) -> tuple[Path, str, int | None]:
    """The run's path, what tells it from others with that path, and the file's generation."""
    stem = split_suffixes(file)[0]
    suffixes = file.name[len(stem) :]
    if not (parts := _NUMBERED.fullmatch(stem)):
        # Logs under gen50/ may be runs of that length, but these formats tend to hold
        # one generation.
        if (folder := _FOLDER.fullmatch(file.parent.name)) and suffixes in (
            ".npy",
            ".npz",
            ".parquet",
        ):
            return file.parent.parent / stem, f"-gN{suffixes}", int(folder[1])
        return file.parent / stem, suffixes, None
    rest = (parts[1].rstrip("-_ .") + parts[3]).strip("-_ .")
    return file.parent / rest, f"-gN{split_suffixes(file)[1]}", int(parts[2])
