"""Carries one partition's outbox to Kafka."""

import asyncio
import logging
from collections.abc import Iterator, Sequence

from aiokafka.errors import KafkaError
from redis import RedisError

from quarkmind.model.stamp import MOVED, STAMP, Headers, Outgoing
from quarkmind.sinks.kafka import Publisher
from quarkmind.sinks.redis_store.lease import Batch, Lease

log = logging.getLogger(__name__)


class Relay:
    """Publishes committed batches in order, while the partition computes the next."""

    def __init__(self, lease: Lease, publisher: Publisher) -> None:
        self.size = 0
        """The bytes that wait."""
        self.published = 0
        self._lease = lease
        self._publisher = publisher
        self._waiting: list[Batch] = []
        self._work = asyncio.Event()
        self.idle = asyncio.Event()
        self.idle.set()

    def add(self, batch: Batch) -> None:
        if batch.records:
            self._waiting.append(batch)
            self.size += _weigh([batch])
            self.idle.clear()
            self._work.set()

    async def run(self) -> None:
        while await self._work.wait():
            batches = list(self._waiting)
            try:
                await self._publisher.send(self._stamped(batches))
                await self._lease.trim(batches)
            except (KafkaError, RedisError) as error:
                log.warning("publishing failed; trying again", extra={"cause": str(error)})
                await asyncio.sleep(1)
                continue
            del self._waiting[: len(batches)]
            self.size -= _weigh(batches)
            self.published += len(batches)
            if not self._waiting:
                self._work.clear()
                self.idle.set()

    def _stamped(self, batches: Sequence[Batch]) -> Iterator[tuple[Outgoing, Headers]]:
        source = self._lease.source
        for first, records in batches:
            for sequence, record in enumerate(records, first):
                stamp = (STAMP, b"%s/%d" % (source, sequence))
                yield record, [stamp, (MOVED, b"")] if record.moved else [stamp]


def _weigh(batches: Sequence[Batch]) -> int:
    return sum(len(record.payload) for batch in batches for record in batch.records)
