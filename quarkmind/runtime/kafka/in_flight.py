"""Bounds the batches that are fetched and not yet committed, and shares fetching fairly."""

import asyncio
import math
from collections import Counter
from contextlib import suppress
from time import monotonic

_AT_ONCE = 2  # batches; while one waits for Redis, another is computed
_LONGEST_WAIT = 0.03  # seconds for which those hold up the partitions that have nothing in hand
_MOST_RECORDS = 20_000


class InFlight:
    """A fetch has a fixed cost, so after one that found records the next waits for `linger` s."""

    def __init__(self, linger: float = 0) -> None:
        self._linger = linger
        self._added_at = -math.inf
        self._batches = Counter[int]()  # by partition
        self._records = 0
        self._released = asyncio.Event()

    async def until_fetch_is_due(self) -> set[int]:
        """Fetched sooner, records would only grow stale. Returns the partitions to leave out."""
        if (early := self._added_at + self._linger - monotonic()) > 0:
            await asyncio.sleep(early)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                while self._batches.total() >= _AT_ONCE:
                    await self._next_release()
        while self._records >= _MOST_RECORDS:
            await self._next_release()
        return set(+self._batches) if self._batches.total() >= _AT_ONCE else set()

    def add(self, partition: int, records: int) -> None:
        self._added_at = monotonic()
        self._batches[partition] += 1
        self._records += records

    def release(self, partition: int, records: int) -> None:
        self._batches[partition] -= 1
        self._records -= records
        self._released.set()

    async def _next_release(self) -> None:
        self._released.clear()
        await self._released.wait()
