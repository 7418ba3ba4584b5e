"""A thread that does a local run's pending analyses, and lives only while there are some."""

import logging
import sys
import threading
from collections import deque
from collections.abc import Callable

from lexiclique.system.forks import renew_after_fork

Work = Callable[[Callable[[], bool]], object]  # takes a function that says whether to stop


class Background:
    def __init__(self) -> None:
        self._reset()
        renew_after_fork(self, Background._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[Work] = deque()
        self._failures: deque[Exception] = deque()
        self._thread: threading.Thread | None = None
        self._is_working = False
        self._is_abandoned = False

    def add(self, work: Work) -> None:
        with self._lock:
            self._waiting.append(work)
            if not self._is_working:
                self._thread = threading.Thread(target=self._work, name="lexiclique", daemon=False)
                self._thread.start()
                self._is_working = True

    def raise_failure(self) -> None:
        if self._failures:
            raise self._failures.popleft()

    def wait(self) -> None:
        try:
            self._join()
        except KeyboardInterrupt:
            self.abandon()
            raise

    def abandon(self) -> None:
        self._is_abandoned = True
        self._join()
        self._is_abandoned = False

    def _join(self) -> None:
        while self._is_working:  # a join that Ctrl-C has cut short can return early ever after
            if self._thread:
                self._thread.join(0.05)
        if self._thread:
            self._thread.join()

    def _should_stop(self) -> bool:
        """A program that ends waits for this thread, but not if Ctrl-C ended it."""
        is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
        return self._is_abandoned or (is_interrupted and not threading.main_thread().is_alive())

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting or self._should_stop():
                    self._waiting.clear()
                    self._is_working = False
                    return
                work = self._waiting.popleft()
            try:
                work(self._should_stop)
            except Exception as failure:
                message = "A generation is stored, but its analysis failed: %s"
                logging.getLogger("lexiclique").error(message, failure)
                self._failures.append(failure)
