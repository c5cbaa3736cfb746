"""Bounds the batches that are fetched and not yet committed."""

import asyncio

_AT_ONCE = 2  # while one waits for Redis, another is computed
_SMALL, _SMALL_AT_ONCE = 250, 8  # records; such batches share Redis's sync and a request to Kafka


class InFlight:
    def __init__(self) -> None:
        self._count = 0
        self._released = asyncio.Event()

    async def until_fetch_is_due(self) -> None:
        """Fetched any sooner, records would only grow stale."""
        await self._until_fewer_than(_AT_ONCE)

    async def acquire(self, records: int) -> None:
        await self._until_fewer_than(_SMALL_AT_ONCE if records <= _SMALL else _AT_ONCE)
        self._count += 1

    def release(self) -> None:
        self._count -= 1
        self._released.set()

    async def _until_fewer_than(self, most: int) -> None:
        while self._count >= most:
            self._released.clear()
            await self._released.wait()
