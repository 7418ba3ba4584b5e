"""Keeps worker processes running, each with one slot and its share of the cores."""

import logging
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from lexiclique.exceptions import ServiceError
from lexiclique.store import jobs
from lexiclique.store.connection import Store
from lexiclique.store.sweeper import sweep_until
from lexiclique.system.broker import Broker
from lexiclique.system.environment import read_environment

GRACE_SECONDS = 5
_SWEEP_SECONDS = 3
_log = logging.getLogger("lexiclique")


def worker_name(pid: int) -> str:
    return f"{pid}@{socket.gethostname()}"


def plan_slots(kinds: list[str], slots: int | None, cores: int) -> list[tuple[str, int]]:
    """Each slot's kind and threads. A selection takes one core; analyses share the rest."""
    selectors = 0
    if "selection" in kinds:
        selectors = (
            (max(1, cores // 4) if "analysis" in kinds else cores) if slots is None else slots
        )
    spare = max(1, cores - selectors)
    analysts = ((spare + 3) // 4 if slots is None else slots) if "analysis" in kinds else 0
    shares = [max(1, (spare + slot) // analysts) for slot in range(analysts)]
    return [("selection", 1)] * selectors + [("analysis", threads) for threads in shares]


def sweep_for_ever() -> None:
    """For workers that may run with no service, whose own sweeper is quicker."""
    environment = read_environment()
    store = Store(environment.database_url)
    broker = Broker(environment.broker_url, store.name)
    sweep_until(threading.Event(), store, broker, environment, _SWEEP_SECONDS)


def check_backend() -> None:
    environment = read_environment()
    Broker(environment.broker_url, Store(environment.database_url).name).depth("selection")


class Supervisor:
    """Its workers run while its `with` block does. One that dies is replaced."""

    def __init__(self, kinds: list[str], workers: int | None, cores: int) -> None:
        environment, slots = read_environment(), plan_slots(kinds, workers, cores)
        self._store, self._attempts = Store(environment.database_url), environment.max_attempts
        self._closing = threading.Event()
        self._lifeline, self._lifeline_end = os.pipe()
        self._keepers = [
            threading.Thread(target=self._keep, args=slot, daemon=True) for slot in slots
        ]
        self._processes: set[subprocess.Popen[bytes]] = set()

    def __enter__(self) -> None:
        self._store.close()
        for keeper in self._keepers:
            keeper.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        os.close(self._lifeline_end)
        deadline = time.monotonic() + GRACE_SECONDS + 1
        for keeper in self._keepers:
            keeper.join(deadline - time.monotonic())
        for process in list(self._processes):
            process.kill()

    def _keep(self, kind: str, threads: int) -> None:
        command = [sys.executable, "-P", "-m", "lexiclique_worker", kind, str(threads)]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        while not self._closing.is_set():
            self._processes.add(
                process := subprocess.Popen(command, stdin=self._lifeline, env=environment)
            )
            status = process.wait()
            self._processes.remove(process)
            if not self._closing.is_set():
                _log.warning(
                    "%s worker %d ended with status %d; starting another", kind, process.pid, status
                )
            # There is no need to wait for the lease of a worker that is known to be dead.
            with suppress(ServiceError), self._store.writing() as connection:
                for lost in jobs.find_lost(connection, worker_name(process.pid)):
                    jobs.recover(connection, lost, self._attempts)
            self._closing.wait(0.2)
