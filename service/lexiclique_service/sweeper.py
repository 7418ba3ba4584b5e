"""Mends what crashes leave: jobs whose worker vanished, and jobs whose message was lost."""

import logging
import threading
import time

from lexiclique.exceptions import ServiceError
from lexiclique.store import jobs
from lexiclique_service.context import Context

_SWEEP_SECONDS = 0.5
_AMNESTY_SECONDS = 2
_EXPIRY_SECONDS = 60
_log = logging.getLogger("lexiclique")


def sweep_until(stopped: threading.Event, context: Context) -> None:
    limits, next_expiry, trouble = context.environment, 0.0, None
    amnesty_ends = 0.0  # after an outage, live workers need a moment to renew their leases
    while not stopped.wait(_SWEEP_SECONDS):
        try:
            if time.monotonic() >= next_expiry:
                with context.store.writing() as connection:
                    jobs.expire(connection, limits)
                next_expiry = time.monotonic() + min(
                    _EXPIRY_SECONDS, limits.keep_selections_seconds
                )
            if time.monotonic() >= amnesty_ends:
                _recover_lost(context)
            _ring_again(context)
            trouble = None
        except Exception as error:  # whatever went wrong, jobs still need their sweeper
            amnesty_ends = time.monotonic() + _AMNESTY_SECONDS
            if trouble != (trouble := str(error)):
                _log.warning("%s", error, exc_info=not isinstance(error, ServiceError))


def _recover_lost(context: Context) -> None:
    with context.store.reading() as connection:
        lost_jobs = jobs.find_lost(connection)
    for lost in lost_jobs:
        _log.warning("job %s: the lease of attempt %d ran out", lost.id, lost.attempt)
        with context.store.writing() as connection:
            jobs.recover(connection, lost, context.environment.max_attempts)


def _ring_again(context: Context) -> None:
    with context.store.reading() as connection:
        waiting = jobs.count_waiting(connection, _SWEEP_SECONDS)
    for kind, count in waiting.items():
        for _ in range(count - context.broker.depth(kind)):
            context.broker.ring(kind)
