"""Reads what was edited out, deleted or erased, for every command that shows a topic's records."""

from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing

from quarkmind.model.chat.topics import ERASURES, EVENTS
from quarkmind.model.llm import POOL_CONTROL
from quarkmind.model.record import FOREVER, SECOND
from quarkmind.model.retraction import IN_FLIGHT, Retracted
from quarkmind.model.topic import WHOLE, Entry, Position, Span
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.backend.entries import decode
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.forgetting import FORGOTTEN, OPT_OUTS
from quarkmind.wall_clock import wall_clock

_TOLD_ON = (EVENTS.name, POOL_CONTROL.name, ERASURES.name)
_FRESH_FOR, _OVERLAP = SECOND, 5 * SECOND
_OF_GAMES = "sc2."


class Retractions:
    """It reads back only as far as the records that it is asked about, and keeps up to date."""

    def __init__(self, backend: Backend, key: str | None = None) -> None:
        """With a key, it serves only the records of that server."""
        self._backend, self._key = backend, key
        self._known = Retracted(TOPICS)
        self._from, self._read_at, self._fresh_until = FOREVER, 0, 0

    async def read(
        self,
        topics: Collection[str],
        span: Span = WHOLE,
        *,
        key: str | None = None,
        partition: int | None = None,
    ) -> AsyncGenerator[Entry, None]:
        """As `Backend.read`, without such words."""
        entries = self._backend.read(topics, span, key=key, partition=partition)
        async with aclosing(entries):
            async for entry in entries:
                yield await self.apply(entry)

    async def apply(self, entry: Entry) -> Entry:
        if entry.topic.startswith(_OF_GAMES):
            return entry
        made = min(entry.written, entry.event_time(decode(entry.payload))) if self._from else 0
        return (await self.since(made)).apply(entry)

    async def since(self, at: int, fresh: bool = False) -> Retracted:
        """All that bears on a record of this time: as of a second ago or, with `fresh`, of now."""
        now, wanted = wall_clock(), max(at - IN_FLIGHT, 0)
        if fresh or self._from == FOREVER:  # a home's log keeps no erasure of a person
            await add_forgotten_people(self._backend, self._known)
        if wanted < self._from:  # twice as far as it must, so that it seldom has to again
            self._from = max(wanted - max(now - wanted, 0), 0)
            await self._learn(self._from)
        elif fresh or now > self._fresh_until:
            await self._learn(self._read_at - _OVERLAP)
        return self._known

    async def _learn(self, start: int) -> None:
        self._read_at, before = wall_clock(), set(self._known.channels)
        async for entry in self._backend.read(
            _TOLD_ON, Span(Position("time", start)), key=self._key
        ):
            self._known.learn(entry)
        # Discord names no message when a channel is deleted.
        for key in {key for lost, key in self._known.channels.items() if lost not in before}:
            async for entry in self._backend.read([EVENTS.name], key=key):
                self._known.learn(entry)
        self._fresh_until = wall_clock() + _FRESH_FOR


async def add_forgotten_people(backend: Backend, known: Retracted) -> None:
    """An erasure goes only to the servers that exist at the time."""
    if backend.has_tables:
        async for row in backend.rows(FORGOTTEN):
            known.erase_person(row.name, row.value.at)
        async for row in backend.rows(OPT_OUTS):
            known.erase_person(row.name, FOREVER)
