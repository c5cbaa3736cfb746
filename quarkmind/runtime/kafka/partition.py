"""One processor on one partition: claim, compute, commit, relay."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TypeAlias

from aiokafka import ConsumerRecord

from quarkmind.model.llm import ModelRequest
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope, HighWater, Topic
from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.computation import Computation, Shared
from quarkmind.runtime.kafka.handover import Handover, until_handed_on
from quarkmind.runtime.kafka.importing import Importer
from quarkmind.runtime.kafka.journal import Journal, Step
from quarkmind.runtime.kafka.outages import despite_outages
from quarkmind.runtime.kafka.relay import Relay
from quarkmind.runtime.kafka.ticker import Ticker
from quarkmind.runtime.supervision import pause
from quarkmind.stores.redis.lease import Batch, Lease
from quarkmind.streams.pool import PENDING
from quarkmind.wall_clock import wall_clock

Use: TypeAlias = Callable[[Callable[[], Awaitable[None]]], Awaitable[object]]
"""Does some work under the partition's lock, and drops the partition if that fails."""

_RELEASED_AT_ONCE = 8000  # offsets


class RolledBack(Exception):
    """Kafka's journal has commits that Redis lacks."""


class NotYet(Exception):
    """It must wait for other partitions to catch up."""


class Partition:
    """Good until a method raises. Memory may then be ahead of Redis, so it must be claimed anew.

    Its methods must not overlap: callers hold `lock`. `apply` returns with its commit in flight,
    so that the next batch is computed meanwhile. Whatever next needs Redis waits for that commit,
    and raises its error.
    """

    def __init__(self, shared: Shared, number: int) -> None:
        self.number = number
        self.lock = asyncio.Lock()
        self.lease = Lease(shared.store, shared.identity, shared.processor.name, number)
        self.relay = Relay(self.lease, shared.publisher, shared.reader)
        self.partitions = shared.identity.partitions
        self._shared = shared
        self._name = shared.processor.name
        self._work = Computation(shared, number, self._before_loading)
        self._journal = Journal(shared.reader, self._name)
        self._source = shared.processor.reads[0].name
        self.ticker = Ticker(shared, number)
        self._handover: Handover
        self._taken: dict[str, int] = {}
        self._seen: dict[str, HighWater] = {}  # by topic; ahead of Redis, as the rows are
        self._in_flight: asyncio.Task[None] | None = None

    async def claim(self, journalled: Step | None, make_way: Callable[[], Awaitable[bool]]) -> None:
        """`journalled` is the journal's last step. Read before Redis, it can never be ahead."""
        unsent = await self.lease.claim()
        if journalled and journalled.number > self.lease.progress.commits:
            raise RolledBack
        self._seen = {topic: HighWater(marks) for topic, marks in self.lease.progress.marks.items()}
        self.relay.inherit(unsent)
        progress = self.lease.progress
        self._handover = Handover(self._shared, self.number, self._work.intake, progress)
        if entering := self._handover.partitions < self.partitions:
            if not await make_way():
                raise NotYet
            self._handover.enter(self.partitions, progress.offsets, self._seen)
        if not progress.commits and isinstance(role := self._shared.processor, Importer):
            await self._start_import(role)
        elif entering:
            await self._begin_commit({})
            await self.settle()
        state = self._work.engine.state
        for table in self._shared.processor.timed_tables:
            await self._work.recall(table, watcher := self.ticker.timers.watcher(table.name))
            state.watch(table.name, watcher)
        if not self._shared.processor.built_in:
            self.ticker.timers.resume(wall_clock())
        if calls := self._shared.calls:
            stored: dict[tuple[str, str], ModelRequest] = {}
            await self._work.recall(PENDING, lambda k, n, row: stored.update({(k, n): row}))
            calls.resume(self.number, stored)
            state.watch(PENDING.name, calls.note)
        self.ticker.advance(self.offset(self._source))
        metrics.CLAIMS.labels(self._name).inc()

    async def publish(self, use: Use) -> None:
        """Relay what is committed, and tick what falls due, until cancelled."""
        async with asyncio.TaskGroup() as both:
            both.create_task(self.relay.run())
            if self._handover.parked:  # no tick may overtake the parked records
                await despite_outages(self._until_handed_on)
                await use(self._release_parked)
            await self.ticker.run(lambda keys, tick: use(partial(self.apply_tick, keys, tick)))

    @property
    def is_taking_over(self) -> bool:
        return self._handover.parked is not None

    def offset(self, topic: str) -> int:
        return self.lease.progress.offsets.get(topic, 0)

    def take(self, topic: str, until: int) -> None:
        """Note records that will be applied, so that the next fetch need not wait for them."""
        self._taken[topic] = until

    def next_to_fetch(self, topic: str) -> int:
        return self._taken.get(topic, self.offset(topic))

    async def apply(self, topic: Topic, records: Sequence[ConsumerRecord], until: int) -> None:
        """Ticks that are due share the commit, if the records show that there is no backlog."""
        seen = self._seen.setdefault(topic.name, HighWater())
        admitted, self._work.outputs = self._work.intake.admit(topic, records, seen)
        ticked: tuple[str, ...] = ()
        tick = Tick(at=wall_clock())
        if topic.name == self._source and records and not self._handover.parked:
            ticked = self.ticker.due_after(records[-1].timestamp, tick.at)
        for key in ticked:
            admitted[key] = chain(admitted.get(key, ()), [Envelope(topic, key, tick)])
        await self._run(admitted)
        await self._begin_commit({topic.name: until}, ticked, tick.at, len(records))
        if self._shared.calls:  # no model may be called for a request that is not committed
            await self.settle()

    async def apply_tick(self, keys: Collection[str], tick: Tick) -> None:
        source = self._shared.processor.reads[0]
        await self._run({key: [Envelope(source, key, tick)] for key in keys})
        await self._begin_commit({}, tuple(keys), tick.at)
        await self.settle()

    async def skip_to(self, topic: str, offset: int) -> None:
        """Ticks may be among the skipped records, so it must be claimed anew afterwards."""
        await self._begin_commit({topic: offset}, skipped=True)
        await self.settle()

    async def take_replies(self) -> None:
        """Commit the model replies that are ready."""
        await self.settle()
        if (calls := self._shared.calls) and (replies := calls.finished(self.number)):
            await self._run(replies)
            await self._begin_commit({})
            await self.settle()
            calls.committed(self.number)

    async def settle(self) -> None:
        """Wait for the commit in flight."""
        if self._in_flight:
            await self._in_flight

    async def commit_failed(self) -> bool:
        """Wait for the commit in flight. It needs no lock, and leaves the error for `settle`."""
        if task := self._in_flight:
            await asyncio.wait([task])
        return bool(task and not task.cancelled() and task.exception())

    async def verify(self) -> None:
        await self.settle()
        await self.lease.verify()

    async def _start_import(self, role: Importer) -> None:
        """From the topic's first record, or from where its reader left off reading it directly."""
        theirs = await self._shared.store.position(role.reader, self.number)
        (held,) = (await self._shared.reader.extents([(self._source, self.number)])).values()
        self._seen[self._source] = HighWater(theirs.marks.get(self._source, {}))
        start = theirs.offsets.get(self._source, held.start)
        if self._handover.parked:
            self._handover.enter(self.partitions, {self._source: start}, self._seen)
        await self.skip_to(self._source, start)

    async def _until_handed_on(self) -> None:
        await until_handed_on(self._shared)
        places = [(topic.name, self.number) for topic in self._shared.processor.reads]
        for (topic, _), end in (await self._shared.reader.ends(places)).items():
            while self.offset(topic) < end:
                await pause(0.05)

    async def _release_parked(self) -> None:
        await self.settle()
        for topic in self._shared.processor.reads:
            end = self.offset(topic.name)
            for at in range(self._handover.start_of(topic), end, _RELEASED_AT_ONCE):
                released = await self._handover.release(topic, min(at + _RELEASED_AT_ONCE, end))
                admitted, self._work.outputs = released
                await self._run(admitted)
                await self._begin_commit({})
        self._handover.finish()
        await self._begin_commit({})
        await self.settle()

    async def _run(self, by_key: Mapping[str, Iterable[Envelope]]) -> None:
        self._work.engine.now = wall_clock()  # one time for the commit, which the journal keeps
        with self._shared.commits.computing():
            await self._work.run(by_key)
        self.ticker.timers.saw(self._work.engine.take_latest(), wall_clock())

    async def _before_loading(self) -> None:
        """Rows may have left the cache that Redis does not have yet."""
        if self._in_flight and not self._in_flight.done():
            with self._shared.commits.interrupted():
                await asyncio.wait([self._in_flight])
        await self.settle()

    async def _begin_commit(
        self,
        offsets: dict[str, int],
        ticked: tuple[str, ...] = (),
        tick_at: int = 0,
        read: int = 0,
        skipped: bool = False,
    ) -> None:
        """`offsets` has the topic that has moved, of which `read` records were applied."""
        await self.settle()
        outputs, rows, reportable = self._work.take()
        before, parked = self.lease.progress, self._handover.parked
        step = Step(
            number=before.commits + 1,
            at=self._work.engine.now or wall_clock(),
            offsets=before.offsets | offsets,
            ticked=ticked,
            tick_at=tick_at if ticked else 0,
            store=self._shared.identity.id,
            sequence=before.sequence,
            outputs=len(outputs),
            published=self.relay.first_unsent(before.sequence),
            skipped=skipped,
            partitions=self.partitions,
            parked=parked.offsets if parked else None,
        )
        # The step goes first, so that no output is handed to Kafka without it.
        batch = Batch(before.sequence, [self._journal.record(self.number, step), *outputs])
        progress = before.but(
            offsets=step.offsets,
            marks={topic: dict(seen) for topic, seen in self._seen.items()},
            sequence=batch.sequence + len(batch.records),
            commits=step.number,
            at=step.at,
            partitions=self.partitions,
            parked=parked,
        )

        async def commit() -> None:
            with metrics.COMMIT.labels(self._name).time():
                await self.lease.commit(rows, progress, batch, self._shared.commits.run)
            self.relay.add(batch)
            self.ticker.advance(self.offset(self._source))
            for topic in offsets:
                metrics.READ.labels(topic).inc(read)
            metrics.ROWS.labels(self._name).inc(len(rows))
            metrics.count_topics(record.topic for record in outputs)
            metrics.observe(reportable)

        self._in_flight = asyncio.create_task(commit())
