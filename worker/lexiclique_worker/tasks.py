"""Doing one job, from its claim to its end."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import tenacity
from sqlalchemy import Connection

from lexiclique.exceptions import JobError, LexicliqueError, ServiceError, TimeLimitError
from lexiclique.packing import unpack_matrix
from lexiclique.remote import protocol
from lexiclique.selection.statistics import selection_statistics
from lexiclique.store import analyses, history, jobs, pieces, workers
from lexiclique.store.connection import Store
from lexiclique.system.broker import Broker
from lexiclique.system.environment import Environment
from lexiclique_worker.heartbeat import Heartbeat
from lexiclique_worker.teamwork import Helper, Lender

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
        self._helper = Helper(self.store, threads, environment.lease_seconds, self.closing.is_set)

    def show_life(self, kind: str) -> None:
        while not self.closing.is_set():
            with suppress(ServiceError), self.store.writing() as connection:
                workers.sign(connection, self.name, kind, self.threads)
            self.closing.wait(workers.SIGN_SECONDS)

    def work(self, kind: str) -> None:
        """Do the next job of a kind, or else help with another's search. If SQL is away, the
        sweeper rings again."""
        try:
            with self.busy:
                while not self.closing.is_set() and self._work_once(kind):
                    pass
        except ServiceError as error:
            _log.warning("%s", error)

    def _work_once(self, kind: str) -> bool:
        """Do a job or a piece. Returns True after a finished piece: no message announces the next
        one, so the worker must look for it."""
        lease = self.environment.lease_seconds
        piece = None
        with self.store.writing() as connection:
            claim = jobs.claim(connection, kind, self.name, lease)
            if claim is None and kind == "analysis":
                piece = pieces.take(connection, self.name, lease)
        if claim:
            self._helper.forget()
            self._do(kind, claim)
        if piece is None:
            return False
        report = self._helper.work_on(piece)
        with self.store.writing() as connection:
            pieces.give_back(connection, piece, report)
        return bool(report)

    def _do(self, kind: str, claim: jobs.Claim) -> None:
        started = time.monotonic()
        with self._heartbeat.keeping(claim):
            try:
                do = self._select if kind == "selection" else self._analyze
                self._write(do(claim))
            except InterruptedError:  # it was cancelled or given to another, or we are closing
                self._write(lambda connection: jobs.release(connection, claim))
            except ServiceError:
                raise
            except Exception as error:
                self._fail(claim, error)
        self.broker.announce(claim.id)
        seconds = time.monotonic() - started
        if seconds > 1 or claim.attempt != 1:
            _log.info("%s %s: attempt %d took %.1f s", kind, claim.id, claim.attempt, seconds)

    def _should_stop(self) -> bool:
        return self.closing.is_set() or self._heartbeat.lost

    def _analyze(self, claim: jobs.Claim) -> Ending:
        team = Lender(self.store, self.broker, claim, self.environment.lease_seconds)
        effort = analyses.Effort(self.threads, self._should_stop, self._heartbeat.report, team)
        return analyses.work(self.store, claim, effort)

    def _select(self, claim: jobs.Claim) -> Ending:
        # Read after the claim is committed, so that running out of memory counts as an attempt.
        with self.store.reading() as connection:
            packed = jobs.read_matrix(connection, claim.id)
        if packed is None:
            raise InterruptedError
        options = dict(claim.options)
        place = options.pop("recorded", None)
        selection = protocol.read_selection(unpack_matrix(packed), options)
        seconds = self.environment.max_selection_seconds
        deadline = time.monotonic() + seconds

        def should_stop() -> bool:
            if time.monotonic() > deadline:
                raise TimeLimitError(f"the selection took longer than the limit of {seconds:g} s")
            return self._should_stop()

        parents = selection.draw(self.threads, should_stop)
        statistics = None
        if place:
            statistics = selection_statistics(selection.matrix, selection.maximize, parents)

        def end(connection: Connection) -> None:
            if statistics:
                history.log_selection(connection, statistics, **place)
            jobs.finish(connection, claim, {"parents": parents.tolist(), "seed": selection.seed})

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
