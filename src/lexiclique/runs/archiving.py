"""Analyzing many archives: read one generation at a time, and analyze a few at once."""

import glob
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from lexiclique.archives.discovery import Source
from lexiclique.archives.generation import Generation, Reading
from lexiclique.archives.options import OPTIONS as READING_OPTIONS
from lexiclique.archives.reader import find_sources, plan_reading
from lexiclique.arguments import as_flag, as_list, as_threads
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import ArchiveWarning, ConflictError, InputError, JobError
from lexiclique.options import Spelling, in_python
from lexiclique.results.entry import Keep
from lexiclique.results.fields import Row, as_tags, as_text
from lexiclique.results.query import Generations, Query, Tags, as_generations
from lexiclique.results.table import Table
from lexiclique.runs.archived import Archive, Step, Terms
from lexiclique.runs.backend import Backend
from lexiclique.system.files import Paths
from lexiclique.system.waiting import wait_for_any

_NAMES_IN_A_QUERY = 50  # more would not fit in a URL, so all runs are asked for instead


@dataclass(frozen=True)
class _Item:
    """A generation that was read, with where it came from."""

    step: Step
    source: Source
    size: int  # its bytes in the file


@dataclass
class _Position:
    """How far a file has been read, and how many of those bytes the progress bar will be given."""

    reached: int = 0
    taken: int = 0

    def move_to(self, offset: int) -> None:
        self.reached = offset

    def take_new_bytes(self) -> int:
        new = self.reached - self.taken
        self.taken = self.reached
        return new


@dataclass
class Batch:
    """A bad file is noted in `failures`, and the others go on."""

    backend: Backend
    terms: Terms
    threads: int | None = None
    in_flight: int = 16  # jobs on a service
    announce: Callable[[Source, Generation], None] = lambda *_: None  # each run's first generation
    done: dict[str, set[int]] = field(default_factory=dict)  # each run's generations
    failures: dict[Source, InputError] = field(default_factory=dict)
    read_files: set[Path] = field(default_factory=set)
    _advance: Callable[[int], None] = lambda _: None

    def run(self, sources: Sequence[Source], console: Console | None) -> None:
        """With a `console` that someone is looking at, it shows a bar."""
        is_seen = console is not None and (console.is_terminal or console.is_jupyter)
        with Progress(
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not is_seen,
            speed_estimate_period=300,
        ) as bar:
            task = bar.add_task("Analyzing", total=sum(source.size for source in sources))
            self._advance = partial(bar.advance, task)
            self._measure_all(self._read(sources))

    def rows(self) -> Iterator[Row]:
        """The history of the generations that were read."""
        names = tuple(self.done) if len(self.done) <= _NAMES_IN_A_QUERY else None
        for row in self.backend.stream("history", Query(names)):
            if row["generation"] in self.done.get(row["run"], ()):
                yield row

    def _measure_all(self, items: Iterator[_Item]) -> None:
        cores = as_threads(self.threads)
        at_once = self.in_flight if self.backend.is_remote else cores
        stopping = threading.Event()
        unfinished: dict[Future[None], _Item] = {}
        with ThreadPoolExecutor(at_once) as pool:
            try:
                first = list(islice(items, at_once))
                threads = max(1, cores // max(1, len(first)))  # few get more cores each
                for item in chain(_drain(first), items):
                    entry, stored = item.step.entry, item.step.stored
                    future = pool.submit(
                        self.backend.measure, entry, stored, threads, stopping.is_set
                    )
                    unfinished[future] = item
                    self._collect(unfinished, most_left=at_once + 1)
                self._collect(unfinished, most_left=0)
            finally:
                stopping.set()
                pool.shutdown(cancel_futures=True)

    def _collect(self, unfinished: dict[Future[None], _Item], most_left: int) -> None:
        """Wait until no more than `most_left` generations are unfinished."""
        while len(unfinished) > most_left:
            for future in wait_for_any(unfinished):
                item = unfinished.pop(future)
                try:
                    future.result()
                except (InputError, JobError) as error:
                    place = f"{item.source.path}: generation {item.step.entry.generation}"
                    self.failures.setdefault(item.source, InputError(f"{place}: {error}"))
                    self._advance(item.size)
                else:
                    self._note_done(item)

    def _note_done(self, item: _Item) -> None:
        self.done.setdefault(item.step.entry.run, set()).add(item.step.entry.generation)
        self._advance(item.size)

    def _read(self, sources: Sequence[Source]) -> Iterator[_Item]:
        for _, files in groupby(sources, lambda source: source.run):
            yield from self._read_archive(list(files))

    def _read_archive(self, files: list[Source]) -> Iterator[_Item]:
        """The generations that need analyzing. The others count as done."""
        archive = Archive(self.backend, files, self.terms)
        is_announced = False
        for source, reading in plan_reading(files, self.terms.reading):
            position = _Position()
            try:
                for generation, step in archive.steps(source, reading, position.move_to):
                    if not is_announced:
                        self.announce(source, generation)
                        is_announced = True
                    self.read_files.add(source.path.resolve())
                    item = _Item(step, source, position.take_new_bytes())
                    if step.is_needed:
                        yield item
                    else:
                        self._note_done(item)
            except InputError as error:
                self._fail(source, error)
                if isinstance(error, ConflictError) or self.terms.replace:
                    return  # the run's other files would be spliced onto what is stored
            finally:
                self._advance(source.size - position.taken)
        archive.finish()

    def _fail(self, source: Source, error: InputError) -> None:
        is_named = str(error).startswith(f"{source.path}: ")
        self.failures.setdefault(
            source, error if is_named else type(error)(f"{source.path}: {error}")
        )


def _drain(items: list[_Item]) -> Iterator[_Item]:
    """Empties the list as it goes, so that the list keeps no matrix in memory."""
    while items:
        yield items.pop(0)


def as_terms(
    report: Callable[[str], None],
    spell: Spelling = in_python,
    *,
    tags: Tags = None,
    prefix: str = "",
    generations: Generations = None,
    replace: bool = False,
    keep_errors: bool | str = False,
    **options: Any,
) -> Terms:
    """Checks every option before any file is read, as a bad one is no file's fault."""
    reading = {name: options.pop(name) for name in options.keys() & READING_OPTIONS.keys()}
    return Terms(
        reading=Reading.of(report, spell, generations=as_generations(generations), **reading),
        request=Request.of(**options),
        tags=as_tags(tags),
        prefix=as_text(prefix, "prefix") if prefix else "",
        replace=as_flag(replace, "replace"),
        keep_errors=Keep.NEVER if keep_errors is False else Keep.of(keep_errors),
    )


def expand(paths: Paths) -> list[Path]:
    """With patterns expanded, as a shell would."""
    found: list[str] = []
    for path in as_list(paths):
        if not isinstance(path, (str, os.PathLike)):
            raise InputError(f"paths must be files, folders or patterns, not {path!r:.40}")
        text = os.path.expanduser(path)  # noqa: PTH111
        is_pattern = glob.has_magic(text) and not Path(text).exists()
        matches = sorted(glob.glob(text, recursive=True)) if is_pattern else [text]  # noqa: PTH207
        if not matches:
            raise InputError(f"no file matches {text}")
        found += matches
    return list(map(Path, found))


def analyze_archives(
    backend: Backend,
    paths: Paths,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Table:
    warn = partial(warnings.warn, category=ArchiveWarning, stacklevel=2)
    batch = Batch(backend, as_terms(warn, **options), threads)
    batch.run(find_sources(expand(paths), warn), Console(stderr=True) if progress else None)
    if batch.failures:
        failures = list(batch.failures.values())
        lines = [str(failure) for failure in failures]
        if batch.done:
            lines.append(f"The other files are stored (runs: {len(batch.done):,}).")
        raise type(failures[0])("\n".join(lines))
    if not batch.done:
        raise InputError("no generation was found to analyze")
    return Table(batch.rows())
