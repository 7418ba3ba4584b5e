"""Keeps worker processes running, each with one slot and its share of the cores."""

import logging
import math
import os
import selectors
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from lexiclique.exceptions import ServiceError
from lexiclique.store import pieces, upkeep, workers
from lexiclique.store.connection import Store
from lexiclique.store.sweeper import sweep_until
from lexiclique.system.broker import Broker
from lexiclique.system.environment import read_environment

GRACE_SECONDS = 5  # for a closing worker to give its job back
PULSE_SECONDS = 1  # between the bytes that a worker writes to show that it is not frozen
_STARTING_PULSES = 300  # that a new worker may miss: imports from a network disk can take minutes
_RESTART_SECONDS = 0.2  # so that a worker that dies at once does not take a whole core
_CORES_A_SLOT = 4  # by default; more slots do more jobs at once, each more slowly
_SWEEP_SECONDS = 3
_log = logging.getLogger("lexiclique")


def worker_name(pid: int) -> str:
    return f"{pid}@{socket.gethostname()}"


class SlotPlan(NamedTuple):
    kind: str
    threads: int


def plan_slots(kinds: list[str], slots: int | None, cores: int) -> list[SlotPlan]:
    """`slots` for each kind, or a number to suit the cores. A selection takes one core; analyses
    share the rest."""
    if "selection" not in kinds:
        selection_slots = 0
    elif slots is not None:
        selection_slots = slots
    elif "analysis" in kinds:
        selection_slots = max(1, cores // _CORES_A_SLOT)
    else:
        selection_slots = cores
    planned = [SlotPlan("selection", 1)] * selection_slots

    if "analysis" in kinds:
        spare_cores = max(1, cores - selection_slots)
        analysis_slots = math.ceil(spare_cores / _CORES_A_SLOT) if slots is None else slots
        for slot in range(analysis_slots):
            threads = (spare_cores + slot) // analysis_slots  # the last slots get the remainder
            planned.append(SlotPlan("analysis", max(1, threads)))
    return planned


def sweep_for_ever() -> None:
    """For workers that may run with no service, whose own sweeper is quicker."""
    environment = read_environment()
    store = Store(environment.database_url)
    broker = Broker(environment.broker_url, store.name)
    sweep_until(threading.Event(), store, broker, environment, _SWEEP_SECONDS)


def check_backend() -> None:
    """Raise unless the database and the broker answer."""
    environment = read_environment()
    store = Store(environment.database_url)
    Broker(environment.broker_url, store.name).depth("selection")


class Supervisor:
    """Its workers run while its `with` block does. One that dies or freezes is replaced."""

    def __init__(self, kinds: list[str], slots: int | None, cores: int) -> None:
        environment = read_environment()
        self._store = Store(environment.database_url)
        self._attempts = environment.max_attempts
        # A worker counts as frozen once it has missed its pulses for over two leases.
        self._most_missed_pulses = 2 * environment.lease_seconds / PULSE_SECONDS + 4
        self._closing = threading.Event()
        # The workers read this pipe, and leave when its other end closes.
        self._lifeline, self._lifeline_end = os.pipe()
        self._keepers = [
            threading.Thread(target=self._keep, args=(slot.kind, slot.threads), daemon=True)
            for slot in plan_slots(kinds, slots, cores)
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
            self._recover_work(worker_name(process.pid))
            self._closing.wait(_RESTART_SECONDS)

    def _recover_work(self, name: str) -> None:
        """There is no need to wait for the leases of a worker that is known to be dead."""
        with suppress(ServiceError), self._store.writing() as connection:
            workers.remove(connection, name)
            pieces.abandon(connection, name)
            for lost in upkeep.find_lost(connection, name):
                upkeep.recover(connection, lost, self._attempts)

    def _watch(self, process: subprocess.Popen[bytes]) -> int:
        """Wait for a worker's exit status, and kill it if it freezes. Missed pulses are counted,
        and not timed, so that suspending the whole machine harms no worker."""
        assert process.stdout
        missed = -_STARTING_PULSES
        with process.stdout as pulses, selectors.DefaultSelector() as selector:
            selector.register(pulses, selectors.EVENT_READ)
            while missed < self._most_missed_pulses:
                if not selector.select(PULSE_SECONDS):
                    missed += 1
                elif os.read(pulses.fileno(), 4096):
                    missed = 0
                else:
                    return process.wait()
        _log.warning("worker %d is frozen", process.pid)
        process.kill()
        return process.wait()
