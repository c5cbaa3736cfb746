"""Erasing a person, and keeping them erased."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import aclosing

from quarkmind.model.chat.events import HISTORY, Message
from quarkmind.model.chat.topics import EVENTS, EXPERIENCES
from quarkmind.model.llm import POOL_CONTROL
from quarkmind.model.provenance import Erase, Tombstone
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.operators.erasure import author_tombstone, is_erased
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.streams.chat import CHAT
from quarkmind.streams.mind import MIND
from quarkmind.wall_clock import wall_clock

OPT_OUTS = "discord.opt_outs"
"""A row for each person, under one key. It also covers servers and DMs that do not exist yet."""
FORGOTTEN = "people.forgotten"
"""When each person was last forgotten, under the same key. It keeps their old words out."""
ERASURE_TABLES = (OPT_OUTS, FORGOTTEN, "chat.tombstones")
_EVERYWHERE = "all"


async def forget_person(backend: Backend, person: str, for_good: bool = False) -> None:
    """Send an erasure to every server."""
    erase = Erase(at=wall_clock(), authors=(person,), for_good=for_good, broadcast=True)
    await backend.put_row(FORGOTTEN, _EVERYWHERE, person, Tombstone(at=erase.at))
    if for_good:
        await backend.put_row(OPT_OUTS, _EVERYWHERE, person, Tombstone(at=erase.at))
    keys = sorted({*await backend.keys(CHAT), *await backend.keys(MIND)})
    await backend.publish(Envelope(EVENTS, key, erase) for key in keys)


async def wait_until_forgotten(backend: Backend) -> None:
    """Until what has been published so far has passed through chat, the mind and the pool.

    It waits for places in the topics, as a busy system is never idle. The mind may send an erasure
    back to chat, so that way is taken twice.
    """
    for topic in (EVENTS, EXPERIENCES, EVENTS, EXPERIENCES, POOL_CONTROL):
        ends = {r.partition: r.log_end_offset for r in await backend.lag() if r.topic == topic.name}
        while ends:
            for row in await backend.lag():
                passed = not row.lag or row.current_offset > ends.get(row.partition, 0)
                if row.topic == topic.name and passed and not row.outbox:
                    ends.pop(row.partition, None)
            await asyncio.sleep(0.05 * bool(ends))


async def forgotten_at(backend: Backend, person: str) -> int | None:
    """When the person was last forgotten, if ever."""
    row = await lookups.row(backend, Tombstone, FORGOTTEN, _EVERYWHERE, person)
    return row.at if row else None


async def has_spoken(backend: Backend, person: str) -> bool:
    wanted = json.dumps(person).encode()
    for table, mark in (("chat.history", b'"author":%s'), ("mind.memories", b",%s,")):
        async with aclosing(backend.rows(table)) as rows:
            async for row in rows:
                if mark % wanted in (row.payload or b""):
                    return True
    return False


async def read_opt_outs(backend: Backend) -> set[str]:
    return {row.name async for row in backend.rows(OPT_OUTS, _EVERYWHERE)}


async def read_erasures(backend: Backend) -> list[StoredRow]:
    return [row for table in ERASURE_TABLES async for row in backend.rows(table)]


def without_the_forgotten(
    erasures: Iterable[StoredRow], history: Iterable[Envelope]
) -> Iterator[Envelope]:
    """Keep a file from bringing erased words back, even into a topic.

    What was erased from a live server stays out of that server's history too.
    """
    opted_out, buried = set(), defaultdict[str, dict[str, Tombstone]](dict)
    forgotten: dict[str, Tombstone] = {}
    for table, key, name, payload in erasures:
        if table == OPT_OUTS:
            opted_out.add(name)
        elif table == FORGOTTEN:
            forgotten[author_tombstone(name)] = Tombstone.model_validate_json(payload or b"")
        else:
            server = buried[key.removeprefix(HISTORY)]
            stone = Tombstone.model_validate_json(payload or b"")
            server[name] = max(stone, server.get(name, stone), key=lambda one: one.at)
    for envelope in history:
        if (opted_out or forgotten or buried) and isinstance(message := envelope.value, Message):
            tombstones = buried[envelope.key.removeprefix(HISTORY)]
            said = (message.source, *(quoted.source for quoted in message.context))
            gone = {s for s in said if s.author in opted_out}
            gone |= {s for s in said if is_erased(tombstones, (s,)) or is_erased(forgotten, (s,))}
            if message.source in gone:
                continue
            if gone:
                kept = tuple(quoted for quoted in message.context if quoted.source not in gone)
                envelope = Envelope(envelope.topic, envelope.key, message.but(context=kept))
        yield envelope
