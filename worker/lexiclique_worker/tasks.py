"""Doing one job, from its claim to its end."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

import tenacity
from sqlalchemy import Connection

from lexiclique.exceptions import JobError, LexicliqueError, ServiceError, TimeLimitError
from lexiclique.population import Errors
from lexiclique.remote import protocol
from lexiclique.store import jobs, results
from lexiclique.store.connection import Store
from lexiclique.system.broker import Broker
from lexiclique.system.environment import Environment
from lexiclique_worker.heartbeat import Heartbeat

_log = logging.getLogger("lexiclique")

Ending = Callable[[Connection], object]  # writes a job's outcome


class Slot:
    """A worker process's one place for a job."""

    def __init__(self, name: str, threads: int, environment: Environment) -> None:
        self.name, self.threads, self.environment = name, threads, environment
        self.store = Store(environment.database_url)
        self.broker = Broker(environment.broker_url, self.store.name)
        self.closing = threading.Event()
        self.busy = threading.Lock()
        self._heartbeat = Heartbeat(self.store, environment.lease_seconds)

    def work(self, kind: str) -> None:
        """Do the oldest job of a kind, if there is one. If SQL is away, the sweeper rings again."""
        try:
            with self.busy:
                if not self.closing.is_set():
                    self._work(kind)
        except ServiceError as error:
            _log.warning("%s", error)

    def _work(self, kind: str) -> None:
        with self.store.writing() as connection:
            claim = jobs.claim(connection, kind, self.name, self.environment.lease_seconds)
        if claim is None:
            return
        started = time.monotonic()
        with self._heartbeat.keeping(claim):
            try:
                do = self._select if kind == "selection" else self._analyze
                self._write(do(claim, self._read_matrix(claim)))
            except _StoppedError:
                self._write(lambda connection: jobs.release(connection, claim))
            except ServiceError:
                raise
            except Exception as error:
                self._fail(claim, error)
        self.broker.announce(claim.id)
        if (seconds := time.monotonic() - started) > 1 or claim.attempt > 1:
            _log.info("%s %s: attempt %d took %.1f s", kind, claim.id, claim.attempt, seconds)

    def _read_matrix(self, claim: jobs.Claim) -> Errors:
        """After the claim is committed, so that running out of memory here counts as an attempt."""
        with self.store.reading() as connection:
            if (packed := jobs.read_matrix(connection, claim.id)) is None:
                raise _StoppedError
        return protocol.unpack_matrix(packed)

    def _should_stop(self) -> bool:
        return self.closing.is_set() or self._heartbeat.lost

    def _guarded(self, work: Callable[[], Any]) -> Any:
        """The result of work that polls `_should_stop`, unless that cut it short."""
        try:
            result = work()
        except InterruptedError:
            raise _StoppedError from None
        if self._should_stop():
            raise _StoppedError
        return result

    def _select(self, claim: jobs.Claim, matrix: Errors) -> Ending:
        selection, seconds = (
            protocol.selection_of(matrix, claim.options),
            self.environment.max_selection_seconds,
        )
        deadline = time.monotonic() + seconds

        def should_stop() -> bool:
            if time.monotonic() > deadline:
                raise TimeLimitError(f"the selection took longer than the limit of {seconds:g} s")
            return self._should_stop()

        parents = self._guarded(lambda: selection.draw(self.threads, should_stop))
        return lambda connection: jobs.finish(
            connection, claim, {"parents": parents.tolist(), "seed": selection.seed}
        )

    def _analyze(self, claim: jobs.Claim, matrix: Errors) -> Ending:
        task, place = protocol.analysis_of(matrix, claim.options)
        entry, stored = results.Entry.at(place, task), None
        if entry:
            with self.store.reading() as connection:
                stored = results.look_up(connection, entry)
        if stored and stored.answers(task):
            analysis = stored.analysis
        else:
            known = stored.analysis if stored else None
            analysis = self._guarded(
                lambda: task.run(self.threads, known, self._heartbeat.report, self._should_stop)
            )

        def end(connection: Connection) -> None:
            if jobs.is_held(connection, claim, lock=True):
                final = results.save(connection, entry, analysis) if entry else analysis
                jobs.finish(connection, claim, protocol.write_analysis(final), final.exact is False)

        return end

    def _fail(self, claim: jobs.Claim, error: Exception) -> None:
        if not isinstance(error, LexicliqueError):
            _log.error("job %s failed", claim.id, exc_info=error)
            error = JobError(f"{type(error).__name__}: {error}")
        self._write(lambda connection: jobs.fail(connection, claim, error))

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(ServiceError),
        wait=tenacity.wait_random_exponential(0.1, 1),
        stop=tenacity.stop_after_delay(300),
        reraise=True,
    )
    def _write(self, ending: Ending) -> None:
        """Hours of search are worth waiting for a database that is restarting."""
        with self.store.writing() as connection:
            ending(connection)


class _StoppedError(Exception):
    """The job was cancelled or given to another worker, or this one is shutting down."""
