"""Reads given ranges of offsets, with their headers, outside any group."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeAlias

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaTimeoutError

Place: TypeAlias = tuple[str, int]
"""A topic, without its prefix, and a partition."""

_PAGE = 2000  # offsets
_TIMEOUT = 15  # seconds without a record, or without an answer


class RangeReader:
    """Connects on first use. Many tasks may share it."""

    def __init__(self, client: Mapping[str, Any], prefix: str) -> None:
        self._client = client
        self._prefix = prefix
        self._consumer: AIOKafkaConsumer | None = None
        self._turn = asyncio.Lock()

    async def aclose(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer:
            await consumer.stop()

    async def extents(self, places: Collection[Place]) -> dict[Place, range]:
        """The offsets that each holds now."""
        if not places:
            return {}
        full = {place: self._full(place) for place in places}
        async with self._in_turn() as consumer:
            firsts = await consumer.beginning_offsets([*full.values()])
            ends = await consumer.end_offsets([*full.values()])
        return {place: range(firsts[p], ends[p]) for place, p in full.items()}

    async def end(self, place: Place) -> int:
        return (await self.ends([place]))[place]

    async def ends(self, places: Collection[Place]) -> dict[Place, int]:
        async with self._in_turn() as consumer:
            found = await consumer.end_offsets([*map(self._full, places)])
        return {place: found[self._full(place)] for place in places}

    async def since(self, place: Place, time: int) -> range:
        """The offsets from the first record that was written at this time or later."""
        async with self._in_turn() as consumer:
            (found,) = (
                await consumer.offsets_for_times({self._full(place): max(time, 0)})
            ).values()
        return range(found.offset, await self.end(place)) if found else range(0)

    async def read(self, wanted: Mapping[Place, range]) -> dict[Place, list[ConsumerRecord]]:
        """All of these at once. Raises `OffsetOutOfRangeError` if one is no longer held."""
        found: dict[Place, list[ConsumerRecord]] = {place: [] for place in wanted}
        unread = {self._full(place): place for place, offsets in wanted.items() if offsets}
        if not unread:
            return found
        clock = asyncio.get_running_loop().time
        async with self._in_turn() as consumer:
            if consumer.assignment() != unread.keys():
                consumer.assign([*unread])
            for partition, place in unread.items():
                consumer.seek(partition, wanted[place].start)
            consumer.resume(*unread)
            deadline = clock() + _TIMEOUT
            try:
                while unread:
                    if clock() > deadline:
                        raise KafkaTimeoutError(f"{min(unread).topic} cannot be read")
                    for partition, records in (await consumer.getmany(timeout_ms=100)).items():
                        place, deadline = unread[partition], clock() + _TIMEOUT
                        found[place] += (r for r in records if r.offset in wanted[place])
                    for partition, place in list(unread.items()):
                        if await consumer.position(partition) >= wanted[place].stop:
                            consumer.pause(partition)
                            del unread[partition]
            finally:
                consumer.pause(*unread)
        return found

    async def scan(self, place: Place, offsets: range) -> AsyncIterator[ConsumerRecord]:
        """A page at a time."""
        for start in range(0, len(offsets), _PAGE):
            for record in (await self.read({place: offsets[start : start + _PAGE]}))[place]:
                yield record

    async def scan_back(self, place: Place, offsets: range) -> AsyncGenerator[ConsumerRecord, None]:
        """From the last to the first."""
        for stop in range(len(offsets), 0, -_PAGE):
            page = offsets[max(stop - _PAGE, 0) : stop]
            for record in reversed((await self.read({place: page}))[place]):
                yield record

    @asynccontextmanager
    async def _in_turn(self) -> AsyncIterator[AIOKafkaConsumer]:
        """A read makes it forget where other topics are, which could starve a lookup."""
        async with self._turn:
            if not self._consumer:
                consumer = AIOKafkaConsumer(
                    **self._client,
                    enable_auto_commit=False,
                    auto_offset_reset="none",
                    isolation_level="read_committed",
                    fetch_max_wait_ms=10,
                    retry_backoff_ms=15,  # it waits this long for each topic that is new to it
                    request_timeout_ms=_TIMEOUT * 1000,
                )
                try:
                    await consumer.start()
                except BaseException:
                    await consumer.stop()
                    raise
                self._consumer = consumer
            yield self._consumer

    def _full(self, place: Place) -> TopicPartition:
        return TopicPartition(self._prefix + place[0], place[1])
