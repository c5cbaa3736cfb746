"""The right to commit one processor's partition, until someone else claims it."""

import struct
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Outgoing
from quarkmind.stores.redis.tables import Identity, Progress, RedisStore, ScriptCall

_HEADING = struct.Struct("!?HBHI")  # moved, partition, and the lengths of topic, key and payload


class Fenced(Exception):
    """Someone else has claimed the partition since, or the deployment has grown."""


class Batch(NamedTuple):
    """The outputs of one commit, numbered from `sequence`."""

    sequence: int
    records: Sequence[Outgoing]


class Lease:
    def __init__(
        self, store: RedisStore, identity: Identity, processor: str, partition: int
    ) -> None:
        self.source = f"{identity.id}/{processor}/{partition}".encode()
        self.progress = Progress()
        self._store = store
        self._identity = identity
        self._partition = partition
        self._keys = [
            store.progress_key(processor, partition),
            store.outbox_key(processor, partition),
        ]
        self._epoch = 0
        self._stored = b""

    async def claim(self) -> list[Batch]:
        """Fence every earlier holder. Returns what they committed and may not have published."""
        claimed = await self._store.run("claim", self._partition, self._keys, self._identity.id)
        if claimed is None:
            raise QuarkMindError(
                "Redis no longer holds this deployment: it was emptied, or restarted without its "
                "append-only file. Restore it from a backup, or rebuild it from Kafka with "
                "`quarkmind state recover`."
            )
        self._epoch, self._stored, outbox = claimed
        self.progress = Progress.parse(self._stored)
        entries = zip(outbox[::2], outbox[1::2], strict=True)
        return sorted(Batch(int(first), list(_unpack(packed))) for first, packed in entries)

    async def commit(
        self,
        rows: Iterable[StoredRow],
        progress: Progress,
        batch: Batch,
        through: Callable[[ScriptCall], Awaitable[object]] | None = None,
    ) -> None:
        """After any error, whether it took effect is unknown until the next claim."""
        after = progress.to_json()
        checks = (self._identity.id, self._identity.partitions, self._epoch, self._stored)
        writes = (after, batch.sequence, _pack(batch.records), self._store.pack(rows))
        call = ScriptCall("commit", self._partition, self._keys, (*checks, *writes))
        if not await (through(call) if through else self._store.run(*call[:3], *call.args)):
            raise Fenced
        self.progress, self._stored = progress, after

    async def trim(self, sequences: Iterable[int]) -> None:
        """Safe even when fenced: Kafka has these batches, whoever sent them."""
        await self._store.redis.hdel(self._keys[1], *sequences)

    async def verify(self) -> None:
        epoch, position = await self._store.redis.hmget(self._keys[0], "epoch", "position")
        if (int(epoch or 0), position or b"") != (self._epoch, self._stored):
            raise Fenced


def _pack(records: Iterable[Outgoing]) -> bytes:
    parts: list[bytes] = []
    for topic, partition, key, payload, moved in records:
        name = topic.encode()
        heading = _HEADING.pack(moved, partition, len(name), len(key), len(payload))
        parts += heading, name, key, payload
    return b"".join(parts)


def _unpack(packed: bytes) -> Iterator[Outgoing]:
    at = 0
    while at < len(packed):
        moved, partition, *lengths = _HEADING.unpack_from(packed, at)
        at += _HEADING.size
        topic, key, payload = [packed[at : (at := at + length)] for length in lengths]
        yield Outgoing(topic.decode(), partition, key, payload, moved)
