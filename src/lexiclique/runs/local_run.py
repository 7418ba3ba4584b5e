"""A run that is recorded in a database, and analyzed by a thread of this process."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike
from sqlalchemy import select

from lexiclique.arguments import as_threads
from lexiclique.diversity.analysis import Analysis
from lexiclique.exceptions import JobError
from lexiclique.results.entry import Entry, Keep
from lexiclique.runs.backend import Opening
from lexiclique.runs.background import Background
from lexiclique.runs.recording import Run
from lexiclique.store import analyses, history, jobs, schema
from lexiclique.store.connection import Store


class LocalRun(Run):
    def __init__(self, database: Any, name: str, opening: Opening, keep: Keep) -> None:
        super().__init__(database, name, opening, keep)
        self.database = database
        self._store: Store = database.store
        self._background = Background()
        database.open_runs.add(self)

    def analyze(
        self, errors: ArrayLike, generation: int, sample_of: int | None = None, **settings: Any
    ) -> Analysis:
        """Store a generation, and wait for its analysis. What is stored already costs no search.

        Args:
            errors, generation, sample_of, **settings: As in `record`.

        Returns:
            The generation's `Analysis`.

        Raises:
            ConflictError: The generation is stored with another matrix or other settings.
            JobError: Someone cancelled the analysis.
        """
        entry, threads = self._entry(errors, generation, settings | {"sample_of": sample_of})
        with self._storing(entry):
            job_id = self._enter(entry)
        found = self._analyze_now(job_id, threads) if job_id else None
        return found or self._stored_analysis(entry)

    def resume(self) -> None:
        """Take up the analyses that other local processes have left pending."""
        name = self._current_name()
        with self._store.reading() as connection:
            pending = jobs.pending(connection, name)
        for job in pending:
            if job.is_local:
                self._analyze_later(job.id, None)

    def raise_failure(self) -> None:
        self._background.raise_failure()

    def _wait(self) -> None:
        self._background.wait()
        self.raise_failure()
        self.resume()
        self._background.wait()
        self.raise_failure()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            super().__exit__(kind, error, trace)
        finally:
            self.catalogue.backend.disconnect()

    def _current_name(self) -> str:
        """The run may have been renamed since it was opened. Empty if it has been deleted."""
        with self._store.reading() as connection:
            name = connection.scalar(select(schema.runs.c.name).filter_by(key=self._opening.key))
        return name or ""

    def _stored_analysis(self, entry: Entry) -> Analysis:
        name = self._current_name() or self.name
        parcel = self.catalogue.backend.export(
            name, history.only(entry.generation), with_matrices=False
        )
        stored = parcel.generations.get(entry.generation)
        is_ours = stored and stored.is_of_same_matrix(entry.outline)
        if not stored or not is_ours or stored.remaining(entry.task.request):
            raise JobError(f"the analysis of generation {entry.generation} was cancelled")
        return stored.analysis

    def _enter(self, entry: Entry) -> str | None:
        entry.prepare()
        with self._store.writing() as connection:
            return history.record(connection, entry)

    def _record(self, entry: Entry, threads: int | None) -> None:
        job_id = self._enter(entry)
        if job_id:
            self._analyze_later(job_id, threads)

    def _analyze_now(self, job_id: str, threads: int | None) -> Analysis | None:
        try:
            return analyses.complete_here(self._store, job_id, as_threads(threads), lambda: False)
        except KeyboardInterrupt:  # a search that was stopped by hand is not taken up again
            with self._store.writing() as connection:
                jobs.remove(connection, job_id)
            raise

    def _analyze_later(self, job_id: str, threads: int | None) -> None:
        self._background.add(partial(self._analyze_in_background, job_id, threads))

    def _analyze_in_background(
        self, job_id: str, threads: int | None, should_stop: Callable[[], bool]
    ) -> None:
        spare_cores = max(1, as_threads(None) - 1)
        analyses.complete_here(self._store, job_id, threads or spare_cores, should_stop)

    def _abandon(self) -> None:
        self._background.abandon()
