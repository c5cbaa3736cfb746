"""One processor on one partition: claim, compute, commit, relay."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from aiokafka import ConsumerRecord

from quarkmind.model.llm import PENDING_TABLE
from quarkmind.model.record import Tick
from quarkmind.model.stamp import HighWater, Outgoing
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import DEAD_LETTERS, Envelope, Topic
from quarkmind.runtime import metrics
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.kafka.calls import Calls
from quarkmind.runtime.kafka.intake import Intake
from quarkmind.runtime.kafka.relay import Relay
from quarkmind.runtime.kafka.ticker import Apply, Ticker
from quarkmind.runtime.state import Watcher
from quarkmind.runtime.views import NotLoaded
from quarkmind.sinks.kafka.publisher import Publisher
from quarkmind.stores.redis.lease import Batch, Lease
from quarkmind.stores.redis.tables import Identity, Progress, RedisStore
from quarkmind.streams.processor import Processor

_KEYS_AT_ONCE = 16  # loaded together, which bounds how far they overfill the cache
_KEYS_UNBROKEN = 4  # then other partitions' ticks, commits and outputs get a turn


@dataclass
class Shared:
    """What the partitions of one role in one worker have in common."""

    processor: Processor
    identity: Identity
    store: RedisStore
    publisher: Publisher
    calls: Calls | None
    cache_bytes: int
    partitions: int = 1
    """How many divide the cache between them."""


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
        self._source = shared.processor.reads[0].name
        self.ticker = Ticker(shared.publisher, self._source, number)
        self._outputs: list[Outgoing] = []
        self._changes: list[StoredRow] = []
        self._taken: dict[str, int] = {}

    async def claim(self) -> None:
        for batch in await self.lease.claim():
            self.relay.add(batch)
        for table in self._shared.processor.timed_tables:
            await self._recall(table, self.ticker.timers.watcher(table))
            self._engine.state.watch(table, self.ticker.timers.watcher(table))
        if calls := self._shared.calls:
            await self._recall(PENDING_TABLE, calls.dispatcher.note)
            self._engine.state.watch(PENDING_TABLE, calls.note)
        self.ticker.advance(self.offset(self._source))
        metrics.CLAIMS.labels(self._name).inc()

    async def publish(self, apply_tick: Apply) -> None:
        """Relay what is committed, and tick what falls due, until cancelled."""
        async with asyncio.TaskGroup() as both:
            both.create_task(self.relay.run())
            both.create_task(self.ticker.run(apply_tick))

    def offset(self, topic: str) -> int:
        return self.lease.progress.offsets.get(topic, 0)

    def take(self, topic: str, records: Sequence[ConsumerRecord]) -> None:
        """Note records that will be applied, so that the next fetch need not wait for them."""
        self._taken[topic] = records[-1].offset + 1

    def next_to_fetch(self, topic: str) -> int:
        return self._taken.get(topic, self.offset(topic))

    async def apply(self, topic: Topic, records: Sequence[ConsumerRecord]) -> None:
        before = self.lease.progress
        seen = HighWater(before.marks.get(topic.name, {}))
        admitted, self._outputs = self._intake.admit(topic, records, seen)
        await self._compute(admitted)
        offsets = before.offsets | {topic.name: records[-1].offset + 1}
        await self._commit(before.but(offsets=offsets, marks=before.marks | {topic.name: seen}))
        if topic.name == self._source:
            self.ticker.last_written = records[-1].timestamp
        metrics.READ.labels(topic.name).inc(len(records))

    async def apply_tick(self, keys: Collection[str], tick: Tick) -> None:
        source = self._shared.processor.reads[0]
        await self._compute({key: [Envelope(source, key, tick)] for key in keys})
        await self._commit(self.lease.progress)

    async def skip_to(self, topic: str, offset: int) -> None:
        """Ticks may be among the skipped records, so it must be claimed anew afterwards."""
        before = self.lease.progress
        await self._commit(before.but(offsets=before.offsets | {topic: offset}))

    async def take_replies(self) -> None:
        """Commit the model replies that are ready."""
        if self._shared.calls and (replies := self._shared.calls.finished(self.number)):
            await self._compute(replies)
        if self._outputs:
            await self._commit(self.lease.progress)

    async def _compute(self, by_key: Mapping[str, Iterable[Envelope]]) -> None:
        """Take a few keys at a time, so that each is loaded once, however small the cache.

        No key is needed again before the commit, so it may leave the cache ahead of it.
        """
        state, store = self._engine.state, self._shared.store
        keys = sorted(by_key, key=lambda key: key not in state)
        for n in range(0, len(keys), _KEYS_AT_ONCE):
            work = {key: iter(by_key[key]) for key in keys[n : n + _KEYS_AT_ONCE]}
            if missing := [key for key in work if key not in state]:
                for key, rows in zip(missing, await store.load(state.slight, missing), strict=True):
                    state.load(key, rows, without=state.bulky)
                metrics.LOADS.labels(self._name, "key").inc(len(missing))
            if needs := await self._run_all(work):
                await self._fill(needs, {key: need.nearby for key, need in needs.items()})
            while needs := await self._run_all(work):
                await self._fill(needs, {})
            if calls := self._shared.calls:
                for key in keys[n : n + _KEYS_AT_ONCE]:
                    for reply in await calls.instant(key):
                        self._emit(self._engine.process(reply))
            self._set_aside()

    async def _fill(self, needs: Mapping[str, NotLoaded], only: Mapping[str, list[str]]) -> None:
        """Load the rows that `only` names for a key, or else the whole table that it lacks."""
        places = [(need.table, key) for key, need in needs.items()]
        found = await self._shared.store.hashes(places, only)
        for (table, key), stored in zip(places, found, strict=True):
            whole = not only.get(key)
            self._engine.state.fill(key, table, stored, whole)
            metrics.LOADS.labels(self._name, "table" if whole else "rows").inc()

    async def _run_all(self, work: dict[str, Iterator[Envelope]]) -> dict[str, NotLoaded]:
        """Returns what each key left in `work` lacks."""
        needs = {}
        for count, key in enumerate(list(work), 1):
            if need := self._run(key, work):
                needs[key] = need
            if count % _KEYS_UNBROKEN == 0 and work:
                await asyncio.sleep(0)
        return needs

    def _run(self, key: str, work: dict[str, Iterator[Envelope]]) -> NotLoaded | None:
        """Run a key's records, and strike it from `work`; or stop at a table that one lacks."""
        for envelope in (rest := work.pop(key)):
            try:
                refused = envelope.topic is DEAD_LETTERS
                self._emit([envelope] if refused else self._engine.process(envelope))
            except NotLoaded as missing:
                work[key] = chain([envelope], rest)
                return missing.with_traceback(None)  # or its frames would form a cycle
        return None

    def _emit(self, outputs: Sequence[Envelope]) -> None:
        self._outputs += map(self._intake.address, outputs)
        if self._shared.calls:
            metrics.count_replies(outputs)

    def _set_aside(self) -> None:
        state, shared = self._engine.state, self._shared
        self._changes += state.take_changes()
        budget = shared.cache_bytes // shared.partitions
        state.limit_indexes(budget)
        state.trim(budget)

    async def _commit(self, progress: Progress) -> None:
        batch, rows = Batch(progress.sequence, self._outputs), self._changes
        self._outputs, self._changes = [], []
        progress = progress.but(sequence=batch.sequence + len(batch.records))
        with metrics.COMMIT.labels(self._name).time():
            await self.lease.commit(rows, progress, batch)
        self.relay.add(batch)
        self.ticker.advance(self.offset(self._source))
        metrics.ROWS.labels(self._name).inc(len(rows))
        metrics.count_topics(record.topic for record in batch.records)

    async def _recall(self, table: str, watcher: Watcher) -> None:
        """Tell `watcher` of the partition's stored rows."""
        store, parse = self._shared.store, self._shared.processor.row_types[table]
        keys = await store.keys([table], self.number)
        for n in range(0, len(keys), _KEYS_AT_ONCE):
            for rows in await store.load([table], keys[n : n + _KEYS_AT_ONCE]):
                for row in rows:
                    watcher(row.key, row.name, parse.model_validate_json(row.payload or b""))
