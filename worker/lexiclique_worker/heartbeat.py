"""While a job runs: renew its lease, store its progress, and notice when it is no longer ours."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lexiclique.diversity.analysis import Analysis
from lexiclique.exceptions import ServiceError
from lexiclique.graphs.clique import Clique
from lexiclique.results.fields import Row
from lexiclique.store import jobs
from lexiclique.store.connection import Store

_CHECK_SECONDS = 0.08  # so that a cancelled search stops within 0.2 s
_RENEW_SECONDS = 0.5  # fresher progress would cost more writes


class Heartbeat:
    def __init__(self, store: Store, lease: float) -> None:
        self._store, self._lease = store, lease
        self._claim: jobs.Claim | None = None
        self._lost_claim: jobs.Claim | None = None
        self._progress: list[Row] | None = None
        self._has_job = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    @property
    def lost(self) -> bool:
        """Whether the job in hand was cancelled, or given to another worker."""
        return self._lost_claim is self._claim

    @contextmanager
    def keeping(self, claim: jobs.Claim) -> Iterator[None]:
        self._claim, self._progress = claim, None
        self._has_job.set()
        try:
            yield
        finally:
            self._has_job.clear()
            self._claim = self._lost_claim = None

    def report(self, so_far: Analysis | Clique) -> None:
        if isinstance(so_far, Clique):
            self._progress = [{"size": so_far.size, "upper_bound": so_far.upper_bound}]
        else:
            self._progress = [
                {"epsilon": point.epsilon, "k": point.k, "k_upper": point.k_upper}
                for point in so_far.similarity
            ]

    def _beat(self) -> None:
        renewed = time.monotonic()
        while self._has_job.wait():
            claim = self._claim
            time.sleep(_CHECK_SECONDS)
            if claim is None or claim is not self._claim:
                continue
            with suppress(ServiceError):  # the database may be back before the lease ends
                with self._store.reading() as connection:
                    if not jobs.is_held(connection, claim):
                        self._lost_claim = claim
                if time.monotonic() - renewed > min(_RENEW_SECONDS, self._lease / 4):
                    with self._store.writing() as connection:
                        jobs.renew(connection, claim, self._lease, self._progress)
                    renewed = time.monotonic()
