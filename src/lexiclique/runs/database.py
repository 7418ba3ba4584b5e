"""History in a database, with no server."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from numpy.typing import ArrayLike

from lexiclique.arguments import as_threads
from lexiclique.diversity.analysis import Analysis, Task
from lexiclique.exceptions import NotFoundError
from lexiclique.remote.protocol import analysis_of, unpack_matrix
from lexiclique.results.fields import Row, as_names, as_tags, as_text
from lexiclique.results.query import Catalogue, Generations, Query, Runs, Tags
from lexiclique.runs.recording import Run
from lexiclique.store import jobs, queries, results
from lexiclique.store import runs as run_rows
from lexiclique.store.connection import Store
from lexiclique.system.environment import read_environment

Location = str | os.PathLike[str] | None


class Database(Catalogue):
    """`url` is a SQLAlchemy URL or a SQLite file; by default LEXICLIQUE_DATABASE_URL, or else
    lexiclique.db in the current folder."""

    def __init__(self, url: Location = None, create: bool = True) -> None:
        self.store = Store(os.fspath(url or read_environment().database_url), create)
        if url and self.store.is_missing:
            raise NotFoundError(f"there is no database at {self.store.name}")
        self.location = self.store.name

    def run(self, name: str, tags: Tags = None) -> "LocalRun":
        """Open a run for recording, and make it if it is new."""
        run, checked = LocalRun(name, self), as_tags(tags)
        with self.store.writing() as connection:
            run_rows.set_tags(connection, run_rows.lock(connection, name), checked)
        return run

    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        return queries.stream(self.store, kind, query)

    def tag(self, run: str, tags: Tags = None, remove: Iterable[str] = ()) -> None:
        with self.store.writing() as connection:
            run_id = run_rows.lock(connection, as_text(run, "run"), create=False)
            run_rows.set_tags(connection, run_id, as_tags(tags), as_names(remove))

    def delete(self, run: str) -> None:
        with self.store.writing() as connection:
            jobs.cancel_run(connection, as_text(run, "run"))
            run_rows.remove(connection, run)

    def start_analysis(
        self,
        run: str,
        generation: int,
        task: Task,
        replace: bool,
        should_stop: Callable[[], bool],
    ) -> Callable[[int], Analysis]:
        """Check a generation against history now. The function returned takes a number of
        threads, and adds what is missing."""
        entry = results.Entry(run, generation, task, replace)
        with self.store.writing() as connection:
            entry = results.settle_tolerance(connection, entry)
        with self.store.reading() as connection:
            stored = results.look_up(connection, entry)

        def finish(threads: int) -> Analysis:
            if stored and stored.answers(entry.task):
                return stored.analysis
            analysis = entry.task.run(
                threads, stored.analysis if stored else None, None, should_stop
            )
            if should_stop():  # stored, it would seem to have had all its time
                raise InterruptedError
            with self.store.writing() as connection:
                return results.save(connection, entry, analysis)

        return finish

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalRun(Run):
    def __init__(self, name: str, database: Database) -> None:
        super().__init__(name)
        self.database = database

    def analyze(
        self, errors: ArrayLike, generation: int, *, threads: int | None = None, **settings: Any
    ) -> Analysis:
        """As `lexiclique.analyze`, and store the result. What is stored already costs no search;
        another matrix or other settings raise `ConflictError`, unless `replace=True`."""
        self.raise_failure()
        return self._analyze(*self._check(errors, generation, settings), as_threads(threads))

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        with self.database:  # only frees its connections; it can still be used
            super().__exit__(kind, error, trace)

    def _analyze(self, task: Task, place: dict[str, Any], threads: int) -> Analysis:
        if place["tags"]:
            self.database.run(self.name, place["tags"])
        finish = self.database.start_analysis(
            self.name, place["generation"], task, place["replace"], self._abandoned.is_set
        )
        return finish(threads)

    def _start(self, options: dict[str, Any], matrix: bytes) -> Callable[[], object]:
        if not self._abandoned.is_set():
            spare_cores = max(1, as_threads(None) - 1)
            self._analyze(*analysis_of(unpack_matrix(matrix), options), spare_cores)
        return lambda: None


def open_run(name: str, tags: Tags = None, database: Location = None) -> LocalRun:
    """Open a run in the local database, to record its generations."""
    return Database(database).run(name, tags)


def history(
    runs: Runs = None, tags: Tags = None, generations: Generations = None, database: Location = None
) -> list[Row]:
    """The stored rows; see `Database.history`. `Database` has the other queries."""
    with Database(database, create=False) as opened:
        return opened.history(runs, tags, generations)
