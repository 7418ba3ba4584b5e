"""Mends what crashes leave: jobs whose worker vanished, and jobs that no message tells of."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from lexiclique.exceptions import ServiceError
from lexiclique.store import upkeep, workers
from lexiclique.store.connection import Store
from lexiclique.system.environment import Environment

if TYPE_CHECKING:
    from lexiclique.system.broker import Broker

_AMNESTY_SECONDS = 2  # after an outage, live workers need a moment to renew their leases
_EXPIRY_SECONDS = 60
_MOST_MESSAGES = 200  # in a queue; the next sweep sends more
_log = logging.getLogger("lexiclique")


def sweep_until(
    stopped: threading.Event, store: Store, broker: "Broker", limits: Environment, period: float
) -> None:
    next_expiry, amnesty_ends, last_trouble = 0.0, 0.0, None
    while not stopped.wait(period):
        try:
            if time.monotonic() >= next_expiry:
                with store.writing() as connection:
                    upkeep.expire(connection, limits)
                    workers.forget_silent(connection)
                next_expiry = time.monotonic() + min(
                    _EXPIRY_SECONDS, limits.keep_selections_seconds
                )
            if time.monotonic() >= amnesty_ends:
                _recover_lost(store, limits)
            _ring_again(store, broker, period)
            last_trouble = None
        except Exception as error:  # whatever went wrong, jobs still need their sweeper
            amnesty_ends = time.monotonic() + period + _AMNESTY_SECONDS
            if str(error) != last_trouble:
                _log.warning("%s", error, exc_info=not isinstance(error, ServiceError))
            last_trouble = str(error)


def _recover_lost(store: Store, limits: Environment) -> None:
    with store.reading() as connection:
        lost_jobs = upkeep.find_lost(connection)
    for lost in lost_jobs:
        _log.warning("job %s: the lease of attempt %d ran out", lost.id, lost.attempt)
        with store.writing() as connection:
            upkeep.recover(connection, lost, limits.max_attempts)


def _ring_again(store: Store, broker: "Broker", age: float) -> None:
    with store.reading() as connection:
        waiting = upkeep.count_waiting(connection, age)
    for kind, count in waiting.items():
        for _ in range(min(count, _MOST_MESSAGES) - broker.depth(kind)):
            broker.ring(kind)
