"""Bounds the batches that are fetched and not yet computed, and shares fetching fairly."""

import asyncio
import math
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from time import monotonic

_AT_ONCE = 2  # batches; with fewer in hand, even a busy partition may be fetched for
_LONGEST_WAIT = 0.03  # seconds for which batches hold up the partitions that have nothing in hand
_MOST_RECORDS = 20_000


class InFlight:
    """A fetch has a fixed cost, so after one that found records the next waits for `linger` s."""

    def __init__(self, linger: float = 0) -> None:
        self._linger = linger
        self._added_at = -math.inf
        self._batches = Counter[int]()  # by partition
        self._records = 0
        self._released = asyncio.Event()

    async def until_fetch_is_due(self, partitions: Collection[int]) -> set[int]:
        """Fetched sooner, records would only grow stale. Returns the partitions to leave out."""
        if (early := self._added_at + self._linger - monotonic()) > 0:
            await asyncio.sleep(early)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                while self._batches.total():  # so that those fetched together commit together
                    await self._next_release()
        while self._records >= _MOST_RECORDS or (partitions and self._busy() >= set(partitions)):
            await self._next_release()
        return self._busy()

    def add(self, partition: int, records: int) -> None:
        self._added_at = monotonic()
        self._batches[partition] += 1
        self._records += records

    def release(self, partition: int, records: int) -> None:
        self._batches[partition] -= 1
        self._records -= records
        self._released.set()

    def _busy(self) -> set[int]:
        return set(+self._batches) if self._batches.total() >= _AT_ONCE else set()

    async def _next_release(self) -> None:
        self._released.clear()
        await self._released.wait()
