"""Keeping what a long search finds, while it goes on."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from lexiclique.exceptions import ServiceError
from lexiclique.graphs.search import Host, Search
from lexiclique.store import jobs
from lexiclique.store.connection import Store

_SHORTEST_KEPT_SECONDS = 0.2  # a shorter search is as cheap to do again
# The pauses between saves trade the work that a crash loses against the time spent writing.
_SAVE_NEWS_SECONDS = 1  # at the start, and once a graph is proved
_SAVE_SECONDS = 20
_CHECK_SECONDS = 0.2  # between looks at a job's time limit

Save = Callable[[Connection, Search[Any]], object]


class SavingHost(Host):
    """Saves a search after its first second, whenever a graph is proved, at intervals, and when it
    ends unproved. With a `claim`, it also follows changes of that job's time limit."""

    def __init__(
        self,
        store: Store,
        checkpoint: bytes | None,
        save: Save,
        claim: jobs.Claim | None = None,
        team: Host | None = None,
    ) -> None:
        self.spent = 0.0
        self.changed_limit: float | None = None  # by stopping or extending the job
        self._store = store
        self._checkpoint = checkpoint
        self._save = save
        self._claim = claim
        self._team = team or Host()
        self._started = self._last_save = time.monotonic()
        self._unproved = math.inf  # graphs, at the last save
        self._next_check = time.monotonic() + _CHECK_SECONDS

    def time_limit(self, asked: float) -> float:
        if self._claim and time.monotonic() >= self._next_check:
            with suppress(ServiceError), self._store.reading() as connection:
                job = jobs.read_held(connection, self._claim)
                if job:
                    self.changed_limit = jobs.time_limit_in(job.options)
            self._next_check = time.monotonic() + _CHECK_SECONDS
        return self.last_limit(asked)

    def last_limit(self, asked: float) -> float:
        """The time limit as it was last seen, without a look at the database."""
        return asked if self.changed_limit is None else self.changed_limit

    def resume(self) -> bytes | None:
        return self._checkpoint

    def attend(self, search: Search[Any]) -> None:
        self._team.attend(search)
        self.helping_threads = self._team.helping_threads
        has_news = search.count_unproved() < self._unproved
        pause = _SAVE_NEWS_SECONDS if has_news else _SAVE_SECONDS
        if time.monotonic() - self._last_save >= pause:
            self._write(search)

    def leave(self, search: Search[Any]) -> None:
        self.spent = search.spent
        self._team.leave(search)
        if search.count_unproved() and search.spent >= _SHORTEST_KEPT_SECONDS:
            self._write(search)

    def _write(self, search: Search[Any]) -> None:
        # The search goes on while the database is away.
        with suppress(ServiceError), self._store.writing() as connection:
            self._save(connection, search)
            if self._claim and time.monotonic() - self._started >= _SAVE_SECONDS:
                jobs.forgive_losses(connection, self._claim)
        self._last_save = time.monotonic()
        self._unproved = search.count_unproved()
