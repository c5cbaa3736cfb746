"""One contract for both backends."""

import asyncio
import json
import time
from contextlib import aclosing

from quarkmind.cli.operate.entries import parse_span
from quarkmind.model.durable import Time
from quarkmind.model.table import Declared, StoredRow
from quarkmind.model.topic import END, Position, Span
from quarkmind.services.backend.protocol import is_drained
from quarkmind.streams.chat import CHAT
from quarkmind.streams.game import GAME
from tests.support.traffic import join, message


def said(entries):
    return [int(json.loads(entry.payload)["id"]) for entry in entries]


def clock(table, key, name, now=1):
    return StoredRow(table, key, name, Time(now=now).to_json())


def test_an_empty_system_has_nothing_to_show(system):
    assert system.read("chat.events") == []
    assert system.table("chat.needs") == {}
    assert system.ask(lambda backend: backend.keys(CHAT)) == []
    assert system.ask(is_drained)


def test_records_are_read_from_any_offset_and_by_key(system):
    def read(offset):
        span = parse_span(offset, now=time.time_ns() // 1_000_000)
        return said(system.read("chat.events", span=span._replace(stop=span.stop or END)))

    system.publish(message("a", n) for n in range(6))
    entries = system.read("chat.events")
    assert said(entries) == [0, 1, 2, 3, 4, 5]
    assert read("-2") == read("+4") == read(str(entries[4].offset)) == [4, 5]
    assert read(f"{entries[1].offset}:{entries[3].offset}") == [1, 2]
    assert read("-100") == read("@-1h:end") == said(entries)
    assert read("end") == read("+100") == read("@-2h:-1h") == read("@2999-01-01") == []

    system.publish([message("b", 6), message("a", 7)])
    assert said(system.read("chat.events", key="b")) == [6]


def test_following_gives_what_is_published_later(system):
    async def follow(backend):
        await backend.publish([message("a", 1)])
        async with aclosing(backend.read(["chat.events"], Span(Position("first"), None))) as found:
            first, waiting = await anext(found), asyncio.ensure_future(anext(found))
            await backend.publish([message("a", 2)])
            return [first, await waiting]

    assert said(system.ask(follow)) == [1, 2]


def test_published_records_reach_the_tables(system):
    system.publish([join("a"), join("b"), message("a", 1)])
    if system.settings.deployed:
        assert system.lag("chat.events") == 3
        system.work_off()
    assert system.lag("chat.events") == 0
    assert system.ask(lambda backend: backend.keys(CHAT)) == ["a", "b"]
    assert system.ask(lambda backend: backend.keys(GAME)) == []
    assert list(system.table("chat.members")) == [("a", "Ada"), ("b", "Ada")]
    assert [row.key for row in system.ask(lambda b: b.stored("chat.members", "b"))] == ["b"]


def test_a_table_of_no_processor_is_written_directly(system):
    async def use(backend):
        await backend.put_row(Declared("discord.sent", Time), "k:é", "a", Time(now=1))
        await backend.put_row(Declared("discord.sent", Time), "k:é", "b", Time(now=2))
        await backend.delete_row(Declared("discord.sent", Time), "k:é", "a")
        return [await backend.stored_row("discord.sent", "k:é", name) for name in "ab"]

    assert system.ask(use) == [None, b'{"now":2}']
    assert system.ask(lambda b: b.dump()) == [clock("discord.sent", "k:é", "b", 2)]


def test_restoring_a_key_replaces_its_rows_and_no_others(system):
    many = [clock("chat.clock", "a", f"{n:05}") for n in range(5000)]
    system.ask(lambda b: b.restore([*many, clock("chat.clock", "b", "clock")]))
    assert system.ask(lambda b: b.stored("chat.clock", "a")) == many
    system.ask(lambda b: b.restore([clock("chat.clock", "a", "clock", 9)]))
    assert system.table("chat.clock") == {("a", "clock"): {"now": 9}, ("b", "clock"): {"now": 1}}
