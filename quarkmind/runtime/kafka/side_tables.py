"""The tables that no processor owns, such as opt-outs and the gateway's record of its posts.

Their rows are written to a compacted topic, which Redis follows. So they outlive both a loss in
Redis and the other topics' retention.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from aiokafka import ConsumerRecord

from quarkmind.model.table import DELETED, StoredRow
from quarkmind.model.topic import Outgoing
from quarkmind.runtime.kafka.journal import PREFIX
from quarkmind.runtime.topology import is_side_table
from quarkmind.sinks.kafka.publisher import Publisher, partition_of
from quarkmind.stores.redis.tables import RedisStore
from quarkmind.streams.sources.kafka.ranges import RangeReader

SIDE_TOPIC = PREFIX + "rows"
_PLACE = SIDE_TOPIC, 0
_AT_ONCE = 2000  # rows


class SideTables:
    def __init__(
        self, store: RedisStore, publisher: Publisher, reader: RangeReader, partitions: int
    ) -> None:
        self._store = store
        self._publisher = publisher
        self._reader = reader
        self._partitions = partitions
        self._writing = asyncio.Lock()

    async def write(self, rows: Sequence[StoredRow]) -> None:
        if not rows:
            return
        offset = await self._publish(rows)
        async with self._writing:
            applied = await self._apply(offset, offset + len(rows), rows)
        if not applied:  # another has written meanwhile, or Redis has lost some
            await self.catch_up()

    async def catch_up(self) -> int:
        """Apply what Redis lacks, and return the number of rows."""
        count, end = 0, await self._reader.end(_PLACE)
        async with self._writing:
            while (start := await self._store.followed() or 0) != end:
                held = (await self._reader.extents([_PLACE]))[_PLACE]
                if end < start <= held.stop:
                    break
                first = start if start in held else held.start  # the topic may be a new one
                offsets = range(first, min(first + _AT_ONCE, held.stop))
                records = (await self._reader.read({_PLACE: offsets}))[_PLACE]
                rows = [*map(_row, records)]
                count += len(rows) * await self._apply(start, offsets.stop, rows)
        return count

    async def adopt(self) -> None:
        """Put into the topic the rows of a release that kept them only in Redis."""
        if await self._store.followed() is not None:
            return
        held = (await self._reader.extents([_PLACE]))[_PLACE]
        known = {record.key async for record in self._reader.scan(_PLACE, held)}
        unknown = [table for table in await self._store.tables() if is_side_table(table)]
        # A plug-in's are unknown too, if this process has not loaded it.
        tables = [table for table in unknown if not await self._store.is_owned(table)]
        for key in await self._store.keys(tables):
            (rows,) = await self._store.load(tables, [key])
            if new := [row for row in rows if _name(row) not in known]:
                await self._publish(new)

    async def _publish(self, rows: Iterable[StoredRow]) -> int:
        records = (Outgoing(*_PLACE, _name(row), row.payload) for row in rows)
        return (await self._publisher.send((record, []) for record in records))[_PLACE]

    async def _apply(self, start: int, stop: int, rows: Iterable[StoredRow]) -> bool:
        by_partition = defaultdict(list)
        for row in {row[:3]: row for row in rows}.values():
            by_partition[partition_of(row.key, self._partitions)].append(row)
        return await self._store.follow(start, stop, by_partition)


async def rows_in_topic(reader: RangeReader, table: str) -> list[StoredRow]:
    """One of these tables, for a command that has no Redis."""
    start, held = json.dumps([table]).encode()[:-1], (await reader.extents([_PLACE]))[_PLACE]
    rows = {r.key: _row(r) async for r in reader.scan(_PLACE, held) if r.key.startswith(start)}
    return sorted(row for row in rows.values() if row.payload)


def _row(record: ConsumerRecord) -> StoredRow:
    return StoredRow._make([*json.loads(record.key), record.value or DELETED])


def _name(row: StoredRow) -> bytes:
    return json.dumps(row[:3]).encode()
