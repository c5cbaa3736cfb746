"""Message in to observation out under a steady load, and the worker's memory as it goes on.

scripts/with-services python -m benchmarks.worker_latency --rate N [N...] [--seconds N]

Each probe mentions the character in a new channel. Its deliberate burst wait is taken off.
"""

import argparse
import asyncio
import gc
import json
import statistics
import time
from itertools import islice

import uvloop

from benchmarks.rig import WORKER, open_rig
from benchmarks.side_by_side import traffic
from quarkmind.model.character import Perception
from quarkmind.model.chat.events import Author, Message, Place
from quarkmind.model.chat.topics import ATTENTION, EVENTS, OBSERVATIONS
from quarkmind.model.topic import WHOLE, Envelope
from quarkmind.wall_clock import wall_clock

_SERVERS = 1000
_STEP = 0.02  # seconds between sends
_PROBES = 1000
_WARM_UP = 5  # seconds
_BURST_WAIT = Perception().question_quiet_seconds


def undated(count):
    """Made beforehand, as the sender shares the worker's cores. `at` is a record's first field."""
    return [(e.key, e.payload.partition(b",")[2]) for e in traffic.messages(count, _SERVERS)]


def probe(number, key, at):
    asked = Message(
        at=at,
        id=f"probe-{number}",
        channel=Place(id=f"probe-{number}", kind="thread"),
        author=Author(id=f"asker-{number}", name="asker"),
        text="are you there?",
        mentions=(traffic.PIP.id,),
    )
    return Envelope(EVENTS, key, asked)


async def listen(rig, sent, delays):
    async for entry in rig.backend.read([OBSERVATIONS.name], WHOLE._replace(stop=None)):
        if began := sent.pop(json.loads(entry.payload)["channel"]["id"], None):
            delays.append((time.monotonic() - began - _BURST_WAIT) * 1000)


async def attention_delays(rig, since):
    """From every message's sending to its class being handed to Kafka. Read after the run."""
    return [
        entry.written - at
        async for entry in rig.backend.read([ATTENTION.name])
        if (at := json.loads(entry.payload)["at"]) >= since
    ]


async def count_unread(rig):
    return sum(row.lag for row in await rig.backend.lag() if row.topic == EVENTS.name)


def percentiles(delays):
    cuts = statistics.quantiles(delays, n=100, method="inclusive")
    return {f"p{n}": round(cuts[n - 1]) for n in (50, 90, 99)}


async def measure(rate, seconds):
    sent, delays, memory, keys = {}, [], {}, traffic.server_keys(_SERVERS)
    source = iter(undated(rate * (seconds + _WARM_UP)))
    gc.freeze()
    async with open_rig() as rig:
        await rig.backend.publish(traffic.joins(_SERVERS, wall_clock()))
        rig.start([*WORKER, "chat"])
        while rig.reading() and await count_unread(rig):
            await asyncio.sleep(0.2)
        listener = asyncio.create_task(listen(rig, sent, delays))
        first, count, probes, began = rig.reading(), 0, 0, wall_clock()
        while (passed := time.monotonic() - first["wall"]) < seconds + _WARM_UP:
            at = wall_clock()
            wave = [
                Envelope(EVENTS, key, None, b'{"at":%d,%s' % (at, rest))
                for key, rest in islice(source, int(passed * rate) - count)
            ]
            count += len(wave)
            if passed - _WARM_UP > probes * seconds / _PROBES:
                wave.append(probe(probes, keys[probes % _SERVERS], at))
                sent[f"probe-{probes}"] = first["wall"] + passed
                probes += 1
            await rig.backend.publish(wave)
            memory[int(max(passed - _WARM_UP, 0)) // 60] = round(rig.megabytes())
            await asyncio.sleep(first["wall"] + passed + _STEP - time.monotonic())
        spent = {name: total - first[name] for name, total in rig.reading().items()}
        await asyncio.sleep(_BURST_WAIT + 2)
        listener.cancel()
        unread = await count_unread(rig)
        classed = await attention_delays(rig, began + _WARM_UP * 1000)
    wall = spent.pop("wall")
    return {
        "rate": rate,
        "probes": len(delays),
        "unanswered": len(sent),
        "unread": unread,
        "observation_ms": percentiles(delays),
        "attention_ms": percentiles(classed),
        "percent_of_a_core": {name: round(cpu / wall * 100) for name, cpu in spent.items()},
        "mb_after_each_minute": list(memory.values()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, nargs="+", required=True, help="messages a second")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    for rate in options.rate:
        print(json.dumps(uvloop.run(measure(rate, options.seconds))), flush=True)
