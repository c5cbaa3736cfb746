"""Erasing a person, and keeping them erased."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from itertools import product
from typing import TypeAlias

from quarkmind.model.chat.events import Message
from quarkmind.model.chat.topics import EVENTS, EXPERIENCES
from quarkmind.model.errors import InputError
from quarkmind.model.llm import POOL_CONTROL
from quarkmind.model.provenance import Erase, Expired, Tombstone
from quarkmind.model.table import Declared, Keyed
from quarkmind.model.topic import Envelope, live_key
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.tables.declarations import AllTables
from quarkmind.operators.tables.disclosure import Disclosed, disclose
from quarkmind.operators.tables.rules import Words
from quarkmind.operators.tables.tombstones import Tombstones, author_tombstone, is_erased
from quarkmind.runtime.topology import known_tables
from quarkmind.services.backend.protocol import Backend
from quarkmind.streams.chat import CHAT
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.mind import MIND
from quarkmind.wall_clock import wall_clock

OPT_OUTS = Declared("discord.opt_outs", Tombstone)
"""A row for each person, under one key. It also covers servers and DMs that do not exist yet."""
FORGOTTEN = Declared("people.forgotten", Tombstone)
"""When each person was last forgotten, under the same key. It keeps their old words out."""
TOMBSTONES = CHAT.declared(Tombstones).tombstones
ERASURE_TABLES = (OPT_OUTS, FORGOTTEN, TOMBSTONES)
ErasureRows: TypeAlias = Sequence[Sequence[Keyed[Tombstone]]]
"""The rows of those three."""
_EVERYWHERE = "all"
_MEMBERS = CHAT.declared(Members).members


async def forget_person(backend: Backend, person: str, for_good: bool = False) -> None:
    """Send an erasure to every server."""
    erase = Erase(at=wall_clock(), authors=(person,), for_good=for_good, broadcast=True)
    await backend.put_row(FORGOTTEN, _EVERYWHERE, person, Tombstone(at=erase.at))
    if for_good:
        await backend.put_row(OPT_OUTS, _EVERYWHERE, person, Tombstone(at=erase.at))
    keys = sorted({*await backend.keys(CHAT), *await backend.keys(MIND)})
    await backend.publish(Envelope(EVENTS, key, erase) for key in keys)


def erasures_for(
    keys: Iterable[str], forgotten: Mapping[str, Tombstone], opted_out: Collection[str]
) -> Iterator[Envelope]:
    """For rows that come back from a copy which is older than these people's erasures."""
    for key, (person, row) in product(sorted(keys), sorted(forgotten.items())):
        erase = Erase(at=row.at, authors=(person,), for_good=person in opted_out, broadcast=True)
        yield Envelope(EVENTS, key, erase)


async def check_deserted(backend: Backend, key: str) -> None:
    """Raises `InputError` unless the store has this server, and no character runs there."""
    if not (members := [row.value async for row in backend.rows(_MEMBERS, key)]):
        raise InputError(key[:60], "the store has no such server; `character show` lists them")
    if running := [member.key for member in members if member.live and member.present]:
        cause = f"{running[0]} is still there. Remove it from the server, or its file, first"
        raise InputError(key, cause)


async def forget_server(backend: Backend, key: str) -> None:
    await backend.publish([Envelope(EVENTS, key, Expired(at=wall_clock()))])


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
    row = await backend.row(FORGOTTEN, _EVERYWHERE, person)
    return row.at if row else None


async def held_about(
    backend: Backend, key: str, person: str, readable: Collection[str]
) -> list[Disclosed]:
    """From every processor that their erasure would reach, plug-ins' tables included."""
    reached = [p for p in PROCESSORS if any(Erase in topic.kinds for topic in p.reads)]
    return disclose([await backend.copy(p, key, AllTables) for p in reached], person, readable)


async def has_spoken(backend: Backend, person: str) -> bool:
    wanted = json.dumps(person).encode()
    for processor in (CHAT, MIND):
        for words, table, _ in processor.all_tables.under(Words):
            async with aclosing(
                backend.rows(table, where=lambda row: wanted in row.payload)
            ) as rows:
                async for row in rows:
                    sources = (s for part in words.parts(row.value) for s in words.sources(part))
                    if any(source.author == person for source in sources):
                        return True
    return False


async def not_reached(backend: Backend, person: str) -> list[str]:
    """The tables that still name the person, and that no plug-in loaded here declares."""
    wanted = json.dumps(person).encode()
    unknown = sorted({*await backend.tables()} - known_tables().keys())
    return [t for t in unknown if [1 async for row in backend.stored(t) if wanted in row.payload]]


async def read_opt_outs(backend: Backend) -> set[str]:
    return {row.name async for row in backend.rows(OPT_OUTS, _EVERYWHERE)}


async def read_erasures(backend: Backend) -> ErasureRows:
    return [
        [row async for row in backend.rows(table)]
        if backend.has_tables or table is not TOMBSTONES
        else []
        for table in ERASURE_TABLES
    ]


def without_the_forgotten(erasures: ErasureRows, history: Iterable[Envelope]) -> Iterator[Envelope]:
    """Keep a file from bringing erased words back, even into a topic.

    What was erased from a live server stays out of that server's history too.
    """
    opt_outs, people, stones = erasures
    opted_out = {row.name for row in opt_outs}
    forgotten = {author_tombstone(row.name): row.value for row in people}
    buried = defaultdict[str, dict[str, Tombstone]](dict)
    for key, name, stone in sorted(stones, key=lambda row: row.value.at):
        buried[live_key(key)][name] = stone
    for envelope in history:
        if (opted_out or forgotten or buried) and isinstance(message := envelope.value, Message):
            tombstones = buried[live_key(envelope.key)]
            said = (message.source, *(quoted.source for quoted in message.context))
            gone = {s for s in said if s.author in opted_out}
            gone |= {s for s in said if is_erased(tombstones, (s,)) or is_erased(forgotten, (s,))}
            if message.source in gone:
                continue
            if gone:
                kept = tuple(quoted for quoted in message.context if quoted.source not in gone)
                envelope = Envelope(envelope.topic, envelope.key, message.but(context=kept))
        yield envelope
