"""Tables in Redis: a hash for each table and key, with a JSON row in each field.

In the tables that ask for it, a long row is a zero byte, and then an LZ4 block with its size.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import msgpack
from cramjam import lz4
from redis.exceptions import NoScriptError, RedisError

from quarkmind.model.record import FORMAT_VERSION, Record
from quarkmind.model.table import DELETED, StoredRow, owner_of
from quarkmind.stores.redis.server import connect

_SCRIPTS = ("charge", "claim", "commit", "follow", "grow", "load", "progress", "upgrade", "write")
_COMPRESSED_FROM = 1000  # bytes
_UPGRADED = {3: "upgraded:3", 2: "upgraded"}  # the keys that have reached a format so far


class Identity(NamedTuple):
    """Set when a deployment first starts. Its partitions can grow."""

    id: str
    partitions: int
    format: int


class ScriptCall(NamedTuple):
    script: str
    partition: int
    keys: Sequence[str]
    args: Sequence[Any]


class Parked(Record):
    """Where a partition began to read past the records of keys that were still on their way."""

    offsets: dict[str, int]
    marks: dict[str, dict[bytes, int]]


class Progress(Record):
    """How far a processor has come in one partition."""

    offsets: dict[str, int] = {}
    """The next to read, by topic."""
    marks: dict[str, dict[bytes, int]] = {}
    """The highest sequence read, by topic and source."""
    sequence: int = 0
    """That of its own next output."""
    commits: int = 0
    """The number of its last step in the journal."""
    at: int = 0
    """When that step was made."""
    partitions: int = 0
    """The count by which it holds its keys. 0 stands for the deployment's first."""
    parked: Parked | None = None

    @classmethod
    def parse(cls, stored: bytes | None) -> "Progress":
        return cls.model_validate_json(stored or b"{}")


class RedisStore:
    def __init__(
        self, url: str, prefix: str, is_compressed: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._is_compressed = is_compressed
        self.space = f"{prefix}quarkmind:"
        self.redis: Any = connect(url)
        self._scripts = {n: self.redis.register_script(_lua("rows") + _lua(n)) for n in _SCRIPTS}

    async def aclose(self) -> None:
        await self.redis.aclose()

    async def run(self, script: str, partition: int, keys: Sequence[str], *args: Any) -> Any:
        return await self._scripts[script](keys, [self.space, partition, *args])

    async def run_together(self, calls: Sequence[ScriptCall]) -> list[object]:
        """The result of each call, or its error. They share one sync of the append-only file."""
        together = self.redis.pipeline(transaction=len(calls) > 1)
        for script, partition, keys, args in calls:
            sha = self._scripts[script].sha
            together.evalsha(sha, len(keys), *keys, self.space, partition, *args)
        try:
            results: list[object] = await together.execute(raise_on_error=False)
        except RedisError as error:
            return [error] * len(calls)
        for place, (script, partition, keys, args) in enumerate(calls):
            if isinstance(results[place], NoScriptError):  # it has not run; `run` loads it
                try:
                    results[place] = await self.run(script, partition, keys, *args)
                except RedisError as error:
                    results[place] = error
        return results

    def progress_key(self, processor: str, partition: int) -> str:
        return f"{self.space}progress:{processor}:{partition}"

    def outbox_key(self, processor: str, partition: int) -> str:
        return f"{self.space}outbox:{processor}:{partition}"

    async def identity(self) -> Identity | None:
        name, partitions, version = await self.redis.hmget(
            f"{self.space}identity", Identity._fields
        )
        return Identity(name.decode(), int(partitions), int(version)) if name else None

    async def found(self, partitions: int) -> Identity:
        """Give the store an identity, unless it has one."""
        offered = Identity(secrets.token_hex(4), partitions, FORMAT_VERSION)
        together = self.redis.pipeline()
        for field, value in offered._asdict().items():
            together.hsetnx(f"{self.space}identity", field, value)
        await together.execute()
        return await self.identity() or offered

    async def grow(self, partitions: int) -> None:
        """From now on, a holder that goes by a smaller count can commit nothing."""
        await self.run("grow", 0, [], partitions)

    async def reindex(self, tables: Iterable[str], count: int, home: Callable[[str], int]) -> None:
        """List each key under its partition. Rows are stored by key alone, so they stay as is."""
        for table in tables:
            indexes = [f"{self.space}keys:{table}:{n}" for n in range(count)]
            together = self.redis.pipeline(transaction=False)
            for index in indexes:
                together.smembers(index)
            for index, keys in zip(indexes, await together.execute(), strict=True):
                for key in keys:
                    if (right := indexes[home(key.decode())]) != index:
                        together.smove(index, right, key)
            await together.execute()

    async def tables(self) -> list[str]:
        return sorted(name.decode() for name in await self.redis.smembers(f"{self.space}tables"))

    async def is_owned(self, table: str) -> bool:
        """Whether a processor of the name that it starts with has ever claimed a partition."""
        identity, owner = await self.identity(), owner_of(table)
        count = identity.partitions if identity else 1
        return bool(await self.redis.exists(*(self.progress_key(owner, n) for n in range(count))))

    async def keys(self, tables: Iterable[str], partition: int | None = None) -> list[str]:
        """The keys with rows in any of these tables, in one partition or in all."""
        numbers: Iterable[int] = [partition or 0]
        if partition is None and (identity := await self.identity()):
            numbers = range(identity.partitions)
        found: set[bytes] = set()
        for table in tables:
            found |= await self.redis.sunion([f"{self.space}keys:{table}:{n}" for n in numbers])
        return sorted(key.decode() for key in found)

    async def load(self, tables: Collection[str], keys: Sequence[str]) -> list[list[StoredRow]]:
        """The rows of each key, all read at one moment."""
        hashes = iter(await self.run("load", 0, [], len(tables), *tables, *keys))
        return [
            [
                StoredRow(table, key, name.decode(), _expanded(payload))
                for table, fields in zip(tables, hashes, strict=False)
                for name, payload in zip(fields[::2], fields[1::2], strict=True)
            ]
            for key in keys
        ]

    async def hashes(
        self, places: Iterable[tuple[str, str]], only: Mapping[str, Sequence[str]] | None = None
    ) -> list[dict[str, Any]]:
        """The rows of each table and key, by name: all of them, or those in `only[key]`.

        For large tables it is cheaper than `load`.
        """
        together, asked = self.redis.pipeline(transaction=False), []
        for table, key in places:
            asked.append(names := only.get(key, ()) if only else ())
            if names:
                together.hmget(f"{self.space}{table}:{key}", names)
            else:
                together.hgetall(f"{self.space}{table}:{key}")
        return [
            {name: _expanded(row) for name, row in zip(names, rows, strict=True) if row}
            if names
            else dict(zip(map(bytes.decode, rows), map(_expanded, rows.values()), strict=True))
            for names, rows in zip(asked, await together.execute(), strict=True)
        ]

    async def row(self, table: str, key: str, name: str) -> bytes | None:
        payload: bytes | None = await self.redis.hget(f"{self.space}{table}:{key}", name)
        return payload and _expanded(payload)

    async def write(self, partition: int, rows: Iterable[StoredRow]) -> None:
        """For tables that no processor owns."""
        await self.run("write", partition, [], "", self.pack(rows))

    async def followed(self) -> int | None:
        """The next offset to apply of the side tables' topic."""
        offset = await self.redis.get(f"{self.space}followed")
        return None if offset is None else int(offset)

    async def follow(self, start: int, stop: int, rows: Mapping[int, list[StoredRow]]) -> bool:
        """Apply that topic's rows, by partition, if `start` is the next offset."""
        groups = [part for number, its in rows.items() for part in (number, self.pack(its))]
        return bool(await self.run("follow", 0, [f"{self.space}followed"], start, stop, *groups))

    async def replace(
        self, key: str, partition: int, tables: Collection[str], rows: Iterable[StoredRow]
    ) -> None:
        """Swap a key's rows in processors' tables for these, and make its workers reload."""
        owners = {owner_of(table) for table in tables}
        epochs = [self.progress_key(owner, partition) for owner in owners]
        await self.run("write", partition, epochs, key, self.pack(rows), *tables)

    async def format_of(self, key: str) -> int:
        """That of a key's rows. During an upgrade, or after one was cut short, keys differ."""
        for version, done in _UPGRADED.items():
            if await self.redis.sismember(self.space + done, key):
                return version
        identity = await self.identity()
        return identity.format if identity else FORMAT_VERSION

    async def upgrade_key(self, key: str, partition: int, changes: Iterable[StoredRow]) -> None:
        done = [self.space + _UPGRADED[FORMAT_VERSION]]
        await self.run("upgrade", partition, done, key, FORMAT_VERSION, self.pack(changes))

    async def finish_upgrade(self) -> None:
        together = self.redis.pipeline()
        together.hset(f"{self.space}identity", "format", FORMAT_VERSION)
        await together.unlink(*(self.space + done for done in _UPGRADED.values())).execute()

    async def progress(self, places: Sequence[tuple[str, str, int]]) -> list[tuple[int, int]]:
        """For each processor, topic and partition: the offset to apply, and the outbox's size."""
        keys = [key(p, n) for p, _, n in places for key in (self.progress_key, self.outbox_key)]
        found = await self.run("progress", 0, keys)
        return [
            ((progress.parked or progress).offsets.get(topic, 0), outbox)
            for (_, topic, _), stored, outbox in zip(places, found[::2], found[1::2], strict=True)
            for progress in [Progress.parse(stored)]
        ]

    async def positions(self, processor: str, count: int) -> list[Progress]:
        """Of each of a processor's partitions."""
        together = self.redis.pipeline(transaction=False)
        for number in range(count):
            together.hget(self.progress_key(processor, number), "position")
        return [Progress.parse(stored) for stored in await together.execute()]

    async def unpublished(self, outboxes: Sequence[str]) -> set[tuple[str, bytes]]:
        """The batches in these outboxes."""
        together = self.redis.pipeline(transaction=False)
        for outbox in outboxes:
            together.hkeys(outbox)
        found = zip(outboxes, await together.execute(), strict=True)
        return {(outbox, batch) for outbox, batches in found for batch in batches}

    async def position(self, processor: str, partition: int) -> Progress:
        stored = await self.redis.hget(self.progress_key(processor, partition), "position")
        return Progress.parse(stored)

    def pack(self, rows: Iterable[StoredRow]) -> bytes:
        """Rows as rows.lua reads them. As separate arguments they would cost far more to send."""
        commands: dict[tuple[str, str, str], list[object]] = defaultdict(list)
        for table, key, name, payload in rows:
            if payload == DELETED:
                commands[table, key, "HDEL"].append(name)
            elif len(payload) < _COMPRESSED_FROM or not self._is_compressed(table):
                commands[table, key, "HSET"] += name, payload
            else:
                commands[table, key, "HSET"] += name, b"\0" + lz4.compress_block(payload)
        # Lua has only strings.
        packed: bytes = msgpack.packb(list(commands.items()), use_bin_type=False)
        return packed


def _expanded(stored: bytes) -> bytes:
    return stored if stored[0] else bytes(lz4.decompress_block(stored[1:]))


def _lua(name: str) -> str:
    return files(__package__).joinpath(f"{name}.lua").read_text(encoding="utf-8")
