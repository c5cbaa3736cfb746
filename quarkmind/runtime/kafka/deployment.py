"""A deployment's connections, and the checks that its Kafka and its Redis belong together."""

import asyncio
import logging
from collections import Counter
from contextlib import AsyncExitStack
from functools import cached_property

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.record import DAY, FORMAT_VERSION
from quarkmind.model.topic import DEAD_LETTERS
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.migration import upgrade
from quarkmind.runtime.processors import PROCESSORS
from quarkmind.runtime.topology import TOPICS
from quarkmind.sinks.kafka.admin import Admin
from quarkmind.sinks.kafka.publisher import Publisher, partition_of
from quarkmind.stores.redis.tables import Identity, RedisStore

DEFAULT_PARTITIONS = 4
_DEAD_LETTER_DAYS = 30  # someone has to notice them first
_TO_RESIZE = (
    "Keys would reach the wrong workers. To resize, run `quarkmind state export`, and import "
    "under a new QUARKMIND_PREFIX."
)

# Left to itself, aiokafka prints each failed connection beside our one message.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


class Deployment:
    def __init__(self, settings: DeploymentSettings) -> None:
        self.settings = settings
        self._opened = AsyncExitStack()
        self._admin: Admin | None = None
        self._partitions: int | None = None
        self._identity: Identity | None = None

    async def aclose(self) -> None:
        await self._opened.aclose()

    @cached_property
    def store(self) -> RedisStore:
        store = RedisStore(self.settings.redis_url, self.settings.prefix)
        self._opened.push_async_callback(store.aclose)
        return store

    @cached_property
    def publisher(self) -> Publisher:
        publisher = Publisher(self.settings.kafka_client(), self.settings.prefix)
        self._opened.push_async_callback(publisher.aclose)
        return publisher

    async def admin(self) -> Admin:
        if not self._admin:
            admin = Admin(self.settings.kafka_client(), self.settings.prefix)
            self._admin = await self._opened.enter_async_context(admin)
        return self._admin

    async def check(self) -> tuple[int, list[str]]:
        """The partition count that everything agrees on, and the topics that are missing."""
        stored = await self.store.identity() if self.settings.redis else None
        counts = await (await self.admin()).partition_counts(TOPICS)
        if stored and stored.format > FORMAT_VERSION:
            raise QuarkMindError(
                f"Redis holds format {stored.format}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade QuarkMind."
            )
        usual = Counter(counts.values()).most_common(1)[0][0] if counts else None
        asked = self.settings.partitions
        count = stored.partitions if stored else usual or asked or DEFAULT_PARTITIONS
        for subject, found in [*counts.items(), ("--partitions", asked or count)]:
            if found != count:
                raise QuarkMindError(
                    f"{subject} has {found} partitions, but the deployment was made with {count}. "
                    + _TO_RESIZE
                )
        if self.settings.redis and not stored:
            await self._refuse_lost_store()
        return count, [topic for topic in TOPICS if topic not in counts]

    async def prepare_topics(self) -> int:
        """Create what is missing, and return the partition count."""
        if not self._partitions:
            count, missing = await self.check()
            if missing:
                days = dict.fromkeys(missing, self.settings.retention_days)
                if DEAD_LETTERS.name in days:
                    days[DEAD_LETTERS.name] = max(_DEAD_LETTER_DAYS, days[DEAD_LETTERS.name])
                retentions = {topic: int(length * DAY) for topic, length in days.items()}
                await (await self.admin()).create(retentions, count, self.settings.replicas)
                count, _ = await self.check()  # another process may have got there first
            self._partitions = count
        return self._partitions

    async def prepare(self) -> Identity:
        if not self._identity:
            identity = await self.store.found(await self.prepare_topics())
            if identity.format < FORMAT_VERSION:
                await self._wait_for_older_workers()
                await self._upgrade(identity.partitions)
            self._identity = identity._replace(format=FORMAT_VERSION)
        return self._identity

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

    async def _upgrade(self, partitions: int) -> None:
        """Each key changes at once and only once, so several processes may do or resume this."""
        for key in await self.store.keys(upgrade.TABLES):
            (rows,) = await self.store.load(upgrade.TABLES, [key])
            if not await self.store.is_current(key):  # asked second, so `rows` are surely old
                changes = upgrade.changes(key, rows)
                await self.store.upgrade_key(key, partition_of(key, partitions), changes)
        await self.store.finish_upgrade()

    async def _refuse_lost_store(self) -> None:
        admin = await self.admin()
        for group in (self.settings.group(processor.name) for processor in PROCESSORS):
            if await admin.has_read(group) and not await self.store.identity():
                raise QuarkMindError(
                    f"Kafka shows that {group} has done work, but this Redis holds none of it. "
                    "Starting would repeat every output. Restore Redis or correct --redis, or "
                    "begin anew under another QUARKMIND_PREFIX."
                )
