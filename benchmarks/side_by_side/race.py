"""One contender, one backlog, one run."""

import asyncio
import sys
from typing import NamedTuple

from benchmarks.rig import WORKER, open_rig
from benchmarks.side_by_side import traffic
from benchmarks.side_by_side.job import OUTPUTS
from quarkmind.model.chat.topics import ATTENTION, EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.services.chat.lookups import HISTORY


class Backlog(NamedTuple):
    envelopes: list[Envelope]
    messages: int
    noticed: int
    """The messages that are neither repeats nor the character's own."""


def make_backlog(messages, servers):
    sent = list(traffic.sendings(messages, servers))
    envelopes = [*traffic.joins(servers), *(one.envelope for one in sent)]
    return Backlog(envelopes, messages, sum(one.noticed for one in sent))


def commands(quix_python):
    here = "benchmarks.side_by_side"
    # Without a log level, Faust builds every debug record and then drops it.
    faust_options = ["--loop", "uvloop", "--quiet", "worker", "--loglevel", "error"]
    return {
        "quarkmind": [*WORKER, "chat"],
        "quix": [quix_python, "-m", f"{here}.quix_app"],
        "quix_cached": [quix_python, "-m", f"{here}.quix_app", "--cached"],
        "faust": [sys.executable, "-m", f"{here}.faust_app", *faust_options],
        "bare": [sys.executable, "-m", f"{here}.bare_loop"],
    }


async def race(command, backlog, decides=True):
    """Progress is read from `chat.attention`, in the same way for every contender."""
    joins = len(backlog.envelopes) - backlog.messages
    expected = backlog.noticed if decides else backlog.messages
    async with open_rig() as rig:
        await warm_up(rig, command, backlog.envelopes[:joins])
        (process,) = rig.processes
        process.suspend()  # so that the clock starts with a whole backlog, and none of it computed
        before = await rig.written(ATTENTION.name)
        await rig.backend.publish(backlog.envelopes[joins:])
        began = rig.reading()
        process.resume()

        async def done():
            return (await rig.written(ATTENTION.name) - before) * backlog.messages // expected

        result = await rig.follow(done, backlog.messages, began)
        if decides:
            result["outputs"] = await settled_outputs(rig, len(backlog.envelopes))
        return result | await _history_memory(rig)


async def _history_memory(rig):
    """As Redis counts it, with each key's overhead. The rivals keep nothing there."""
    names = await rig.store.redis.keys(f"{rig.store.space}{HISTORY.history.name}:*")
    used = sum([await rig.store.redis.memory_usage(name, samples=0) for name in names])
    lines = sum([len(row.value.lines) async for row in rig.backend.rows(HISTORY.history)])
    return {"redis_bytes_a_line": round(used / lines)} if lines else {}


async def warm_up(rig, command, joins):
    """Start a contender, and wait until it has committed the character's joins."""
    await rig.backend.publish(joins)
    rig.start(command)
    async with asyncio.timeout(120):
        while rig.reading() and await rig.committed(EVENTS.name, "chat") < len(joins):
            await asyncio.sleep(0.2)
    await asyncio.sleep(0.5)


async def settled_outputs(rig, inputs):
    async with asyncio.timeout(120):
        while await rig.committed(EVENTS.name, "chat") < inputs:
            await asyncio.sleep(0.2)
    await asyncio.sleep(1)  # for producers that linger
    return await rig.fingerprint(OUTPUTS)
