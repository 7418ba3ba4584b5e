"""One worker process: `python -m lexiclique_worker KIND THREADS`. The supervisor starts these."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from lexiclique.exceptions import LexicliqueError
from lexiclique.system.broker import TASK, queue_name
from lexiclique.system.environment import read_environment
from lexiclique.system.logs import log_to_stderr
from lexiclique_worker.supervisor import GRACE_SECONDS, PULSE_SECONDS, worker_name
from lexiclique_worker.tasks import Slot


def _leave(slot: Slot) -> None:
    slot.closing.set()
    slot.busy.acquire(timeout=GRACE_SECONDS)  # the job in hand goes back to its queue
    os._exit(0)


def _leave_with_supervisor(slot: Slot) -> None:
    """Standard input is a pipe from the supervisor, and closes even if that is killed."""
    os.read(sys.stdin.fileno(), 1)
    _leave(slot)


def _pulse() -> None:
    """Show the supervisor, which reads standard output, that this process is not frozen."""
    with suppress(BrokenPipeError):
        while os.write(sys.stdout.fileno(), b"."):
            time.sleep(PULSE_SECONDS)


def main(kind: str, threads: int) -> None:
    if kind == "analysis":
        os.nice(10)  # parents come first
    log_to_stderr()
    slot = Slot(worker_name(os.getpid()), threads, read_environment())
    threading.Thread(target=_leave_with_supervisor, args=[slot], daemon=True).start()
    # Slurm and systemd send this to every process.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=_leave, args=[slot]).start())
    threading.Thread(target=slot.show_life, args=[kind], daemon=True).start()
    threading.Thread(target=_pulse, daemon=True).start()
    celery = slot.broker.celery

    def work(kind: str) -> None:
        slot.work(kind)

    celery.task(name=TASK)(work)
    logging.getLogger("lexiclique").info("ready for %s jobs, with threads: %d", kind, threads)
    celery.WorkController(
        hostname=slot.name,
        queues=[queue_name(kind)],
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


if __name__ == "__main__":
    # Ctrl-C reaches the whole process group, and is the supervisor's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        main(sys.argv[1], int(sys.argv[2]))
    except LexicliqueError as error:
        sys.exit(f"Error: {error}")
