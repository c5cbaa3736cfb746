"""A deployment's connections, and the checks that its Kafka and its Redis belong together."""

import asyncio
import logging
from collections import Counter
from contextlib import AsyncExitStack
from functools import cached_property

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.llm import REQUESTS
from quarkmind.model.record import DAY, FORMAT_VERSION
from quarkmind.model.topic import DEAD_LETTERS
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.calls import Calls
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.kafka.group_commit import GroupCommit
from quarkmind.runtime.kafka.recovery import Recovered, Recovery
from quarkmind.runtime.kafka.side_tables import SIDE_TOPIC, SideTables
from quarkmind.runtime.kafka.topics import (
    COUNTS_TOPIC,
    FOREIGN,
    all_topics,
    co_partitioned,
    count_record,
    other_count,
    read_counts,
    refuse_compaction,
    refuse_other_counts,
)
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.stage_taps import StageTaps
from quarkmind.runtime.topology import is_compressed
from quarkmind.sinks.kafka.admin import Admin, Replication, compacted, expiring
from quarkmind.sinks.kafka.publisher import Publisher, partition_of
from quarkmind.stores.redis.tables import Identity, RedisStore
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Processor
from quarkmind.streams.sources.kafka.ranges import RangeReader

DEFAULT_PARTITIONS = 4
_OLD_DEAD_LETTER_RETENTION = 30 * DAY  # format 1 kept them longer than the words in them should be
# Left to itself, aiokafka prints each failed connection beside our one message.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


class Deployment:
    def __init__(self, settings: DeploymentSettings) -> None:
        self.settings = settings
        self.stage_taps = StageTaps()
        self._opened = AsyncExitStack()
        self._admin: Admin | None = None
        self._partitions: int | None = None
        self._identity: Identity | None = None
        self._counts: list[int] = []
        self._side_tables: SideTables | None = None
        self._recovering = asyncio.Lock()

    async def aclose(self) -> None:
        await self._opened.aclose()

    @cached_property
    def store(self) -> RedisStore:
        store = RedisStore(self.settings.redis_url, self.settings.prefix, is_compressed)
        self._opened.push_async_callback(store.aclose)
        return store

    @cached_property
    def publisher(self) -> Publisher:
        publisher = Publisher(self.settings.kafka_client(), self.settings.prefix)
        self._opened.push_async_callback(publisher.aclose)
        return publisher

    @cached_property
    def reader(self) -> RangeReader:
        reader = RangeReader(self.settings.kafka_client(), self.settings.prefix)
        self._opened.push_async_callback(reader.aclose)
        return reader

    async def side_tables(self) -> SideTables | None:
        """None until their topic exists."""
        if self._side_tables or not await (await self.admin()).partition_counts([SIDE_TOPIC]):
            return self._side_tables
        if identity := await self.store.identity():
            first, *_ = await self.counts() or [identity.partitions]  # their keys never move
            self._side_tables = SideTables(self.store, self.publisher, self.reader, first)
        return self._side_tables

    def shared(
        self, processor: Processor, calls: Calls | None, cache_bytes: int, linger: float
    ) -> Shared:
        """For a role, once the deployment is prepared."""
        assert self._identity
        clients = self.store, self.publisher, self.reader
        limits = cache_bytes, self.settings, GroupCommit(self.store, linger)
        return Shared(
            processor, self._identity, self._counts, *clients, calls, *limits, self.stage_taps
        )

    async def counts(self) -> list[int]:
        """Each partition count that it has had or is growing to, if it has ever grown."""
        exists = await (await self.admin()).partition_counts([COUNTS_TOPIC])
        return await read_counts(self.reader) if exists else []

    async def order_growth(self, old: int, new: int) -> None:
        """From here on, any worker or command that looks will carry it through."""
        settings, admin = self.settings, await self.admin()
        if not await admin.partition_counts([COUNTS_TOPIC]):
            kept = {COUNTS_TOPIC: (1, compacted(int(settings.retention_days * DAY)))}
            await admin.create(kept, Replication(settings.replicas, settings.min_in_sync))
        await self.publisher.send((count_record(count), []) for count in (old, new))

    async def follow_growth(self, shared: Shared | None = None) -> None:
        """Carry out the growth that was ordered, first in Kafka and then in Redis. Tell a role."""
        assert self._identity
        admin = await self.admin()
        found = await admin.partition_counts(all_topics())
        counts = await self.counts() or [self._identity.partitions]  # second, so it is no older
        refuse_other_counts(found, counts)
        wanted = dict.fromkeys(co_partitioned(), counts[-1])
        wanted |= {journal: found.get(topic, 0) for journal, topic in FOREIGN.items()}
        if short := {topic: n for topic, n in wanted.items() if found.get(topic, n) < n}:
            await admin.grow(short)
        if len(counts) > 1:
            await self.store.grow(counts[-1])
        if len(counts) >= len(self._counts):
            self._identity, self._counts = self._identity._replace(partitions=counts[-1]), counts
        if shared:
            shared.identity, shared.counts = self._identity, self._counts

    async def recover(self, shared: Shared, number: int) -> Recovered | None:
        """One partition at a time, which bounds the memory that it takes."""
        async with self._recovering:
            if side_tables := await self.side_tables():
                await side_tables.catch_up()
            return await Recovery(shared, number).run()

    async def admin(self) -> Admin:
        if not self._admin:
            admin = Admin(self.settings.kafka_client(), self.settings.prefix)
            self._admin = await self._opened.enter_async_context(admin)
        return self._admin

    async def check(self, rebuilding: bool = False) -> tuple[int, list[str]]:
        """The partition count that everything agrees on, and the topics that are missing."""
        stored = await self.store.identity() if self.settings.redis else None
        found = await (await self.admin()).partition_counts(all_topics())
        missing = [topic for topic in all_topics() if topic not in found]
        if stored and stored.format > FORMAT_VERSION:
            raise QuarkMindError(
                f"Redis holds format {stored.format}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade QuarkMind."
            )
        ours = Counter(found[topic] for topic in co_partitioned() if topic in found)
        usual, asked = ours.most_common(1)[0][0] if ours else None, self.settings.partitions
        made = stored.partitions if stored else usual or asked or DEFAULT_PARTITIONS
        counts = await self.counts() or [made]
        refuse_other_counts(found, counts)
        if asked and asked not in counts:
            raise other_count("--partitions", asked, counts)
        if self.settings.redis and not stored and not rebuilding:
            await self._refuse_lost_store()
        return counts[-1], missing

    async def prepare_topics(self, rebuilding: bool = False) -> int:
        """Create what is missing, and return the partition count."""
        if not self._partitions:
            count, missing = await self.check(rebuilding)
            await refuse_compaction(await self.admin(), self.settings.prefix)
            if missing:
                await self._create(missing, count)
                count, _ = await self.check(rebuilding)  # another process may have got there first
            self._partitions = count
        return self._partitions

    async def prepare(self) -> Identity:
        if not self._identity:
            identity = await self.store.found(await self.prepare_topics())
            if identity.format < FORMAT_VERSION:
                await self._wait_for_older_workers()
                await self._upgrade(identity)
            if side_tables := await self.side_tables():
                await side_tables.adopt()
                await side_tables.catch_up()
            self._identity = identity._replace(format=FORMAT_VERSION)
            await self.follow_growth()
        return self._identity

    async def _create(self, missing: list[str], partitions: int) -> None:
        admin, settings = await self.admin(), self.settings
        retention = int(settings.retention_days * DAY)
        if DEAD_LETTERS.name not in missing:
            await self._shorten_dead_letters(retention)
        theirs = await admin.partition_counts(FOREIGN.values())
        topics = {
            topic: (1, compacted(retention))
            if topic == SIDE_TOPIC
            else (theirs.get(FOREIGN.get(topic, ""), partitions), expiring(retention))
            for topic in missing
        }
        await admin.create(topics, Replication(settings.replicas, settings.min_in_sync))

    async def _shorten_dead_letters(self, otherwise: int) -> None:
        admin = await self.admin()
        configs = await admin.configs([DEAD_LETTERS.name, REQUESTS.name])
        if configs[DEAD_LETTERS.name].get("retention.ms") == str(_OLD_DEAD_LETTER_RETENTION):
            retention = int(configs.get(REQUESTS.name, {}).get("retention.ms", otherwise))
            if 0 < retention < _OLD_DEAD_LETTER_RETENTION:
                await admin.alter(DEAD_LETTERS.name, expiring(retention))

    async def _wait_for_older_workers(self) -> None:
        """One that was killed stays in its group until its session times out."""
        groups = [self.settings.group(processor.name) for processor in PROCESSORS]
        for _ in range(int(self.settings.session_timeout) + 5):
            running = await (await self.admin()).members(groups)
            identity = await self.store.identity()
            if not running or (identity and identity.format == FORMAT_VERSION):
                return
            await asyncio.sleep(1)
        raise QuarkMindError(
            f"Redis must be upgraded to format {FORMAT_VERSION}, but workers of an earlier release "
            "are running. Stop them all first."
        )

    async def _upgrade(self, identity: Identity) -> None:
        """Each key changes at once and only once, so several processes may do or resume this."""
        for key in await self.store.keys(upgrade.TABLES):
            (rows,) = await self.store.load(upgrade.TABLES, [key])
            # Asked second, so that `rows` are surely of that format.
            if (version := await self.store.format_of(key)) < FORMAT_VERSION:
                changes = upgrade.changes(version, key, rows)
                await self.store.upgrade_key(key, partition_of(key, identity.partitions), changes)
        await self.store.finish_upgrade()

    async def _refuse_lost_store(self) -> None:
        admin = await self.admin()
        for group in (self.settings.group(processor.name) for processor in PROCESSORS):
            if await admin.offsets(group) and not await self.store.identity():
                raise QuarkMindError(
                    f"Kafka shows that {group} has done work, but this Redis holds none of it. "
                    "Starting would repeat every output. Correct --redis, restore Redis, or "
                    "rebuild it from Kafka with `quarkmind state recover`."
                )
