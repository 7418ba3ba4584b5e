"""The memory that all uploads share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lexiclique.exceptions import QueueFullError

_WAIT_SECONDS = 30  # then the client is told to try again


class Budget:
    """Bytes that requests claim, and wait for. Use it from the event loop alone.

    A claim larger than the whole is served alone. One of up to `free_bytes` never waits, so that
    large uploads cannot hold a live run up.
    """

    def __init__(self, size: int, free_bytes: int) -> None:
        self._size, self._free_bytes, self._used = size, free_bytes, 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def claim(self, amount: int) -> AsyncIterator[None]:
        amount = 0 if amount <= self._free_bytes else min(amount, self._size)
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                while self._used + amount > self._size:
                    self._freed.clear()
                    await self._freed.wait()
        except TimeoutError:
            raise QueueFullError(
                "other uploads fill the service's memory; try again soon"
            ) from None
        self._used += amount
        try:
            yield
        finally:
            self._used -= amount
            self._freed.set()
