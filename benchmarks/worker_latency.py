"""Message in to observation out under a steady load, and the worker's memory as it goes on.

scripts/with-services python -m benchmarks.worker_latency --rate N [--seconds N]

Each probe mentions the character in a new channel. Its deliberate burst wait is taken off.
"""

import argparse
import asyncio
import json
import statistics
import time
from itertools import islice

from benchmarks.side_by_side import traffic
from benchmarks.side_by_side.rig import WORKER, open_rig
from quarkmind.app.live import wall_clock
from quarkmind.model.character import Perception
from quarkmind.model.chat.events import Author, Message, Place
from quarkmind.model.chat.topics import EVENTS, OBSERVATIONS
from quarkmind.model.reading import WHOLE
from quarkmind.model.topic import Envelope

_SERVERS = 1000
_STEP = 0.01  # seconds between sends
_STEPS_A_PROBE = 5
_WARM_UP = 5  # seconds
_BURST_WAIT = Perception().burst_quiet_seconds


def probe(number, keys):
    asked = Message(
        at=wall_clock(),
        id=f"probe-{number}",
        channel=Place(id=f"probe-{number}", kind="thread"),
        author=Author(id=f"asker-{number}", name="asker"),
        text="are you there?",
        mentions=(traffic.PIP.id,),
    )
    return Envelope(EVENTS, keys[number % len(keys)], asked)


async def listen(rig, sent, delays):
    async for entry in rig.backend.read([OBSERVATIONS.name], WHOLE._replace(stop=None)):
        if began := sent.pop(json.loads(entry.payload)["channel"]["id"], None):
            delays.append((time.monotonic() - began - _BURST_WAIT) * 1000)


async def measure(rate, seconds):
    sent, delays, memory, keys = {}, [], {}, traffic.server_keys(_SERVERS)
    source = traffic.messages(2 * rate * (seconds + _WARM_UP), _SERVERS)
    async with open_rig() as rig:
        await rig.backend.publish(traffic.joins(_SERVERS, wall_clock()))
        rig.start([*WORKER, "chat"])
        while await rig.committed(EVENTS.name, "chat") < _SERVERS:
            await asyncio.sleep(0.2)
        listener = asyncio.create_task(listen(rig, sent, delays))
        next(source)  # it draws its texts first
        first, step, count = rig.reading(), 0, 0
        while (passed := time.monotonic() - first["wall"]) < seconds + _WARM_UP:
            at, due, step = wall_clock(), int(passed * rate) - count, step + 1
            wave = [Envelope(EVENTS, e.key, e.value.but(at=at)) for e in islice(source, due)]
            count += due
            if passed > _WARM_UP and step % _STEPS_A_PROBE == 0:
                wave.append(probe(step // _STEPS_A_PROBE, keys))
                sent[wave[-1].value.channel.id] = time.monotonic()
            await rig.backend.publish(wave)
            memory[int(max(passed - _WARM_UP, 0)) // 60] = round(rig.megabytes())
            await asyncio.sleep(first["wall"] + passed + _STEP - time.monotonic())
        cpu = rig.reading()["cpu"] - first["cpu"]
        await asyncio.sleep(_BURST_WAIT + 2)
        listener.cancel()
    return {
        "rate": rate,
        "probes": len(delays),
        "unanswered": len(sent),
        "median_ms": round(statistics.median(delays), 1),
        "p99_ms": round(statistics.quantiles(delays, n=100, method="inclusive")[-1], 1),
        "percent_of_a_core": round(cpu / passed * 100),
        "mb_after_each_minute": list(memory.values()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, required=True, help="half of what `make bench` found")
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args()
    print(json.dumps(asyncio.run(measure(options.rate, options.seconds))))
