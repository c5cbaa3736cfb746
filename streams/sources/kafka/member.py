"""Membership of a consumer group, through a Faust app that hands over whole batches.

Faust runs the consumer's thread and assigns co-partitioned topics. Its agents and commits are left
out: they take records one at a time, and can commit past a record that failed. All use of Faust's
and aiokafka's private parts is in this file, which is why both are pinned.
"""

import asyncio
import uuid
import weakref
from collections.abc import Collection, Coroutine, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.errors import NoOffsetForPartitionError
from faust.transport.drivers import aiokafka as driver

from quarkmind.streams.sources.kafka.ranges import Place

T = TypeVar("T")

_FETCH_BYTES = 6_000_000  # from each broker; this bounds a worker's memory under a backlog
_FETCH_WAIT_MS = 1000
_LEAVE_TIMEOUT = 5  # seconds
_AS_DECODED = bytes  # as its deserializer, this marks a member's consumer


class Fetched(NamedTuple):
    records: list[ConsumerRecord]
    """As they were decoded, with only an offset, a timestamp, a key, a value and headers."""
    until: int
    """The next offset to read. It is past any aborted records and transactions' end marks."""


class _PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    """aiokafka's forms a cycle with its own generator.

    Pausing a partition drops what was prefetched for it, which is half of a backlog's fetches. Each
    would keep its buffer until the next full collection of garbage.
    """

    def _unpack_records(self) -> Any:
        return super()._unpack_records.__func__(weakref.proxy(self))

    def __iter__(self) -> Any:
        return self._records_iterator  # and not through a method for each record

    def _consumer_record(self, partition: Any, record: Any) -> Any:
        """A member's records stay as they were decoded: wrapping one costs more than parsing it."""
        if self._value_deserializer is _AS_DECODED:
            return record
        return super()._consumer_record(partition, record)


fetcher.PartitionRecords = _PartitionRecords


class _Listener(driver.ConsumerRebalanceListener):
    """Only notes the change. Epochs in Redis fence the old holder, so nothing has to be flushed."""

    _thread: Any

    def on_partitions_revoked(self, revoked: Any) -> Any:
        self._thread.reassign(None)

    async def on_partitions_assigned(self, assigned: Any) -> None:
        # While topics are being grown their counts differ, and Faust shares each count out apart.
        source = self._thread.app.member.source
        self._thread.reassign(frozenset(one.partition for one in assigned if one.topic == source))


class _Thread(driver.AIOKafkaConsumerThread):
    app: Any

    def reassign(self, numbers: frozenset[int] | None) -> None:
        member = self.app.member
        member.positions, member.assigned = {}, numbers
        self.parent_loop.call_soon_threadsafe(member.changed.set)

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        conf = self.app.conf
        return AIOKafkaConsumer(
            **self.app.member.client,
            group_id=conf.id,
            partition_assignment_strategy=[self.app.assignor],
            session_timeout_ms=int(conf.broker_session_timeout * 1000),
            heartbeat_interval_ms=int(min(conf.broker_session_timeout / 4, 1) * 1000),
            metadata_max_age_ms=30_000,
            value_deserializer=_AS_DECODED,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            fetch_max_bytes=_FETCH_BYTES,
            max_partition_fetch_bytes=_FETCH_BYTES,
            fetch_max_wait_ms=_FETCH_WAIT_MS,
        )

    async def on_start(self) -> None:
        await super().on_start()
        # Otherwise a long poll of the quiet partitions starts while a busy one waits to be taken,
        # and holds up its next fetch.
        self._ensure_consumer()._fetcher._prefetch_backoff = 3600


class _Consumer(driver.Consumer):
    RebalanceListener = _Listener

    def _new_consumer_thread(self) -> Any:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def commit(self, *_: Any, **__: Any) -> bool:
        return False

    async def verify_all_partitions_active(self) -> None:
        """The worker watches its own progress."""


class _App(faust.App):
    member: "Member"

    def on_init_dependencies(self) -> Any:
        return [self.consumer]

    def _new_consumer(self) -> Any:
        never: Any = self.topics.on_message  # Faust's own fetcher, its one caller, is not started
        return _Consumer(self.transport, never, never, never, loop=self.loop, beacon=self.beacon)

    async def on_first_start(self) -> None:
        """No data folder is needed."""

    async def on_stop(self) -> None:
        """There are no streams or tables to wait for."""


class Member:
    """One worker in a consumer group. It starts at the offsets given, and ignores the group's."""

    def __init__(
        self, client: Mapping[str, Any], prefix: str, group: str, session_timeout: float
    ) -> None:
        self.client = client
        self.assigned: frozenset[int] | None = None
        """The partitions held, in every topic alike. None during a rebalance."""
        self.changed = asyncio.Event()
        self.positions: dict[Place, int | None] = {}
        self.source = ""
        """The first of its topics."""
        self._prefix = prefix
        self._app: Any = _App(
            group,
            loop=asyncio.get_running_loop(),
            broker_session_timeout=session_timeout,
            canonical_url=f"worker://{uuid.uuid4().hex}",
            table_standby_replicas=0,
            stream_wait_empty=False,
            web_enabled=False,
        )
        self._app.member = self

    async def join(self, topics: Collection[str]) -> None:
        self.source = self._prefix + next(iter(topics))
        self._app.finalize()
        await self._app.start()
        await self._app.consumer.subscribe([self._prefix + topic for topic in topics])

    async def leave(self) -> None:
        with suppress(TimeoutError):  # without Kafka, the group notices by itself
            await asyncio.wait_for(self._app.stop(), _LEAVE_TIMEOUT)

    async def fetch(self, wanted: Mapping[Place, int], timeout: float) -> dict[Place, Fetched]:
        """The records from these offsets on, or none once `changed` is set.

        Partitions that are left out are paused.
        """
        fetching = asyncio.ensure_future(self._in_thread(self._fetch(wanted, timeout)))
        change = asyncio.ensure_future(self.changed.wait())
        try:
            await asyncio.wait([fetching, change], return_when=asyncio.FIRST_COMPLETED)
            return fetching.result() if fetching.done() else {}
        finally:
            fetching.cancel()
            change.cancel()

    async def publish_offsets(self, offsets: Mapping[Place, int]) -> None:
        """For lag tools to see. No worker reads them back."""
        await self._in_thread(self._kafka.commit({self._full(p): n for p, n in offsets.items()}))

    async def first_offsets(self, places: Collection[Place]) -> dict[Place, int]:
        found = await self._in_thread(self._kafka.beginning_offsets([*map(self._full, places)]))
        return {self._short(partition): offset for partition, offset in found.items()}

    async def end_offsets(self, places: Collection[Place]) -> dict[Place, int]:
        found = await self._in_thread(self._kafka.end_offsets([*map(self._full, places)]))
        return {self._short(partition): offset for partition, offset in found.items()}

    def partition_count(self, topic: str) -> int:
        """As Kafka last told it, or 0."""
        return len(self._kafka.partitions_for_topic(self._prefix + topic) or ())

    async def refresh(self) -> None:
        """Ask Kafka about the topics now. If they have grown, the group shares them out anew."""

        async def ask() -> None:
            await self._kafka._client.force_metadata_update()

        await self._in_thread(ask())

    async def _fetch(self, wanted: Mapping[Place, int], timeout: float) -> dict[Place, Fetched]:
        kafka, positions = self._kafka, self.positions
        if self.assigned is None:
            return {}
        # A broker answers in order, so a long poll would hold up the partitions that are resumed.
        kafka._fetcher._fetch_max_wait_ms = min(int(timeout * 1000), _FETCH_WAIT_MS)
        for partition in kafka.assignment():
            place = self._short(partition)
            offset = wanted.get(place)
            if positions.get(place, -1) != offset:
                positions[place] = offset
                kafka.seek(partition, offset or 0)
            (kafka.pause if offset is None else kafka.resume)(partition)
        try:
            fetched = await kafka.getmany(timeout_ms=timeout * 1000)
        except NoOffsetForPartitionError:  # it was assigned anew, and is still to be sought
            positions.clear()
            return {}
        except BaseException:
            positions.clear()
            raise
        if positions is not self.positions:  # a rebalance moved the consumer meanwhile
            return {}
        if all(records[-1].offset + 1 >= kafka.highwater(p) for p, records in fetched.items()):
            # With no backlog, a fetch made now would hold back whatever comes before the next call.
            kafka.pause(*kafka.assignment())
        batches = {}
        for partition in kafka.assignment():
            if (start := positions.get(place := self._short(partition))) is not None:
                until = kafka._subscription.subscription.assignment.state_value(partition).position
                if until > start:
                    batches[place] = Fetched(fetched.get(partition, []), until)
                    positions[place] = until
        return batches

    @property
    def _kafka(self) -> AIOKafkaConsumer:
        return self._app.consumer._thread._ensure_consumer()

    async def _in_thread(self, call: Coroutine[Any, Any, T]) -> T:
        loop = self._app.consumer._thread.thread_loop
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, loop))

    def _full(self, place: Place) -> TopicPartition:
        return TopicPartition(self._prefix + place[0], place[1])

    def _short(self, partition: TopicPartition) -> Place:
        return partition.topic.removeprefix(self._prefix), partition.partition
