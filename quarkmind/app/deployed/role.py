"""One processor in one worker: fetches for the partitions it is given, and drives them."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError, OffsetOutOfRangeError

from quarkmind.app import metrics
from quarkmind.app.deployed.calls import MOST_PENDING, Calls
from quarkmind.app.deployed.checkup import Checkup
from quarkmind.app.deployed.deployment import Deployment
from quarkmind.app.deployed.holdings import Holdings
from quarkmind.app.deployed.in_hand import InHand
from quarkmind.app.deployed.partition import Partition, Shared
from quarkmind.app.processor import Processor
from quarkmind.model.errors import QuarkMindError
from quarkmind.model.llm import REQUESTS
from quarkmind.model.topic import Topic
from quarkmind.sinks.model_pool import ModelPool
from quarkmind.sinks.redis_store.tables import Identity
from quarkmind.streams.faust_member import Member, Place

log = logging.getLogger(__name__)

_BATCH = 8000  # the most records in one commit
_MOST_UNSENT = 8_000_000  # bytes in the outboxes, past which fetching waits for Kafka
_RETRY = 1.0  # seconds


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
        self._in_hand = InHand()
        self._stopping = False
        self._calls = (
            Calls(models, identity.partitions, self._calls_changed.set) if models else None
        )
        store, publisher = deployment.store, deployment.publisher
        shared = Shared(processor, identity, store, publisher, self._calls, cache_bytes)
        group = settings.group(processor.name)
        self._member = Member(
            settings.kafka_client(), settings.prefix, group, settings.session_timeout
        )
        self._holdings = Holdings(shared, tasks)
        self.checkup = Checkup(settings, shared, self._member, self._holdings)

    def stop(self) -> None:
        self._stopping = True
        self._member.changed.set()

    async def run(self) -> None:
        """Work until `stop`, then drain."""
        chores = []
        try:
            await self._member.join(self._topics)
            chores = [self._tasks.create_task(self.checkup.run())]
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
            self._holdings.release()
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
        self.checkup.check_partition_counts()
        if not await self._holdings.match(assigned):
            await asyncio.sleep(_RETRY)
            return
        self._calls_changed.set()
        held = dict(self._holdings.held)
        await self._in_hand.until_fetch_is_due()
        wanted = {(t, n): p.next_to_fetch(t) for n, p in held.items() for t in self._topics}
        if sum(partition.relay.size for partition in held.values()) > _MOST_UNSENT:
            await asyncio.sleep(0.05)
            return
        timeout = 2.0
        if self._calls and len(self._calls.dispatcher) > MOST_PENDING:
            wanted, timeout = {p: n for p, n in wanted.items() if p[0] != REQUESTS.name}, 0.2
        try:
            fetched = await self._member.fetch(wanted, timeout)
        except OffsetOutOfRangeError:
            await self._face_loss(held, wanted)
            return
        for (topic, number), records in fetched.items():
            for start in range(0, len(records), _BATCH):
                await self._in_hand.acquire(len(batch := records[start : start + _BATCH]))
                held[number].take(topic, batch)
                self._tasks.create_task(self._apply(held[number], self._topics[topic], batch))
        if len(self._holdings) < len(held):
            await asyncio.sleep(_RETRY)  # if the partition has moved, the group will soon say so

    async def _apply(
        self, partition: Partition, topic: Topic, records: Sequence[ConsumerRecord]
    ) -> None:
        """A partition's batches keep their order, as its lock is first come, first served."""
        try:
            work = partial(partition.apply, topic, records)
            if not self._stopping and await self._holdings.use(partition, work):
                self._calls_changed.set()
        finally:
            self._in_hand.release()

    async def _make_calls(self, calls: Calls) -> None:
        """Start the pending model calls, and commit their replies as they finish."""
        while await self._calls_changed.wait():
            self._calls_changed.clear()
            for partition in self._holdings.all():
                await self._holdings.use(partition, partition.take_replies)
            metrics.PENDING.set(len(calls.dispatcher))
            if not self._stopping:
                calls.dispatcher.start_calls()

    async def _drain(self) -> None:
        """Let the calls under way finish, as they are paid for, and publish what is committed."""
        if self._calls:
            await self._calls.finish()
        for partition in self._holdings.all():
            if await self._holdings.use(partition, partition.take_replies):
                await partition.relay.idle.wait()
        await self.checkup.show_offsets()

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
            if not self._settings.accept_loss:
                raise QuarkMindError(f"{loss}. To go on from offset {first}, give --accept-loss.")
            log.error(loss)
            await self._holdings.use(held[number], partial(held[number].skip_to, topic, first))
            self._holdings.drop(held[number])
