"""History in a database, with no server."""

import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakSet

from lexiclique.arguments import ShouldStop
from lexiclique.exceptions import NotFoundError
from lexiclique.results.entry import Entry, Stored
from lexiclique.results.fields import Row, Values, as_text
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.results.query import Generations, Query, Runs, Tags
from lexiclique.results.table import Table
from lexiclique.runs.backend import Opening
from lexiclique.runs.catalogue import Catalogue
from lexiclique.runs.local_run import LocalRun
from lexiclique.store import (
    analyses,
    checkpoints,
    jobs,
    logged,
    matrices,
    parcels,
    people,
    queries,
    reanalyses,
)
from lexiclique.store import history as changes
from lexiclique.store import runs as run_rows
from lexiclique.store.analyses import Effort
from lexiclique.store.connection import Store, public_form
from lexiclique.system import secrets
from lexiclique.system.environment import read_environment
from lexiclique.system.files import Paths

Location = str | os.PathLike[str] | None


class Database(Catalogue):
    """Runs in a SQLite file or a PostgreSQL database.

    Args:
        url: A file or a SQLAlchemy URL. By default LEXICLIQUE_DATABASE_URL, or else lexiclique.db
            in the current folder.
        create: Whether to make a file that is missing.
    """

    def __init__(self, url: Location = None, create: bool = True) -> None:
        address = os.fspath(url or read_environment().database_url)
        self.store = Store(address, create)
        if url:
            self._require_database()
        self.location = self.store.name
        self.open_runs = WeakSet()
        if self.store.engine.name == "postgresql":
            secrets.remember(self.store.public_url, address)

    def run(
        self,
        name: str,
        tags: Tags = None,
        restart_at: int | None = None,
        keep_errors: bool | str = "auto",
    ) -> LocalRun:
        """Open a run in this database, to record its generations. It is made if it is new.

        Args:
            name, tags, restart_at, keep_errors: As in `lexiclique.open_run`.

        Returns:
            The run, with `record`, `analyze`, `select` and `log`. Use it in a `with` block.
        """
        run = LocalRun(self, *self._opened(name, tags, restart_at, keep_errors))
        run.resume()
        return run

    def analyze(self, paths: Paths, **options: Any) -> Table:
        """Measure archived runs and store them, as `lexiclique analyze` does.

        Args:
            paths: A file, a folder, a pattern such as `logs/*.csv`, or a list of those.
            **options: `tags`, `prefix`, `generations`, `replace`, `keep_errors`, `threads` and
                `progress`; the settings of `lexiclique.analyze`; and the options of `read_archive`.

        Returns:
            The history rows of the generations that were read.

        Raises:
            InputError: Some files failed. The others are stored.
        """
        return self._analyze_archives(paths, **options)

    def add_token(self, name: str) -> str:
        """Make a token for the service that runs on this database. It works at once.

        Args:
            name: Who it is for. A name has one token, and owns the runs that it makes.

        Returns:
            The token. Only its hash is stored, so it cannot be shown again.
        """
        self._require_database()
        with self.store.writing() as connection:
            return people.add_token(connection, as_text(name, "name"))

    def revoke_token(self, name: str) -> None:
        """End a token and its sign-ins.

        Args:
            name: Whose token it is. The name keeps its runs, for its next token.
        """
        with self.store.writing() as connection:
            people.revoke_token(connection, as_text(name, "name"))

    def tokens(self) -> list[Row]:
        """Each `name` that has a token, and when that was `added`, in seconds since 1970."""
        with self.store.reading() as connection:
            return people.list_tokens(connection)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.store.public_url,)

    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        return queries.stream(self.store, kind, query)

    def open(
        self,
        run: str,
        tags: dict[str, str],
        restart_at: int | None = None,
        origin: Origin | None = None,
    ) -> Opening:
        self._require_database()
        with self.store.writing() as connection:
            locked = run_rows.lock(connection, run, create=True)
            added = run_rows.add_tags(connection, locked, tags)
            if restart_at is not None:
                changes.restart(connection, locked, restart_at)
            if origin:
                run_rows.set_origin(connection, locked, origin)
        return Opening(locked.key, added)

    def change_run(
        self,
        run: str,
        tags: dict[str, str] | None = None,
        remove: Iterable[str] = (),
        name: str | None = None,
    ) -> None:
        with self.store.writing() as connection:
            locked = run_rows.lock(connection, run)
            run_rows.set_tags(connection, locked, tags or {}, remove)
            if name:
                changes.rename(connection, locked, name)

    def remove(self, run: str, span: range | None, only_matrices: bool) -> None:
        with self.store.writing() as connection:
            locked = run_rows.lock(connection, run)
            if only_matrices:
                matrices.drop(connection, locked, span)
                checkpoints.drop(connection, locked.id, span)
            elif span is None:
                changes.delete_run(connection, locked)
            else:
                changes.delete_generations(connection, locked, span)
        self.store.shrink()

    def log(
        self, run: str, key: str | None, generation: int, values: Values, replace: bool
    ) -> None:
        with self.store.writing() as connection:
            locked = run_rows.lock(connection, run, key, create=True)
            logged.add(connection, locked, generation, values, replace)

    def read_matrix(self, run: str, generation: int) -> bytes:
        with self.store.reading() as connection:
            parcel = parcels.export(connection, run, changes.only(generation), with_matrices=True)
        if generation not in parcel.generations:
            raise NotFoundError(f"the run {run!r} has no generation {generation}")
        if generation not in parcel.matrices:
            raise NotFoundError(
                f"the matrix of generation {generation} of run {run!r} is not kept; see keep_errors"
            )
        return parcel.matrices[generation].packed

    def measure(
        self, entry: Entry, stored: Stored | None, threads: int, should_stop: ShouldStop
    ) -> None:
        analyses.measure_archived(self.store, entry, stored, Effort(threads, should_stop))

    def measure_again(
        self, query: Query, given: dict[str, Any], replace: bool, threads: int
    ) -> dict[str, list[int]]:
        with self.store.writing() as connection:
            planned = reanalyses.plan(connection, query, given, replace, jobs.LOCAL)
        self._complete_all(planned.jobs, threads)
        return planned.not_kept

    def runs_from(self, identity: str) -> list[str]:
        with self.store.reading() as connection:
            return run_rows.with_origin(connection, identity)

    def export(self, run: str, span: range | None, with_matrices: bool) -> Parcel:
        with self.store.snapshot() as connection:
            return parcels.export(connection, run, span, with_matrices)

    def receive(self, parcel: Parcel) -> None:
        self._require_database()
        parcel.check_matrices()
        with self.store.writing() as connection:
            parcels.receive(connection, parcel, jobs.LOCAL)

    def disconnect(self) -> None:
        self.store.close()

    def _complete_all(self, job_ids: list[str], threads: int) -> None:
        stopping = threading.Event()
        threads_each = max(1, threads // max(1, len(job_ids)))  # few jobs get more cores each

        def complete(job_id: str) -> None:
            analyses.complete_here(self.store, job_id, threads_each, stopping.is_set)

        with ThreadPoolExecutor(threads) as pool:
            try:
                list(pool.map(complete, job_ids))  # raises the first failure
            finally:
                stopping.set()
                pool.shutdown(cancel_futures=True)

    def _require_database(self) -> None:
        """A missing file reads as empty, but whatever is written to it would be lost."""
        if self.store.is_missing:
            raise NotFoundError(f"there is no database at {self.store.name}")


def _reopen(public_url: str) -> Database:
    """A password comes from memory, LEXICLIQUE_DATABASE_URL or PostgreSQL's own files."""
    url = secrets.recall(public_url)
    if url is None:
        default = read_environment().database_url
        url = default if public_form(default) == public_url else public_url
    return Database(url, create=False)


def open_run(
    name: str,
    tags: Tags = None,
    database: Location | Catalogue = None,
    restart_at: int | None = None,
    keep_errors: bool | str = "auto",
) -> Any:
    """Open a run, to record its generations. It is made if it is new.

    Args:
        name: Any one line of text, such as `lexicase/seed-3`.
        tags: Values to find and group runs by. Other values for a stored run's tags are a conflict.
        database: A file, a URL, a `Database` or a `Client`; by default as for `Database`.
        restart_at: The run goes on from a checkpoint, so this generation and all later ones are
            dropped. 0 starts it afresh.
        keep_errors: True keeps every matrix, and False each only until it is proved. "auto" keeps
            up to 100 MB, thinned evenly over the generations beyond that.

    Returns:
        The run, with `record`, `analyze`, `select` and `log`. Use it in a `with` block.
    """
    catalogue: Any = database if isinstance(database, Catalogue) else Database(database)
    return catalogue.run(name, tags, restart_at, keep_errors)


def history(
    runs: Runs = None, tags: Tags = None, generations: Generations = None, database: Location = None
) -> Table:
    """The stored figures of each generation. `Database` has the other queries.

    Args:
        runs: A name, a pattern such as `lexicase/*`, or a list of them; by default all.
        tags: Keep the runs whose tags have these values, or one of a list of them.
        generations: A number, a range, or text such as `0-100:10`; by default all.
        database: A file or a URL; by default as for `Database`.

    Returns:
        A row for each run and generation: its measures, logged values and tags.
    """
    with Database(database, create=False) as opened:
        return opened.history(runs, tags, generations)
