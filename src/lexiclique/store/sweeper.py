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

_GRACE_SECONDS = 2  # after an outage, live workers need a moment to renew their leases
_EXPIRY_SECONDS = 60  # between deletions of old jobs, which hold other writers up
_MOST_MESSAGES = 200  # in a queue; the next sweep sends more
_log = logging.getLogger("lexiclique")


def sweep_until(
    stopped: threading.Event, store: Store, broker: "Broker", limits: Environment, period: float
) -> None:
    expiry_period = min(_EXPIRY_SECONDS, limits.keep_selections_seconds)
    next_expiry = grace_ends = 0.0
    last_trouble = None  # logged once, however often it recurs
    while not stopped.wait(period):
        try:
            if time.monotonic() >= next_expiry:
                _forget_old(store, limits)
                next_expiry = time.monotonic() + expiry_period
            if time.monotonic() >= grace_ends:
                _recover_lost(store, limits)
            _ring_again(store, broker, period)
            last_trouble = None
        except Exception as error:  # whatever went wrong, jobs still need their sweeper
            grace_ends = time.monotonic() + period + _GRACE_SECONDS
            if str(error) != last_trouble:
                _log.warning("%s", error, exc_info=not isinstance(error, ServiceError))
            last_trouble = str(error)


def _forget_old(store: Store, limits: Environment) -> None:
    with store.writing() as connection:
        upkeep.expire(connection, limits)
        workers.forget_silent(connection)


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
        lacking = min(count, _MOST_MESSAGES) - broker.depth(kind)
        for _ in range(lacking):
            broker.ring(kind)
