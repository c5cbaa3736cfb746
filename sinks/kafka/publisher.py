"""Writes records to Kafka, in batches and in order."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any, TypeAlias

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError
from aiokafka.partitioner import murmur2

from quarkmind.model.record import FORMAT_VERSION
from quarkmind.model.topic import Headers, Outgoing

LARGEST_RECORD = 1_000_000
"""In bytes. With its key and headers, it fits Kafka's default limit of 1 MiB."""
LONGEST_KEY = 1000
FORMAT = "quarkmind-format"
"""The header that gives a record's format. A record without it has format 1."""
COUNTS_LAST = 1.0
"""Seconds for which a topic's partition count is trusted."""

_Place: TypeAlias = tuple[str, int]
_Queue: TypeAlias = list[tuple[Outgoing, Headers]]

_OUR_FORMAT = (FORMAT, b"%d" % FORMAT_VERSION)
_BATCH_BYTES = 256_000
_SEND_TIMEOUT = 60  # seconds; an idempotent producer would try for ever
_SETTLE_TIMEOUT = 10


@lru_cache(maxsize=100_000)
def partition_of(key: str, count: int) -> int:
    """Where Java's client would put this key."""
    return int(murmur2(key.encode()) & 0x7FFFFFFF) % count


def newer_format(headers: Headers) -> int | None:
    """The record's format, if it is one that this release cannot read."""
    if _OUR_FORMAT not in headers:
        for name, value in headers:
            if name == FORMAT and value and value.isdigit() and len(value) < 10:
                return int(value) if int(value) > FORMAT_VERSION else None
    return None


class Publisher:
    """An idempotent producer, which is replaced after a failure."""

    def __init__(self, client: Mapping[str, Any], prefix: str) -> None:
        self._client = client
        self._prefix = prefix
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()
        self._counted_at = -math.inf

    async def aclose(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await _stop(producer)

    async def send(self, records: Iterable[tuple[Outgoing, Headers]]) -> dict[_Place, int]:
        """Return once all replicas have all of them. After an error, any first part may be in.

        The result has the offset of the last batch in each topic and partition.
        """
        queues: dict[_Place, _Queue] = defaultdict(list)
        for item in records:
            queues[item[0][:2]].append(item)
        producer = await self._started()
        try:
            async with asyncio.timeout(_SEND_TIMEOUT):
                return await self._send(producer, queues)
        except Exception as error:
            if producer is self._producer:  # its sequence numbers now have a gap
                await self.aclose()
            if isinstance(error, TimeoutError):
                raise KafkaTimeoutError(f"no acknowledgement in {_SEND_TIMEOUT} s") from None
            raise

    async def partitions(self, topic: str) -> int:
        """How many a topic has, as of `COUNTS_LAST` ago at most."""
        producer, now = await self._started(), asyncio.get_running_loop().time()
        if now - self._counted_at > COUNTS_LAST and await producer.client.force_metadata_update():
            self._counted_at = now
        return len(await producer.partitions_for(self._prefix + topic))

    async def settle(self) -> None:
        """Wait for what is on its way, which includes sends that were cancelled."""
        if self._producer:
            try:
                await asyncio.wait_for(self._producer.flush(), _SETTLE_TIMEOUT)
            except TimeoutError:
                raise KafkaTimeoutError("earlier records are still unacknowledged") from None

    async def _send(
        self, producer: AIOKafkaProducer, queues: Mapping[_Place, _Queue]
    ) -> dict[_Place, int]:
        # A batch waits for the one before it. Were it to land after that one had failed, readers
        # would take the second try of the earlier records for repeats.
        offsets = {}
        for topic, n in queues:  # the topic may just have grown
            while n not in await producer.partitions_for(self._prefix + topic):
                await asyncio.sleep(0.1)
                await producer.client.force_metadata_update()
        for batches in zip_longest(*(_batches(producer, queue) for queue in queues.values())):
            sends = {
                (topic, n): await producer.send_batch(batch, self._prefix + topic, partition=n)
                for (topic, n), batch in zip(queues, batches, strict=True)
                if batch is not None
            }
            for place, written in zip(sends, await asyncio.gather(*sends.values()), strict=True):
                offsets[place] = written.offset
        return offsets

    async def _started(self) -> AIOKafkaProducer:
        async with self._starting:
            if not self._producer:
                producer = AIOKafkaProducer(
                    **self._client, enable_idempotence=True, max_batch_size=_BATCH_BYTES
                )
                try:
                    await producer.start()
                except BaseException:
                    await _stop(producer)
                    raise
                self._producer = producer
            return self._producer


def _batches(producer: AIOKafkaProducer, queue: _Queue) -> Iterator[Any]:
    batch = producer.create_batch()
    for record, given in queue:
        # No value, in a compacted topic, deletes the key.
        key, value, headers = record.key, record.payload or None, [*given, _OUR_FORMAT]
        while not batch.append(timestamp=None, key=key, value=value, headers=headers):
            yield batch
            batch = producer.create_batch()
    yield batch


async def _stop(producer: AIOKafkaProducer) -> None:
    try:
        with suppress(KafkaError):
            await asyncio.wait_for(producer.stop(), 2)
    except TimeoutError:  # `stop` waits for unsent batches, and has no way to give them up
        producer._sender.sender_task.cancel()
        await producer.client.close()
