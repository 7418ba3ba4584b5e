"""The backend of a `Database`: each step is a transaction."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lexiclique.arguments import ShouldStop
from lexiclique.exceptions import NotFoundError
from lexiclique.results.entry import Entry, Stored
from lexiclique.results.fields import Row, Values
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.results.query import Query
from lexiclique.runs.backend import Backend, Opening
from lexiclique.store import (
    analyses,
    checkpoints,
    jobs,
    logged,
    matrices,
    parcels,
    queries,
    reanalyses,
)
from lexiclique.store import history as changes
from lexiclique.store import runs as run_rows
from lexiclique.store.analyses import Effort
from lexiclique.store.connection import Store
from lexiclique.system.waiting import wait_for_any


class LocalBackend(Backend):
    def __init__(self, store: Store) -> None:
        self.store = store
        self.location = store.name

    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        return queries.stream(self.store, kind, query)

    def open(
        self,
        run: str,
        tags: dict[str, str],
        restart_at: int | None = None,
        origin: Origin | None = None,
    ) -> Opening:
        self.require_database()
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
        self.require_database()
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
                for future in [pool.submit(complete, job_id) for job_id in job_ids]:
                    wait_for_any([future])
                    future.result()  # raises its failure
            finally:
                stopping.set()
                pool.shutdown(cancel_futures=True)

    def require_database(self) -> None:
        """A missing file reads as empty, but whatever is written to it would be lost."""
        if self.store.is_missing:
            raise NotFoundError(f"there is no database at {self.store.name}")
