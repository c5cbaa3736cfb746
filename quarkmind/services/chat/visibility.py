"""Which of a server's stored words one person may be shown."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from quarkmind.model.chat.tables import Channel
from quarkmind.model.mind.memory import PUBLIC, TAUGHT, Memory
from quarkmind.services.backend.protocol import Backend


async def with_archived_threads(backend: Backend, key: str, readable: Collection[str]) -> set[str]:
    """A platform lists only active threads. An open one is as readable as its channel."""
    rows = backend.rows("chat.channels", key)
    places = [Channel.from_json(row.payload or b"").place async for row in rows]
    return {*readable, *(p.id for p in places if p.parent in readable and not p.confidential)}


@dataclass(frozen=True)
class Visibility:
    channels: Collection[str]
    hidden_messages: Collection[str]

    @classmethod
    def of(cls, channels: Collection[str], memories: Iterable[Memory]) -> Self:
        said = (m for m in memories if m.kind == "episode" and m.channel != TAUGHT)
        return cls(channels, {m.sources[0].message for m in said if m.channel not in channels})

    def shows(self, memory: Memory) -> bool:
        """An observation or an insight may draw on several channels, and needs them all."""
        if memory.channel == TAUGHT:
            return memory.scope == PUBLIC or memory.scope in self.channels
        hidden = any(source.message in self.hidden_messages for source in memory.sources)
        return memory.channel in self.channels and not hidden
