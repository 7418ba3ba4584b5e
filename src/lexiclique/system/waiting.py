"""Waiting for threads in a way that Ctrl-C and SIGTERM can end."""

from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait

_NAP_SECONDS = 0.1


def wait_for_any(futures: Collection[Future[None]]) -> set[Future[None]]:
    """Returns those that are done. The system may hand a signal to any thread, and the main thread
    then runs its handler only once it wakes; so it never sleeps for long."""
    while True:
        done = wait(futures, _NAP_SECONDS, FIRST_COMPLETED).done
        if done:
            return done
