"""Wakes the requests that wait for a job, as soon as a worker announces its end."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress

_REMEMBERED = 4_096  # jobs; a wait for one that is forgotten lasts until its next recheck


class Endings:
    """`relay` runs in a thread of its own. Call the other methods from the event loop."""

    def __init__(self) -> None:
        self.closed = False
        self._recent: OrderedDict[str, asyncio.Event] = OrderedDict()

    def relay(self, announcements: Iterable[str], loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            for job_id in announcements:
                loop.call_soon_threadsafe(self.notify, job_id)

    def notify(self, job_id: str) -> None:
        self._event(job_id).set()

    async def wait(self, job_id: str, seconds: float) -> None:
        """Returns at once if the end was announced before the wait began."""
        event = self._event(job_id)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()
        event.clear()

    def close(self) -> None:
        self.closed = True
        for event in self._recent.values():
            event.set()

    def _event(self, job_id: str) -> asyncio.Event:
        if len(self._recent) > _REMEMBERED:
            self._recent.popitem(last=False)
        return self._recent.setdefault(job_id, asyncio.Event())
