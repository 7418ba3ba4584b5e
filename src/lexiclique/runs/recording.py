"""A run that is being recorded, here or on a service."""

import logging
import threading
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self

from numpy.typing import ArrayLike

from lexiclique.arguments import Indices, Seed
from lexiclique.diversity.analysis import Task
from lexiclique.population import as_errors
from lexiclique.remote.protocol import analysis_of, pack_matrix
from lexiclique.results.fields import as_text
from lexiclique.selection.parents import select
from lexiclique.system.forks import renew_after_fork

_BACKLOG_BYTES = 500_000_000  # of generations not yet handed over; past it, `record` waits


class Run(ABC):
    """Leaving its `with` block waits for the generations that `record` has pending."""

    is_remote = False

    def __init__(self, name: str) -> None:
        self.name = as_text(name, "run")
        self._begin()
        renew_after_fork(self, Run._begin)

    def _begin(self) -> None:
        self._abandoned = threading.Event()
        self._sender = ThreadPoolExecutor(1, "lexiclique-send")
        self._watcher = ThreadPoolExecutor(1, "lexiclique-watch")
        self._backlog: deque[tuple[Future[Any], int]] = deque()
        self._outcomes: deque[Future[None]] = deque()
        weakref.finalize(self, _report_unraised, self.name, self._outcomes)

    def select(
        self,
        errors: ArrayLike,
        n: int | None = None,
        method: str = "lexicase",
        seed: Seed = None,
        maximize: bool = False,
        threads: int | None = None,
        *,
        generation: int | None = None,
        analysis: dict[str, Any] | None = None,
        **options: Any,
    ) -> Indices:
        """As `lexiclique.select`. A `generation` is also recorded, with `analysis` settings."""
        self.raise_failure()
        parents = select(errors, n, method, seed, maximize, threads, **options)
        if generation is not None or analysis is not None:
            self.record(errors, generation, **{"maximize": maximize, **(analysis or {})})
        return parents

    def record(self, errors: ArrayLike, generation: int | None, **settings: Any) -> None:
        """Analyze and store a generation in the background. A failure is raised by a later call."""
        self.raise_failure()
        task, options = self._check(errors, generation, settings)
        self._hand_over(options, pack_matrix(task.matrix))  # a copy: the caller may reuse the array

    def raise_failure(self) -> None:
        """Raise the oldest failure, if any, of what was recorded in the background."""
        while self._outcomes and self._outcomes[0].done():
            self._outcomes.popleft().result()

    def wait(self) -> None:
        """Wait for all that is pending, then raise its oldest failure, if any."""
        try:
            wait(self._outcomes)
        except KeyboardInterrupt:
            self._abandon()
            raise
        self.raise_failure()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._abandon()
        try:
            self.wait()
        except Exception as failure:
            if error is None:
                raise
            error.add_note(f"Recording the run failed too: {failure}")

    def _abandon(self) -> None:
        """After Ctrl-C, stop what is pending here. The run can be used again afterwards."""
        self._abandoned.set()
        wait(self._outcomes)
        self._outcomes.clear()
        self._abandoned.clear()

    def _check(
        self, errors: ArrayLike, generation: Any, settings: dict[str, Any]
    ) -> tuple[Task, dict[str, Any]]:
        task, place = analysis_of(
            as_errors(errors), settings | {"run": self.name, "generation": generation}
        )
        return task, task.options | place

    def _hand_over(self, options: dict[str, Any], matrix: bytes) -> None:
        while self._backlog and (
            self._backlog[0][0].done() or sum(size for _, size in self._backlog) > _BACKLOG_BYTES
        ):
            wait([self._backlog.popleft()[0]])
        sending = self._sender.submit(self._start, options, matrix)
        self._backlog.append((sending, len(matrix)))
        self._watch(lambda: sending.result()())

    def _watch(self, finish: Callable[[], Any]) -> None:
        self._outcomes.append(self._watcher.submit(finish))

    @abstractmethod
    def _start(self, options: dict[str, Any], matrix: bytes) -> Callable[[], object]:
        """Take a generation over, and return a function that waits until it is stored."""


def _report_unraised(run: str, outcomes: deque[Future[None]]) -> None:
    """When a run is dropped, or the program ends, with failures that no call has raised."""
    if failures := [
        error for outcome in outcomes if outcome.done() and (error := outcome.exception())
    ]:
        message = "Generations of run %r that were not recorded: %d. The first: %s"
        logging.getLogger("lexiclique").error(message, run, len(failures), failures[0])
