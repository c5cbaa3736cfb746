"""Showing a person what is held about them, and erasing it."""

import asyncio
import json
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from itertools import product

from quarkmind.app import lookups
from quarkmind.app.backend.protocol import Backend
from quarkmind.app.embedded import EmbeddedRunner
from quarkmind.app.live import wall_clock
from quarkmind.app.pipelines import CHAT, MIND
from quarkmind.model.chat.events import Message
from quarkmind.model.chat.tables import Line
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.mind.memory import PUBLIC, Relationship
from quarkmind.model.provenance import Erase, Tombstone
from quarkmind.model.topic import Envelope
from quarkmind.operators.flow.erasure import author_tombstone, is_erased

OPT_OUTS = "discord.opt_outs"
"""A row for each person, under one key. It also covers servers and DMs that do not exist yet."""
_EVERYWHERE = "all"


async def forget_person(
    backend: Backend, person: str, for_good: bool = False
) -> tuple[Erase, list[str]]:
    """Send an erasure to every server. Returns it, and their keys."""
    erase = Erase(at=wall_clock(), authors=(person,), for_good=for_good)
    if for_good:
        await backend.put_row(OPT_OUTS, _EVERYWHERE, person, Tombstone(at=erase.at))
    keys = sorted({*await backend.keys(CHAT), *await backend.keys(MIND)})
    await backend.publish(Envelope(EVENTS, key, erase) for key in keys)
    return erase, keys


async def wait_until_forgotten(backend: Backend, erase: Erase, keys: list[str]) -> None:
    """Until the erasure has left its tombstone at its last stop, in every server."""
    for key, person in product(keys, erase.authors):
        place = ("pool.tombstones", key, author_tombstone(person))
        while not (row := await lookups.row(backend, Tombstone, *place)) or row.at < erase.at:
            await asyncio.sleep(0.1)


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


async def held_about(
    backend: Backend, key: str, character: str, person: str
) -> list[tuple[int, str]]:
    """Their own words, and what was drawn from them in public, in order of time."""
    held: dict[str, tuple[int, str]] = {}
    async for row in backend.rows("chat.history", key):
        line = Line.model_validate_json(row.payload or b"")
        if line.author == person:
            held[line.id] = line.at, f"recent message: {line.text}"
    for name, memory in (await lookups.memories(backend, key, character)).holding([person]):
        theirs = [source for source in memory.sources if source.author == person]
        if theirs and memory.kind == "episode":
            held[theirs[0].message] = memory.at, f"remembered message: {memory.text}"
        elif theirs and memory.scope in (PUBLIC, key):  # they may since have lost a private channel
            held[name] = memory.at, f"{memory.kind} drawn partly from your words: {memory.text}"
    known = await lookups.row(
        backend, Relationship, "mind.relationships", key, f"{character}/{person}"
    )
    if known:
        held[""] = known.first_at, f"first of {known.messages} messages to it, on {known.days} days"
    return sorted(held.values())


def without_the_forgotten(
    runner: EmbeddedRunner, history: Iterable[Envelope]
) -> Iterator[Envelope]:
    """Keep an export from bringing erased words back, even into the log."""
    opted_out = {row.name for row in runner.store.rows([OPT_OUTS])}
    buried = {row.key for row in runner.store.rows(["chat.tombstones"])}
    for envelope in history:
        if (opted_out or buried) and isinstance(message := envelope.value, Message):
            tombstones = runner.tables("chat", envelope.key).tombstones
            if message.author.id in opted_out or is_erased(tombstones, (message.source,)):
                continue
        yield envelope
