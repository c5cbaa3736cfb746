"""Reads Kafka topics without joining a group, so that no worker notices."""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from quarkmind.model.topic import END, MOVED, Entry, HighWater, Position, Span

Places = Sequence[tuple[str, int]]
"""Topics without their prefix, each with a partition."""

_LOOK_MS = 1000  # between looks for new partitions; a silence this long is looked into
_AT_ONCE = 5000  # records


async def end_offsets(client: Mapping[str, Any], prefix: str, places: Places) -> list[int]:
    if not places:
        return []
    partitions = [TopicPartition(prefix + topic, number) for topic, number in places]
    async with _consumer(client, [*set(partitions)]) as consumer:
        ends = await consumer.end_offsets([*set(partitions)])
    return [ends[partition] for partition in partitions]


async def read_topics(
    client: Mapping[str, Any], prefix: str, places: Places, span: Span, key: str | None, grow: bool
) -> AsyncGenerator[Entry, None]:
    """In order of writing, as a key that has changed partition needs.

    With `grow` it also follows the partitions that the topics gain.
    """
    if not places:
        return
    partitions = [TopicPartition(prefix + topic, number) for topic, number in places]
    marks, merge = defaultdict[TopicPartition, HighWater](HighWater), _Merge()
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
        at = await _locate(consumer, partitions, span.start)
        ends = await _locate(consumer, partitions, span.stop or END)
        stops = ends if span.stop else {}
        _seek(consumer, at := {p: at[p] for p in partitions if not stops or at[p] < stops[p]})
        behind = {p for p in at if at[p] < ends[p]}
        while behind or not stops:
            resting = {p for p in at if merge.holds(p) > _AT_ONCE or (stops and p not in behind)}
            consumer.pause(*resting)
            consumer.resume(*at.keys() - resting)
            fetched = await consumer.getmany(timeout_ms=_LOOK_MS, max_records=_AT_ONCE)
            for partition, records in fetched.items():
                merge.add(partition, entries(partition, records), max(r.timestamp for r in records))
            if behind and not fetched:
                await consumer.end_offsets(list(behind))  # raises if Kafka has gone
            at = {p: await consumer.position(p) for p in at}
            behind = {p for p in behind if at[p] < ends[p]}
            for entry in merge.take(behind):
                yield entry
            if grow and not stops and (new := _gained(consumer, at)):
                _seek(consumer, at := at | dict.fromkeys(new, 0))


class _Merge:
    """Holds records back while another partition may still have earlier ones."""

    def __init__(self) -> None:
        self._held = defaultdict[TopicPartition, deque[Entry]](deque)
        self._reached = defaultdict[TopicPartition, int](int)

    def holds(self, partition: TopicPartition) -> int:
        return len(self._held[partition])

    def add(self, partition: TopicPartition, entries: Iterable[Entry], latest: int) -> None:
        self._held[partition] += entries
        self._reached[partition] = max(self._reached[partition], latest)

    def take(self, behind: Collection[TopicPartition]) -> Iterator[Entry]:
        horizon = min((self._reached[partition] for partition in behind), default=math.inf)

        def ready(held: deque[Entry]) -> Iterator[Entry]:
            while held and held[0].written <= horizon:
                yield held.popleft()

        return heapq.merge(*map(ready, self._held.values()), key=lambda entry: entry.written)


def _seek(consumer: AIOKafkaConsumer, offsets: Mapping[TopicPartition, int]) -> None:
    if offsets:
        consumer.assign(list(offsets))
    for partition, offset in offsets.items():
        consumer.seek(partition, offset)


def _gained(consumer: AIOKafkaConsumer, known: Collection[TopicPartition]) -> set[TopicPartition]:
    topics = {partition.topic for partition in known}
    now = {TopicPartition(t, n) for t in topics for n in consumer.partitions_for_topic(t) or ()}
    return now - set(known)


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
        isolation_level="read_committed",
        metadata_max_age_ms=_LOOK_MS,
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
