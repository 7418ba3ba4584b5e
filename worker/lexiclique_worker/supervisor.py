"""Keeps worker processes running, each with one slot and its share of the cores."""

import logging
import os
import selectors
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from lexiclique.exceptions import ServiceError
from lexiclique.store import pieces, upkeep, workers
from lexiclique.store.connection import Store
from lexiclique.store.sweeper import sweep_until
from lexiclique.system.broker import Broker
from lexiclique.system.environment import read_environment

GRACE_SECONDS = 5
PULSE_SECONDS = 1  # between the bytes that a worker writes to show that it is not frozen
_STARTING_PAUSES = 300  # imports from a network disk can take minutes
_SWEEP_SECONDS = 3
_log = logging.getLogger("lexiclique")


def worker_name(pid: int) -> str:
    return f"{pid}@{socket.gethostname()}"


def plan_slots(kinds: list[str], slots: int | None, cores: int) -> list[tuple[str, int]]:
    """Each slot's kind and threads. A selection takes one core; analyses share the rest."""
    choosers = 0
    if "selection" in kinds:
        choosers = (
            (max(1, cores // 4) if "analysis" in kinds else cores) if slots is None else slots
        )
    spare = max(1, cores - choosers)
    analysts = ((spare + 3) // 4 if slots is None else slots) if "analysis" in kinds else 0
    shares = [max(1, (spare + slot) // analysts) for slot in range(analysts)]
    return [("selection", 1)] * choosers + [("analysis", threads) for threads in shares]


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
    """Its workers run while its `with` block does. One that dies or freezes is replaced."""

    def __init__(self, kinds: list[str], slots: int | None, cores: int) -> None:
        environment, planned = read_environment(), plan_slots(kinds, slots, cores)
        self._store, self._attempts = Store(environment.database_url), environment.max_attempts
        self._frozen_pauses = 2 * environment.lease_seconds / PULSE_SECONDS + 4
        self._closing = threading.Event()
        self._lifeline, self._lifeline_end = os.pipe()
        self._keepers = [
            threading.Thread(target=self._keep, args=slot, daemon=True) for slot in planned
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
            process = subprocess.Popen(
                command, stdin=self._lifeline, stdout=subprocess.PIPE, env=environment
            )
            self._processes.add(process)
            status = self._watch(process)
            self._processes.remove(process)
            if not self._closing.is_set():
                _log.warning(
                    "%s worker %d ended with status %d; starting another", kind, process.pid, status
                )
            # There is no need to wait for the lease of a worker that is known to be dead.
            name = worker_name(process.pid)
            with suppress(ServiceError), self._store.writing() as connection:
                workers.remove(connection, name)
                pieces.abandon(connection, name)
                for lost in upkeep.find_lost(connection, name):
                    upkeep.recover(connection, lost, self._attempts)
            self._closing.wait(0.2)

    def _watch(self, process: subprocess.Popen[bytes]) -> int:
        """Its exit status. It is killed if it freezes. Pauses are counted, and not timed, so that
        suspending the whole machine harms no worker."""
        assert process.stdout
        pauses = -_STARTING_PAUSES
        with process.stdout as pulses, selectors.DefaultSelector() as selector:
            selector.register(pulses, selectors.EVENT_READ)
            while pauses < self._frozen_pauses:
                if not selector.select(PULSE_SECONDS):
                    pauses += 1
                elif os.read(pulses.fileno(), 4096):
                    pauses = 0
                else:
                    return process.wait()
        _log.warning("worker %d is frozen", process.pid)
        process.kill()
        return process.wait()
