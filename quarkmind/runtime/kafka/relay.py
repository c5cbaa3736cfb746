"""Carries one partition's outbox to Kafka."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence

from quarkmind.model.topic import MOVED, STAMP, Headers, Outgoing
from quarkmind.runtime.kafka.outages import despite_outages
from quarkmind.sinks.kafka.publisher import Publisher
from quarkmind.stores.redis.lease import Batch, Lease

_TRIM_AFTER = 0.2  # seconds; a call to Redis after every small batch would delay the next


class Relay:
    """Publishes committed batches in order, while the partition computes the next."""

    def __init__(self, lease: Lease, publisher: Publisher) -> None:
        self.size = 0
        """The bytes that wait."""
        self.published = 0
        self._lease = lease
        self._publisher = publisher
        self._waiting: list[Batch] = []
        self._sent: list[int] = []  # batches in Kafka and still in the outbox, by sequence
        self._work = asyncio.Event()
        self._untidy = asyncio.Event()
        self.idle = asyncio.Event()
        self.idle.set()

    def add(self, batch: Batch) -> None:
        if batch.records:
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
        batches = list(self._waiting)
        await self._publisher.send(self._stamped(batches))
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

    def _stamped(self, batches: Sequence[Batch]) -> Iterator[tuple[Outgoing, Headers]]:
        source = self._lease.source
        for first, records in batches:
            for sequence, record in enumerate(records, first):
                stamp = (STAMP, b"%s/%d" % (source, sequence))
                yield record, [stamp, (MOVED, b"")] if record.moved else [stamp]


async def _whenever(needed: asyncio.Event, work: Callable[[], Awaitable[None]]) -> None:
    while await needed.wait():
        await despite_outages(work)


def _weigh(batches: Sequence[Batch]) -> int:
    return sum(len(record.payload) for batch in batches for record in batch.records)
