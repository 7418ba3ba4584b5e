"""Analyzing many archives: read one generation at a time, and keep a bounded number in flight."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from lexiclique.archives.discovery import Source
from lexiclique.archives.generation import Generation, Reading
from lexiclique.archives.reader import read_source
from lexiclique.diversity.analysis import Analysis, Task
from lexiclique.exceptions import InputError, JobError
from lexiclique.fields import HISTORY, Row

if TYPE_CHECKING:
    from lexiclique.client import Client
    from lexiclique.local import Database

_WAITING_ROWS = 1_000  # finished, but behind a slow generation


@dataclass
class Batch:
    """Iterating over `rows` does the work. A bad file is noted in `failures`; the others go on."""

    catalogue: "Database | Client"
    reading: Reading
    options: dict[str, Any]  # of the analysis
    tags: dict[str, str]
    replace: bool
    width: int  # how many generations are analyzed at once
    threads: int
    advance: Callable[[int], None]  # told of each further byte of input that is dealt with
    announce: Callable[[Source, Generation], None]  # told of each file's first generation
    failures: dict[Source, str] = field(default_factory=dict)
    _stopping: threading.Event = field(default_factory=threading.Event)
    _opened: set[str] = field(default_factory=set)

    def rows(self, sources: Sequence[Source]) -> Iterator[Row]:
        """A history row, without tags, for each generation, in the order of the files."""
        flights: deque[_Flight] = deque()
        with ThreadPoolExecutor(self.width) as pool:
            try:
                for source in sources:
                    for work, generation, size in self._prepare(source):
                        flights.append(
                            (pool.submit(work), source, generation.run, generation.number, size)
                        )
                        yield from self._land(flights, self.width + 1)
                yield from self._land(flights, 0)
            finally:
                self._stopping.set()
                pool.shutdown(cancel_futures=True)

    def _prepare(self, source: Source) -> Iterator[tuple[Callable[[], Analysis], Generation, int]]:
        positions = [0]
        try:
            for count, generation in enumerate(read_source(source, self.reading, positions.append)):
                if count == 0:
                    self.announce(source, generation)
                if source in self.failures:
                    break
                try:
                    work = self._start(generation, source)
                except InputError as error:
                    raise InputError(
                        f"{source.path}: generation {generation.number}: {error}"
                    ) from None
                yield work, generation, positions[-1] - positions.pop(0)
        except InputError as error:
            self.failures.setdefault(source, str(error))
        self.advance(source.size - positions[0])

    def _start(self, generation: Generation, source: Source) -> Callable[[], Analysis]:
        """In the order of reading, since a run's first generation settles its tolerance."""
        task = Task.of(generation.errors, **self.options)
        if generation.run not in self._opened:
            self._open(generation.run, source.folder)
        return self.catalogue.start_analysis(
            generation.run,
            generation.number,
            task,
            self.replace,
            self.threads,
            self._stopping.is_set,
        )

    def _open(self, name: str, folder: str) -> None:
        """The tag `folder` never takes the place of one that the user set."""
        self.catalogue.run(name, self.tags)
        if folder and not self.catalogue.runs(name)[0].get("folder"):
            self.catalogue.tag(name, {"folder": folder})
        self._opened.add(name)

    def _land(self, flights: "deque[_Flight]", room: int) -> Iterator[Row]:
        """Yield what is finished, waiting until no more than `room` generations are unfinished."""
        while flights:
            if not flights[0][0].done():
                unfinished = [flight[0] for flight in flights if not flight[0].done()]
                if len(unfinished) <= room and len(flights) < _WAITING_ROWS:
                    return
                wait(unfinished, return_when=FIRST_COMPLETED)
                continue
            future, source, run, number, size = flights.popleft()
            self.advance(size)
            try:
                analysis = future.result()
            except (InputError, JobError) as error:
                self.failures.setdefault(source, f"{source.path}: generation {number}: {error}")
            else:
                yield {"run": run, "generation": number} | {
                    name: getattr(analysis, name) for name in HISTORY[2:]
                }


_Flight: TypeAlias = tuple[Future[Analysis], Source, str, int, int]
