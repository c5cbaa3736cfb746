"""One processor on one partition: claim, compute, commit, relay."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aiokafka import ConsumerRecord

from quarkmind.app import metrics
from quarkmind.app.deployed.calls import PENDING_TABLE, Calls
from quarkmind.app.deployed.intake import Intake
from quarkmind.app.deployed.relay import Relay
from quarkmind.app.engine import Engine
from quarkmind.app.processor import Processor
from quarkmind.app.state import Watcher
from quarkmind.app.timetable import Timetable
from quarkmind.model.record import Tick
from quarkmind.model.stamp import HighWater, Outgoing
from quarkmind.model.topic import Envelope, Topic
from quarkmind.sinks.kafka import Publisher
from quarkmind.sinks.redis_store.lease import Batch, Lease
from quarkmind.sinks.redis_store.tables import Identity, Progress, RedisStore

BATCH = 1000
"""The most records in one commit."""
_KEYS_AT_ONCE = 50  # the most that one batch loads, which bounds how far it overfills the cache


@dataclass
class Shared:
    """What the partitions of one role in one worker have in common."""

    processor: Processor
    identity: Identity
    store: RedisStore
    publisher: Publisher
    calls: Calls | None
    cache_bytes: int = 0
    """For each of them."""


class Partition:
    """Good until a method raises. Memory may then be ahead of Redis, so it must be claimed anew.

    Its methods must not overlap: callers hold `lock`.
    """

    def __init__(self, shared: Shared, number: int) -> None:
        self.number = number
        self.lock = asyncio.Lock()
        self.lease = Lease(shared.store, shared.identity.id, shared.processor.name, number)
        self.relay = Relay(self.lease, shared.publisher)
        self._shared = shared
        self._name = shared.processor.name
        self._engine = Engine(shared.processor)
        self._intake = Intake(self._engine, number, shared.identity.partitions)
        self._timetable = Timetable(live=True)
        self._last_tick = -1  # its sequence

    async def claim(self) -> None:
        for batch in await self.lease.claim():
            self.relay.add(batch)
        if deadlines := self._shared.processor.deadlines:
            await self._watch(deadlines, self._timetable.note)
        if self._shared.calls:
            await self._watch(PENDING_TABLE, self._shared.calls.note)
        metrics.CLAIMS.labels(self._name).inc()

    def offset(self, topic: str) -> int:
        return self.lease.progress.offsets.get(topic, 0)

    def batches(self, records: Sequence[ConsumerRecord]) -> Iterator[Sequence[ConsumerRecord]]:
        """Cut fetched records into pieces for `apply`."""
        start, state = 0, self._engine.state
        keys: set[bytes | None] = set()
        unloaded = 0
        for end, record in enumerate(records):
            if end - start == BATCH or unloaded == _KEYS_AT_ONCE:
                yield records[start:end]
                start, keys, unloaded = end, set(), 0
            if record.key not in keys:
                keys.add(record.key)
                unloaded += (record.key or b"").decode(errors="replace") not in state
        yield records[start:]

    async def apply(self, topic: Topic, records: Sequence[ConsumerRecord]) -> None:
        before = self.lease.progress
        seen = HighWater(before.marks.get(topic.name, {}))
        admitted, diverted = self._intake.admit(topic, records, seen)
        outputs = await self._compute(admitted)
        outputs += await self._answer()
        after = before.but(
            offsets=before.offsets | {topic.name: records[-1].offset + 1},
            marks=before.marks | {topic.name: seen},
        )
        await self._commit(outputs, after, diverted)
        metrics.READ.labels(topic.name).inc(len(admitted))

    async def skip_to(self, topic: str, offset: int) -> None:
        before = self.lease.progress
        await self._commit([], before.but(offsets=before.offsets | {topic: offset}))

    def next_deadline(self) -> int | None:
        """None also while its last ticks are still unread, so that a backlog gathers no more."""
        marks = self.lease.progress.marks.get(self._shared.processor.reads[0].name, {})
        read = marks.get(self.lease.source, -1) >= self._last_tick
        return self._timetable.next_at() if read else None

    async def attend(self, now: int) -> None:
        """Commit the replies that are ready, and a tick for each key with a deadline due."""
        outputs = await self._answer()
        if self.next_deadline() is not None:
            due = dict(iter(lambda: self._timetable.pop_due(now), None))
            outputs += [Envelope(self._shared.processor.reads[0], k, Tick(at=now)) for k in due]
            if due:
                self._last_tick = self.lease.progress.sequence + len(outputs) - 1
        if outputs:
            await self._commit(outputs, self.lease.progress)

    async def _answer(self) -> list[Envelope]:
        calls = self._shared.calls
        return await self._compute(await calls.replies(self.number)) if calls else []

    async def _compute(self, envelopes: Sequence[Envelope]) -> list[Envelope]:
        state, process = self._engine.state, self._engine.process
        if missing := [key for key in {e.key for e in envelopes} if key not in state]:
            loaded = await self._shared.store.load(self._shared.processor.row_types, missing)
            for key, rows in zip(missing, loaded, strict=True):
                state.load(key, rows)
        return [output for envelope in envelopes for output in process(envelope)]

    async def _commit(
        self, outputs: Sequence[Envelope], progress: Progress, diverted: Sequence[Outgoing] = ()
    ) -> None:
        batch = Batch(progress.sequence, [*diverted, *map(self._intake.address, outputs)])
        progress = progress.but(sequence=batch.sequence + len(batch.records))
        rows = self._engine.state.take_changes()
        with metrics.COMMIT.labels(self._name).time():
            await self.lease.commit(rows, progress, batch)
        self.relay.add(batch)
        self._engine.state.shrink(self._shared.cache_bytes)
        metrics.ROWS.labels(self._name).inc(len(rows))
        metrics.count_written(outputs)
        for record in diverted:
            metrics.WRITTEN.labels(record.topic).inc()

    async def _watch(self, table: str, watcher: Watcher) -> None:
        store, parse = self._shared.store, self._shared.processor.row_types[table]
        keys = await store.keys([table], self.number)
        for n in range(0, len(keys), _KEYS_AT_ONCE):
            for rows in await store.load([table], keys[n : n + _KEYS_AT_ONCE]):
                for row in rows:
                    watcher(row.key, row.name, parse.model_validate_json(row.payload or b""))
        self._engine.state.watch(table, watcher)


# mypy: disable-error-code="import-untyped"
