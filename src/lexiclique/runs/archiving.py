"""Analyzing many archives: read one generation at a time, and keep a bounded number in flight."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, Any, TypeAlias

from lexiclique.archives.discovery import Source
from lexiclique.archives.generation import Generation, Reading
from lexiclique.archives.reader import plan_reading, read_source
from lexiclique.diversity.analysis import Analysis, Task
from lexiclique.exceptions import ConflictError, InputError, JobError
from lexiclique.results.fields import HISTORY, Row

if TYPE_CHECKING:
    from lexiclique.remote.client import Client
    from lexiclique.runs.database import Database

_WAITING_ROWS = 1_000  # finished, but behind a slow generation

_Place: TypeAlias = tuple[Source, str, int, int]  # with its run, its number and its bytes there
_Flight: TypeAlias = tuple[Future[Analysis], _Place]


@dataclass
class Batch:
    """Iterating over `rows` does the work. A bad file is noted in `failures`; the others go on."""

    catalogue: "Database | Client"
    reading: Reading
    options: dict[str, Any]  # of the analysis
    tags: dict[str, str]
    replace: bool
    width: int  # how many generations are analyzed at once
    cores: int
    # These are told of each further byte that is dealt with, and of each file's first generation.
    advance: Callable[[int], None] = lambda _: None
    announce: Callable[[Source, Generation], None] = lambda *_: None
    failures: dict[Source, str] = field(default_factory=dict)
    _stopping: threading.Event = field(default_factory=threading.Event)
    _opened: set[str] = field(default_factory=set)

    def rows(self, sources: Sequence[Source]) -> Iterator[Row]:
        """A history row, without tags, for each generation, in the order of the files."""
        flights: deque[_Flight] = deque()
        with ThreadPoolExecutor(self.width) as pool:
            try:
                works = chain.from_iterable(
                    starmap(self._prepare, plan_reading(sources, self.reading))
                )
                # If there are few generations, each gets more of the cores.
                first = deque(islice(works, self.width))
                threads = max(1, self.cores // max(1, len(first)))
                for work, place in chain((first.popleft() for _ in range(len(first))), works):
                    flights.append((pool.submit(work, threads), place))
                    yield from self._land(flights, self.width + 1)
                yield from self._land(flights, 0)
            finally:
                self._stopping.set()
                pool.shutdown(cancel_futures=True)

    def _prepare(
        self, source: Source, reading: Reading
    ) -> Iterator[tuple[Callable[[int], Analysis], _Place]]:
        positions = [0]
        try:
            for count, generation in enumerate(read_source(source, reading, positions.append)):
                if count == 0:
                    self.announce(source, generation)
                if source in self.failures:
                    break
                try:
                    work = self._start(generation, source)
                except InputError as error:
                    self._fail(source, generation.number, error)
                    break
                size = positions[-1] - positions.pop(0)
                yield work, (source, generation.run, generation.number, size)
        except InputError as error:
            self.failures.setdefault(source, str(error))
        self.advance(source.size - positions[0])

    def _start(self, generation: Generation, source: Source) -> Callable[[int], Analysis]:
        """In the order of reading, since a run's first generation settles its tolerance."""
        task = Task.of(generation.errors, **self.options)
        if generation.run not in self._opened:
            self._open(generation.run, source.folder)
        return self.catalogue.start_analysis(
            generation.run,
            generation.number,
            task,
            self.replace,
            self._stopping.is_set,
        )

    def _open(self, name: str, folder: str) -> None:
        """The tag `folder` never takes the place of one that the user set."""
        self.catalogue.run(name, self.tags)
        if folder and not self.catalogue.runs(name)[0].get("folder"):
            self.catalogue.tag(name, {"folder": folder})
        self._opened.add(name)

    def _fail(self, source: Source, number: int, error: Exception) -> None:
        place = "" if isinstance(error, ConflictError) else f"generation {number}: "
        self.failures.setdefault(source, f"{source.path}: {place}{error}")

    def _land(self, flights: deque[_Flight], room: int) -> Iterator[Row]:
        """Yield what is finished, waiting until no more than `room` generations are unfinished."""
        while flights:
            if not flights[0][0].done():
                unfinished = [flight[0] for flight in flights if not flight[0].done()]
                if len(unfinished) <= room and len(flights) < _WAITING_ROWS:
                    return
                wait(unfinished, return_when=FIRST_COMPLETED)
                continue
            future, (source, run, number, size) = flights.popleft()
            self.advance(size)
            try:
                analysis = future.result()
            except (InputError, JobError) as error:
                self._fail(source, number, error)
            else:
                figures = {name: getattr(analysis, name) for name in HISTORY[2:]}
                yield {"run": run, "generation": number, **figures}
