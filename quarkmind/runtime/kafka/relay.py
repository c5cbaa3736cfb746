"""Carries one partition's outbox to Kafka."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from time import monotonic

from quarkmind.model.record import MINUTE
from quarkmind.model.topic import MOVED, STAMP, Headers, Outgoing, stamp_of
from quarkmind.runtime.kafka.journal import PREFIX, Step
from quarkmind.runtime.kafka.outages import despite_outages
from quarkmind.sinks.kafka.publisher import Publisher
from quarkmind.stores.redis.lease import Batch, Lease
from quarkmind.streams.sources.kafka.ranges import Place, RangeReader

_TRIM_AFTER = 0.2  # seconds; a call to Redis after every small batch would delay the next
_SURE_FOR = 2  # seconds; a worker that stood still for longer may have been replaced
_LANDING = 0.5  # seconds for which an earlier send may still be on its way


class Relay:
    """Publishes committed batches in order, while the partition computes the next.

    Where it cannot know what Kafka has, it looks first, so that no consumer sees a repeat.
    """

    def __init__(self, lease: Lease, publisher: Publisher, reader: RangeReader) -> None:
        self.size = 0
        """The bytes that wait."""
        self.published = 0
        self._lease = lease
        self._publisher = publisher
        self._reader = reader
        self._waiting: list[Batch] = []
        self._sure_until = math.inf  # until when nobody else can have sent what waits
        self._sent: list[int] = []  # batches in Kafka and still in the outbox, by sequence
        self._work = asyncio.Event()
        self._untidy = asyncio.Event()
        self.idle = asyncio.Event()
        self.idle.set()

    def inherit(self, batches: Sequence[Batch]) -> None:
        """Take an earlier holder's outbox, of which any first part may be in Kafka."""
        for batch in batches:
            self.add(batch)
            self._sure_until = -math.inf

    def add(self, batch: Batch) -> None:
        if batch.records:
            if not self._waiting:
                self._sure_until = monotonic() + _SURE_FOR
            self._waiting.append(batch)
            self.size += _weigh([batch])
            self.idle.clear()
            self._work.set()

    def first_unsent(self, otherwise: int) -> int:
        """The lowest sequence that Kafka has not acknowledged."""
        return self._waiting[0].sequence if self._waiting else otherwise

    async def run(self) -> None:
        async with asyncio.TaskGroup() as both:
            both.create_task(_whenever(self._work, self._publish))
            both.create_task(_whenever(self._untidy, self._trim))

    async def _publish(self) -> None:
        batches, sure_until = list(self._waiting), self._sure_until
        self._sure_until = -math.inf  # if the send fails, any first part of it may be in
        landed: dict[Place, int] = {}
        if monotonic() > sure_until:
            if sure_until == -math.inf:
                await asyncio.sleep(_LANDING)
            landed = await self._landed(batches)
        await self._publisher.send(self._stamped(batches, landed))
        self._sure_until = monotonic() + _SURE_FOR
        del self._waiting[: len(batches)]
        self._sent += (batch.sequence for batch in batches)
        self.size -= _weigh(batches)
        self.published += len(batches)
        self._untidy.set()
        if not self._waiting:
            self._work.clear()

    async def _trim(self) -> None:
        await asyncio.sleep(_TRIM_AFTER)
        sent = list(self._sent)
        await self._lease.trim(sent)
        del self._sent[: len(sent)]
        if not self._sent:
            self._untidy.clear()
            if not self._waiting:
                self.idle.set()

    async def _landed(self, batches: Sequence[Batch]) -> dict[Place, int]:
        """The highest sequence of this partition's that each of their destinations has."""
        first, landed = batches[0].records[0], {}
        made = Step.from_json(first.payload).at if first.topic.startswith(PREFIX) else 0
        for place in {record[:2] for batch in batches for record in batch.records}:
            since = await self._reader.since(place, made - MINUTE)
            async with aclosing(self._reader.scan_back(place, since)) as records:
                async for record in records:
                    source, sequence = stamp_of(record.headers) or (b"", 0)
                    if source == self._lease.source:
                        landed[place] = sequence
                        break
        return landed

    def _stamped(
        self, batches: Sequence[Batch], landed: Mapping[Place, int]
    ) -> Iterator[tuple[Outgoing, Headers]]:
        source = self._lease.source
        for first, records in batches:
            for sequence, record in enumerate(records, first):
                if landed and sequence <= landed.get(record[:2], -1):
                    continue
                stamp = (STAMP, b"%s/%d" % (source, sequence))
                yield record, [stamp, (MOVED, b"")] if record.moved else [stamp]


async def _whenever(needed: asyncio.Event, work: Callable[[], Awaitable[None]]) -> None:
    while await needed.wait():
        await despite_outages(work)


def _weigh(batches: Sequence[Batch]) -> int:
    return sum(len(record.payload) for batch in batches for record in batch.records)
