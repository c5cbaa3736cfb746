"""One processor in one worker: fetches for the partitions it is given, and drives them."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic, perf_counter

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError, OffsetOutOfRangeError

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.llm import ANSWERS, REQUESTS
from quarkmind.model.topic import Topic
from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.assignment import Assignment
from quarkmind.runtime.kafka.calls import MOST_PENDING, Calls
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.partition import Partition
from quarkmind.runtime.kafka.watchdog import Watchdog
from quarkmind.sinks.llm.pool import ModelPool
from quarkmind.stores.redis.tables import Identity
from quarkmind.streams.processor import Processor
from quarkmind.streams.sources.kafka.member import Member
from quarkmind.streams.sources.kafka.ranges import Place

_AT_ONCE = 2  # batches; with fewer in hand, even a busy partition may be fetched for
_LONGEST_WAIT = 0.03  # seconds for which batches hold up the partitions that have nothing in hand
_MOST_RECORDS = 60_000

log = logging.getLogger(__name__)

# The more records share a commit, the fewer times each key is bound and its rows are written.
_FIRST_BATCH, _SMALLEST_BATCH, _LARGEST_BATCH = 8000, 1000, 50_000
_BATCH_SECONDS = 3  # of work in one commit, under a backlog
_MOST_UNSENT = 8_000_000  # bytes in the outboxes, past which fetching waits for Kafka
_RETRY = 1.0  # seconds
_BRIEF = 0.03  # a fetch that leaves out busy partitions, which must not wait long for the next


class InFlight:
    """A fetch has a fixed cost, so after one that found records the next waits for `linger` s."""

    def __init__(self, linger: float = 0) -> None:
        self._linger = linger
        self._added_at = -math.inf
        self._batches = Counter[int]()  # by partition
        self._records = 0
        self._released = asyncio.Event()

    async def until_fetch_is_due(self, partitions: Collection[int]) -> set[int]:
        """Fetched sooner, records would only grow stale. Returns the partitions to leave out."""
        if (early := self._added_at + self._linger - monotonic()) > 0:
            await asyncio.sleep(early)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                while self._batches.total():  # so that those fetched together commit together
                    await self._next_release()
        while self._records >= _MOST_RECORDS or (partitions and self._busy() >= set(partitions)):
            await self._next_release()
        return self._busy()

    def add(self, partition: int, records: int) -> None:
        self._added_at = monotonic()
        self._batches[partition] += 1
        self._records += records

    def release(self, partition: int, records: int) -> None:
        self._batches[partition] -= 1
        self._records -= records
        self._released.set()

    def _busy(self) -> set[int]:
        return set(+self._batches) if self._batches.total() >= _AT_ONCE else set()

    async def _next_release(self) -> None:
        self._released.clear()
        await self._released.wait()


class Role:
    def __init__(
        self,
        deployment: Deployment,
        identity: Identity,
        processor: Processor,
        models: ModelPool | None,
        tasks: asyncio.TaskGroup,
        cache_bytes: int,
    ) -> None:
        settings = self._settings = deployment.settings
        self._processor = processor
        self._tasks = tasks
        self._calls_changed = asyncio.Event()
        self._topics = {topic.name: topic for topic in processor.reads}
        linger = settings.linger_ms / 1000
        self._in_flight = InFlight(linger)
        self._batch = _FIRST_BATCH
        self._stopping = False
        self._calls = (
            Calls(models, identity.partitions, self._calls_changed.set) if models else None
        )
        shared = deployment.shared(processor, self._calls, cache_bytes, linger)
        group = settings.group(processor.name)
        self._member = Member(
            settings.kafka_client(), settings.prefix, group, settings.session_timeout
        )
        self._assignment = Assignment(shared, tasks, deployment)
        self.watchdog = Watchdog(deployment, shared, self._member, self._assignment)

    def stop(self) -> None:
        self._stopping = True
        self._member.changed.set()

    async def run(self) -> None:
        """Work until `stop`, then drain."""
        chores = []
        try:
            await self._member.join(self._topics)
            chores = [self._tasks.create_task(self.watchdog.run())]
            if self._calls:
                chores.append(self._tasks.create_task(self._make_calls(self._calls)))
            while not self._stopping:
                await self._turn()
            try:
                await asyncio.wait_for(self._drain(), self._settings.drain_timeout)
            except TimeoutError:
                log.warning("left work for the next worker", extra={"processor": self._name})
        finally:
            for chore in chores:
                chore.cancel()
            self._assignment.release()
            await self._member.leave()

    @property
    def _name(self) -> str:
        return self._processor.name

    async def _turn(self) -> None:
        self._member.changed.clear()
        assigned = self._member.assigned
        if assigned is None:
            await self._member.changed.wait()
            return
        if not await self._assignment.match(assigned):
            await asyncio.sleep(_RETRY)
            return
        self._calls_changed.set()
        held = dict(self._assignment.held)
        busy = await self._in_flight.until_fetch_is_due(held)
        free = {n: partition for n, partition in held.items() if n not in busy}
        wanted = {(t, n): p.next_to_fetch(t) for n, p in free.items() for t in self._topics}
        if sum(partition.relay.size for partition in held.values()) > _MOST_UNSENT:
            await asyncio.sleep(0.05)
            return
        timeout = _BRIEF if busy else 0.2 if len(held) < len(assigned) else 2.0
        if self._calls and len(self._calls.dispatcher) > MOST_PENDING:
            wanted, timeout = (
                {p: n for p, n in wanted.items() if p[0] != REQUESTS.name},
                min(timeout, 0.2),
            )
        try:
            fetched = await self._member.fetch(wanted, timeout)
        except OffsetOutOfRangeError:
            await self._face_loss(held, wanted)
            return
        for (topic, number), (records, end) in fetched.items():
            for start in range(0, len(records) or 1, size := self._batch):
                self._in_flight.add(number, len(batch := records[start : start + size]))
                until = batch[-1].offset + 1 if start + size < len(records) else end
                held[number].take(topic, until)
                self._tasks.create_task(
                    self._apply(held[number], self._topics[topic], batch, until)
                )
        if len(self._assignment) < len(held):
            await asyncio.sleep(_RETRY)  # if the partition has moved, the group will soon say so

    async def _apply(
        self, partition: Partition, topic: Topic, records: Sequence[ConsumerRecord], until: int
    ) -> None:
        """A partition's batches keep their order, as its lock is first come, first served."""

        async def work() -> None:
            began = perf_counter()
            await partition.apply(topic, records, until)
            if len(records) >= _SMALLEST_BATCH:
                fitting = int(len(records) * _BATCH_SECONDS / (perf_counter() - began))
                self._batch = min(max(fitting, _SMALLEST_BATCH), _LARGEST_BATCH)

        try:
            if not self._stopping and await self._assignment.use(partition, work):
                self._calls_changed.set()
        finally:
            self._in_flight.release(partition.number, len(records))
        if await partition.commit_failed():
            await self._assignment.use(partition, partition.settle)

    async def _make_calls(self, calls: Calls) -> None:
        """Start the pending model calls, and commit their replies as they finish."""
        while await self._calls_changed.wait():
            self._calls_changed.clear()
            for partition in self._assignment.all():
                await self._assignment.use(partition, partition.take_replies)
            metrics.PENDING.set(len(calls.dispatcher))
            if not self._stopping:
                calls.dispatcher.start_calls()

    async def _drain(self) -> None:
        """Let the calls under way finish, as they are paid for, and publish what is committed."""
        if self._calls:
            await self._calls.finish()
        for partition in self._assignment.all():
            if await self._assignment.use(partition, partition.take_replies):
                await partition.relay.idle.wait()
        await self.watchdog.show_offsets()

    async def _face_loss(self, held: dict[int, Partition], wanted: dict[Place, int]) -> None:
        try:
            firsts = await self._member.first_offsets(wanted)
            ends = await self._member.end_offsets(wanted)
        except KafkaError:
            return
        for (topic, number), offset in wanted.items():
            first, end = firsts[topic, number], ends[topic, number]
            if first <= offset <= end:
                continue
            loss = f"{self._name} is at offset {offset} of {topic} partition {number}, but " + (
                f"retention has deleted all before {first}: {first - offset:,} records are lost"
                if offset < first
                else f"it ends at {end}: the topic was emptied or made anew"
            )
            if (topic, offset) != (ANSWERS.name, 0):  # whose past is other processors'
                if not self._settings.accept_loss:
                    raise QuarkMindError(
                        f"{loss}. To go on from offset {first}, give --accept-loss."
                    )
                log.error(loss)
            await self._assignment.use(held[number], partial(held[number].skip_to, topic, first))
            self._assignment.drop(held[number])
