"""Forks. A child has none of its parent's threads, must not share its sockets, and may not use or
even close a SQLite connection that the parent made.

So a fork waits until no other thread is in a `no_fork` block, and then closes what must be closed.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")

_renewals: WeakKeyDictionary[Any, Callable[[Any], object]] = WeakKeyDictionary()
closers: set[Callable[[], object]] = set()  # called before each fork; change it under `no_fork`


class _Gate:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.inside: set[int] = set()  # threads
        self.forking: int | None = None  # the thread that waits to fork, or forks


_gate = _Gate()


def renew_after_fork(owner: Owner, renew: Callable[[Owner], object]) -> None:
    """Every child calls `renew(owner)`, for as long as the owner lives."""
    _renewals[owner] = renew


@contextmanager
def no_fork() -> Iterator[None]:
    gate, thread = _gate, threading.get_ident()
    if thread in gate.inside or thread == gate.forking:
        yield
        return
    try:
        with gate.changed:
            gate.changed.wait_for(lambda: gate.forking is None)
            gate.inside.add(thread)
        yield
    finally:
        with gate.changed:
            gate.inside.discard(thread)
            gate.changed.notify_all()


def _before_fork() -> None:
    thread = threading.get_ident()
    with _gate.changed:
        _gate.changed.wait_for(lambda: _gate.forking is None)
        _gate.forking = thread
        _gate.changed.wait_for(lambda: _gate.inside <= {thread})
    for close in list(closers):
        close()


def _resume_parent() -> None:
    with _gate.changed:
        _gate.forking = None
        _gate.changed.notify_all()


def _start_child() -> None:
    global _gate
    _gate = _Gate()
    for owner, renew in list(_renewals.items()):
        renew(owner)


os.register_at_fork(
    before=_before_fork, after_in_parent=_resume_parent, after_in_child=_start_child
)
