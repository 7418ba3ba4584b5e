"""Running a clique search in short slices. Between them it can be watched, saved and shared out."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

import lexiclique
from lexiclique import _core
from lexiclique.arguments import Indices, ShouldStop
from lexiclique.exceptions import Interrupted
from lexiclique.graphs.checkpoint import Checkpoint
from lexiclique.system.caching import cached_property

Result = TypeVar("Result")
Other = TypeVar("Other")

_SLICE_SECONDS = 0.1  # shorter slices answer the host sooner, but restart the threads more often
_PROGRESS_SECONDS = 0.2


class Found(NamedTuple):
    """The best clique of one graph so far, and a proved bound on its cliques."""

    members: Indices
    upper_bound: int


@dataclass(frozen=True)
class Problem(Generic[Result]):
    """Graphs on the same vertices, each a subgraph of the next, and what their cliques mean."""

    vertices: int
    offsets: dict[int, float]  # by cutoff; the graph with the least offset + size matters most
    build: Callable[[int, ShouldStop], _core.Graphs]  # given threads, and when to stop
    describe: Callable[[dict[int, Found]], Result]
    inputs: tuple[NDArray[Any], ...]  # all that the graphs are made from

    def then(self, convert: Callable[[Result], Other]) -> "Problem[Other]":
        """The same graphs, with another kind of result."""

        def describe(found: dict[int, Found]) -> Other:
            return convert(self.describe(found))

        return Problem(self.vertices, self.offsets, self.build, describe, self.inputs)

    @cached_property
    def identity(self) -> str:
        """A hash of the inputs and the version. Saved work is used only where it is the same."""
        digest = xxhash.xxh3_128(lexiclique.__version__.encode())
        for array in self.inputs:
            digest.update(f"{array.shape}{array.dtype.str}".encode())
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()


class Host:
    """Hooks for saving a search and sharing it with other processes. These defaults do neither."""

    helping_threads = 0  # in other processes

    def time_limit(self, asked: float) -> float:
        return asked

    def resume(self) -> bytes | None:
        """The checkpoint to go on from."""
        return None

    def attend(self, search: "Search[Any]") -> None:
        """Is called between slices."""

    def leave(self, search: "Search[Any]") -> None:
        """Is called when the search ends, however it does."""


class Search(Generic[Result]):
    """One attempt at a problem, which goes on from the host's checkpoint if there is one."""

    def __init__(self, problem: Problem[Result], threads: int, host: Host | None = None) -> None:
        self.problem, self.threads = problem, threads
        self.cutoffs = list(problem.offsets)
        self.spent = 0.0  # seconds, over all attempts
        self.time_left = 0.0
        self.core: _core.Search | None = None  # until the graphs are built
        self._host = host or Host()
        self._saved = Checkpoint()

    def run(
        self,
        time_limit: float,
        progress: Callable[[Result], object] | None = None,
        should_stop: ShouldStop = None,
    ) -> Result:
        """A search that is stopped gives what it has proved. Ctrl-C raises `Interrupted`."""
        is_stopped = False

        def must_stop() -> bool:
            nonlocal is_stopped
            is_stopped = is_stopped or bool(should_stop and should_stop())
            return is_stopped

        try:
            try:
                graphs = self.problem.build(self.threads, must_stop)
            except InterruptedError:
                return self.result()
            self.core = self._resume(graphs)
            try:
                self._advance(self.core, time_limit, progress, must_stop)
            finally:
                self._host.leave(self)
        except KeyboardInterrupt:
            raise Interrupted(self.result()) from None
        return self.result()

    def found(self) -> dict[int, Found]:
        if self.core is None:
            any_vertex = np.arange(min(1, self.problem.vertices))
            return dict.fromkeys(self.cutoffs, Found(any_vertex, self.problem.vertices))
        return dict(zip(self.cutoffs, map(Found._make, self.core.cliques()), strict=True))

    def result(self) -> Result:
        return self.problem.describe(self.found())

    def count_unproved(self) -> int:
        return sum(len(found.members) < found.upper_bound for found in self.found().values())

    def checkpoint(self) -> bytes:
        """The state as bytes, with any saved work on graphs that are not part of this search."""
        own = dict(zip(self.cutoffs, self.core.save(), strict=True)) if self.core else {}
        spent = self._saved.spent | dict.fromkeys(own, self.spent)
        return Checkpoint(self._saved.records | own, spent).pack(self.problem.identity)

    def _resume(self, graphs: _core.Graphs) -> _core.Search:
        if packed := self._host.resume():
            self._saved = Checkpoint.unpack(packed, self.problem.identity)
        saved = self._saved
        # The least, so that a graph that is new gets its time too.
        self.spent = min(saved.spent.get(cutoff, 0) for cutoff in self.cutoffs)
        records = [saved.records.get(cutoff, b"") for cutoff in self.cutoffs]
        return _core.Search(graphs, self.cutoffs, list(self.problem.offsets.values()), records)

    def _advance(
        self,
        core: _core.Search,
        time_limit: float,
        progress: Callable[[Result], object] | None,
        must_stop: Callable[[], bool],
    ) -> None:
        origin = time.monotonic() - self.spent
        next_progress = self.spent + _PROGRESS_SECONDS
        while True:
            self.time_left = max(0, self._host.time_limit(time_limit) - self.spent)
            threads_in_all = self.threads + self._host.helping_threads
            core.advance(_SLICE_SECONDS, self.time_left, self.threads, threads_in_all, must_stop)
            self.spent = time.monotonic() - origin
            if core.exact() or must_stop() or self.spent >= self._host.time_limit(time_limit):
                return
            if progress and self.spent >= next_progress:
                progress(self.result())
                next_progress = self.spent + _PROGRESS_SECONDS
            self._host.attend(self)
