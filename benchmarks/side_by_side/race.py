"""One contender, one backlog, one run."""

import asyncio
import sys
from itertools import chain
from typing import NamedTuple

from benchmarks.side_by_side import traffic
from benchmarks.side_by_side.job import OUTPUTS
from benchmarks.side_by_side.rig import WORKER, open_rig
from quarkmind.model.chat.topics import ATTENTION, EVENTS
from quarkmind.model.topic import Envelope


class Backlog(NamedTuple):
    envelopes: list[Envelope]
    messages: int
    noticed: int
    """The messages that are neither repeats nor the character's own."""


def make_backlog(messages, servers):
    envelopes, noticed = [], set()
    for e in chain(traffic.joins(servers), traffic.messages(messages, servers)):
        envelopes.append(Envelope(EVENTS, e.key, None, e.payload))  # bytes take far less room
        if e.value.type == "message" and e.value.author != traffic.PIP:
            noticed.add(e.value.id)
    return Backlog(envelopes, messages, len(noticed))


def commands(quix_python):
    here = "benchmarks.side_by_side"
    # Without a log level, Faust builds every debug record and then drops it.
    faust_options = ["--loop", "uvloop", "--quiet", "worker", "--loglevel", "error"]
    return {
        "quarkmind": [*WORKER, "chat"],
        "quix": [quix_python, "-m", f"{here}.quix_app"],
        "faust": [sys.executable, "-m", f"{here}.faust_app", *faust_options],
        "bare": [sys.executable, "-m", f"{here}.bare_loop"],
    }


async def race(command, backlog, decides=True):
    """Progress is read from `chat.attention`, in the same way for every contender."""
    expected = backlog.noticed if decides else backlog.messages
    async with open_rig() as rig:
        await rig.backend.publish(backlog.envelopes)
        rig.start(command)

        async def done():
            return await rig.written(ATTENTION.name) * backlog.messages // expected

        result = await rig.follow(done, backlog.messages)
        if decides:
            result["outputs"] = await _settled_outputs(rig, len(backlog.envelopes))
        return result


async def _settled_outputs(rig, inputs):
    async with asyncio.timeout(120):
        while await rig.committed(EVENTS.name, "chat") < inputs:
            await asyncio.sleep(0.2)
    await asyncio.sleep(1)  # for producers that linger
    return await rig.fingerprint(OUTPUTS)
