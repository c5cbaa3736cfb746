"""Reads Kafka topics without joining a group, so that no worker notices."""

import heapq
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from quarkmind.model.topic import MOVED, Entry, HighWater, Position, Span

Places = Sequence[tuple[str, int]]
"""Topics without their prefix, each with a partition."""

_QUIET_MS = 5000  # with records still to come, a silence this long is looked into


async def end_offsets(client: Mapping[str, Any], prefix: str, places: Places) -> list[int]:
    if not places:
        return []
    partitions = [TopicPartition(prefix + topic, number) for topic, number in places]
    async with _consumer(client, partitions) as consumer:
        ends = await consumer.end_offsets(partitions)
    return [ends[partition] for partition in partitions]


async def read_topics(
    client: Mapping[str, Any], prefix: str, places: Places, span: Span, key: str | None
) -> AsyncGenerator[Entry, None]:
    if not places:
        return
    partitions = [TopicPartition(prefix + topic, number) for topic, number in places]
    marks = {partition: HighWater() for partition in partitions}
    wanted = None if key is None else key.encode()

    def entries(partition: TopicPartition, records: Iterable[ConsumerRecord]) -> Iterator[Entry]:
        topic, admits = partition.topic.removeprefix(prefix), marks[partition].admits
        for r in records:
            if stops and r.offset >= stops[partition]:
                return
            # A moved record is shown where it was first written.
            if admits(r.headers) and wanted in (None, r.key) and (MOVED, b"") not in r.headers:
                name = (r.key or b"").decode(errors="replace")
                yield Entry(topic, r.partition, r.offset, name, r.timestamp, r.value or b"")

    async with _consumer(client, partitions) as consumer:
        starts = await _locate(consumer, partitions, span.start)
        stops = await _locate(consumer, partitions, span.stop) if span.stop else {}
        unread = {p for p in partitions if not stops or starts[p] < stops[p]}
        if unread:
            consumer.assign(unread)
        for partition in unread:
            consumer.seek(partition, starts[partition])
        while unread:
            fetched = await consumer.getmany(timeout_ms=_QUIET_MS, max_records=5000)
            batches = [entries(*batch) for batch in fetched.items()]
            for entry in heapq.merge(*batches, key=lambda entry: entry.written):
                yield entry
            if stops:
                if not fetched:
                    await consumer.end_offsets(list(unread))  # raises if Kafka has gone
                done = {p for p in unread if await consumer.position(p) >= stops[p]}
                consumer.pause(*done)
                unread -= done


async def _locate(
    consumer: AIOKafkaConsumer, partitions: list[TopicPartition], position: Position
) -> dict[TopicPartition, int]:
    firsts = await consumer.beginning_offsets(partitions)
    ends = await consumer.end_offsets(partitions)
    match position:
        case ("first", count):
            offsets = {p: firsts[p] + count for p in partitions}
        case ("last", count):
            offsets = {p: ends[p] - count for p in partitions}
        case ("offset", offset):
            offsets = dict.fromkeys(partitions, offset)
        case _:
            found = await consumer.offsets_for_times(dict.fromkeys(partitions, position.value))
            offsets = {p: found[p].offset if found[p] else ends[p] for p in partitions}
    return {p: min(max(offset, firsts[p]), ends[p]) for p, offset in offsets.items()}


@asynccontextmanager
async def _consumer(
    client: Mapping[str, Any], partitions: list[TopicPartition]
) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = AIOKafkaConsumer(
        **client,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        fetch_max_bytes=8_000_000,
        fetch_max_wait_ms=250,
    )
    try:
        await consumer.start()
        # Left to itself, it asks where each topic is in turn, and waits 0.1 s after each.
        consumer.assign(partitions)
        consumer.pause(*partitions)
        yield consumer
    finally:
        await consumer.stop()
