"""The backend over Kafka and Redis."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Collection,
    Coroutine,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import aclosing
from itertools import groupby, islice
from typing import Any

from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.record import FORMAT_VERSION
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import WHOLE, Entry, Envelope, Lag, Outgoing, Span, Topic
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.importing import ROLES, importers_of
from quarkmind.runtime.kafka.rewriting import rewrite_file
from quarkmind.runtime.kafka.side_tables import SIDE_TOPIC, rows_in_topic
from quarkmind.runtime.migration.upgrade import upgraded
from quarkmind.runtime.topology import TOPICS, is_owned, is_side_table, owned_tables
from quarkmind.services.backend.protocol import RUNNING, Backend, CheckIn, States, keep_checking_in
from quarkmind.sinks.kafka.publisher import LARGEST_RECORD, partition_of
from quarkmind.stores.redis.channels import RedisChannels
from quarkmind.stores.redis.liveness import RedisCheckIns
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Processor
from quarkmind.streams.sources.kafka.reader import end_offsets, read_topics

_PUBLISH_BATCH = 2000
_KEYS_AT_ONCE = 20


class DeployedBackend(Backend):
    """Connects to each service on first use, so `tap` needs no Redis and `table` no Kafka."""

    def __init__(self, settings: DeploymentSettings) -> None:
        self._settings = settings
        self._deployment = Deployment(settings)
        self._format = 0
        self.has_tables = bool(settings.redis)

    async def aclose(self) -> None:
        await self._deployment.aclose()

    async def tables(self) -> list[str]:
        return await self._deployment.store.tables()

    async def stored(self, table: str, key: str | None = None) -> AsyncGenerator[StoredRow, None]:
        if not self.has_tables and is_side_table(table):
            exists = await (await self._deployment.admin()).partition_counts([SIDE_TOPIC])
            for row in await rows_in_topic(self._deployment.reader, table) if exists else ():
                if key in (None, row.key):
                    yield row
            return
        await self._refresh(table)
        store = self._deployment.store
        keys = await store.keys([table]) if key is None else [key]
        for n in range(0, len(keys), _KEYS_AT_ONCE):
            for rows in await store.load([table], keys[n : n + _KEYS_AT_ONCE]):
                for row in sorted(rows):
                    yield row

    async def keys(self, processor: Processor) -> list[str]:
        return await self._deployment.store.keys(processor.row_types)

    async def read(
        self,
        topics: Collection[str],
        span: Span = WHOLE,
        *,
        key: str | None = None,
        partition: int | None = None,
    ) -> AsyncGenerator[Entry, None]:
        admin = await self._deployment.admin()
        while len(counts := await admin.partition_counts(topics)) < len(topics) and not span.stop:
            await asyncio.sleep(0.5)  # no worker has created them yet
        if partition is not None and counts and partition >= (count := max(counts.values())):
            raise InputError(f"partition {partition}", f"there are only {count}, from 0")
        wanted = [(t, n) for t in counts for n in range(counts[t]) if partition in (None, n)]
        client, prefix = self._settings.kafka_client(), self._settings.prefix
        async with aclosing(
            read_topics(client, prefix, wanted, span, key, partition is None)
        ) as entries:
            async for entry in entries:
                yield entry

    async def publish(self, envelopes: Iterable[Envelope]) -> None:
        await self._deployment.prepare_topics()
        publisher = self._deployment.publisher
        remaining = iter(envelopes)
        while batch := list(islice(remaining, _PUBLISH_BATCH)):
            for e in batch:
                if len(e.payload) > LARGEST_RECORD:
                    cause = f"a record is over the limit of {LARGEST_RECORD:,} bytes"
                    raise InputError(e.topic.name, cause)
            counts = {t: await publisher.partitions(t.name) for t in {e.topic for e in batch}}
            placed = ((e, partition_of(e.key, counts[e.topic])) for e in batch)
            await publisher.send(
                (Outgoing(e.topic.name, n, e.key.encode(), e.payload), []) for e, n in placed
            )

    def way_to(self, processor: str, topic: Topic) -> Topic:
        return next((i.copy for i in importers_of(processor) if i.copy.origin == topic.name), topic)

    async def lag(self) -> list[Lag]:
        settings, admin = self._settings, await self._deployment.admin()
        counts = await admin.partition_counts({t.name for role in ROLES for t in role.reads})
        reads = [(role.name, topic.name) for role in ROLES for topic in role.reads]
        places = [(role, t, n) for role, t in reads for n in range(counts.get(t, 0))]
        # Redis first: if nothing lies past its offsets a moment later, all was truly done.
        progress = await self._deployment.store.progress(places)
        ends = await end_offsets(settings.kafka_client(), settings.prefix, [p[1:] for p in places])
        members = await admin.members([settings.group(role.name) for role in ROLES])
        return [
            Lag(group, topic, n, at, end, max(end - at, 0), members.get((group, topic, n)), outbox)
            for (role, topic, n), (at, outbox), end in zip(places, progress, ends, strict=True)
            for group in [settings.group(role)]
        ]

    async def totals(self) -> dict[str, int]:
        counts = await (await self._deployment.admin()).partition_counts(TOPICS)
        places = [(topic, n) for topic, count in counts.items() for n in range(count)]
        ends = await end_offsets(self._settings.kafka_client(), self._settings.prefix, places)
        totals = dict.fromkeys(TOPICS, 0)
        for (topic, _), end in zip(places, ends, strict=True):
            totals[topic] += end
        return totals

    async def running(self, lag: Collection[Lag]) -> set[str]:
        alive = {name for name, one in (await self.check_ins()).items() if one.fresh}
        held = {row.group for row in lag} - {row.group for row in lag if not row.consumer_id}
        names = (processor.name for processor in PROCESSORS)
        return {n for n in names if f"role/{n}" in alive and self._settings.group(n) in held}

    async def check_in(self, states: States) -> None:
        await RedisCheckIns(self._deployment.store).write(states)

    async def check_ins(self) -> dict[str, CheckIn]:
        found = await RedisCheckIns(self._deployment.store).read()
        return {name: CheckIn(*one) for name, one in found.items()}

    def channels(self) -> RedisChannels:
        return RedisChannels(self._deployment.store)

    def probes(self) -> Mapping[str, Callable[[], Awaitable[object]]]:
        async def kafka() -> int:
            return await (await self._deployment.admin()).brokers()

        return {"Kafka": kafka, "Redis": self._deployment.store.identity}

    async def stored_row(self, table: str, key: str, name: str) -> bytes | None:
        await self._refresh(table)
        return await self._deployment.store.row(table, key, name)

    async def write(self, row: StoredRow) -> None:
        await self._write([row])

    async def dump(self) -> AsyncGenerator[StoredRow, None]:
        store = self._deployment.store
        tables = await store.tables()
        for key in await store.keys(tables):
            version = await store.format_of(key)
            (rows,) = await store.load(tables, [key])
            if version != await store.format_of(key):
                raise QuarkMindError(
                    "Redis is being upgraded. Try again when a worker has started."
                )
            for row in upgraded(version, key, rows):
                yield row

    async def restore(self, rows: Iterable[StoredRow]) -> None:
        count = (await self._deployment.prepare()).partitions
        for key, group in groupby(rows, lambda row: row.key):
            its, partition = list(group), partition_of(key, count)
            await self._deployment.store.replace(key, partition, owned_tables(), its)
            await self._write([row for row in its if is_side_table(row.table)])

    async def purge(self) -> None:
        await rewrite_file(self._deployment.store)

    async def _write(self, rows: Sequence[StoredRow]) -> None:
        await self._deployment.prepare()
        side_tables = await self._deployment.side_tables()
        assert side_tables
        await side_tables.write(rows)

    async def _refresh(self, table: str) -> None:
        """So that nobody acts on a table that is still to be upgraded, or has gone back in time."""
        if self._format < FORMAT_VERSION and is_owned(table):
            identity = await self._deployment.store.identity()
            self._format = identity.format if identity else FORMAT_VERSION
            if self._format < FORMAT_VERSION:
                raise QuarkMindError(f"Redis holds format {self._format}: start a worker first.")
        is_side = is_side_table(table) and self._settings.kafka
        if is_side and (side_tables := await self._deployment.side_tables()):
            await side_tables.catch_up()


def checking_in(
    settings: DeploymentSettings, roles: Collection[str]
) -> Callable[[object], Coroutine[Any, Any, None]]:
    """A worker's check-ins, which show its death sooner than Kafka's session timeout does."""
    states = {f"role/{role}": RUNNING for role in roles}

    async def run(_: object) -> None:
        async with aclosing(DeployedBackend(settings)) as backend:
            await keep_checking_in(backend.check_in, lambda: states)

    return run
