"""How long a burst in one server delays a server in another partition of the same worker.

scripts/with-services python -m benchmarks.worker_fairness [--burst N] [--runs N]

The quiet server sends a message every 50 ms. Its delay runs from then until its class is handed
to Kafka. One worker has every role.
"""

import argparse
import asyncio
import json
import statistics
from itertools import count

import uvloop

from benchmarks.rig import WORKER, open_rig
from benchmarks.side_by_side import traffic
from quarkmind.model.chat.events import Author, Message, Place
from quarkmind.model.chat.topics import ATTENTION, EVENTS
from quarkmind.model.topic import Envelope
from quarkmind.services.backend.protocol import is_drained, wait_until_drained
from quarkmind.sinks.kafka.publisher import partition_of
from quarkmind.wall_clock import wall_clock

_SERVERS = 8
_numbers = count()


def line(key):
    number = next(_numbers)
    author = Author(id=f"person-{number % 20}", name="person")
    said = Message(
        at=wall_clock(), id=str(number), channel=Place(id="1"), author=author, text=f"line {number}"
    )
    return Envelope(EVENTS, key, said)


async def measure(burst, runs):
    async with open_rig() as rig:
        backend, (loud, *others) = rig.backend, traffic.server_keys(_SERVERS)
        partitions = rig.settings.partitions
        home = partition_of(loud, partitions)
        quiet = next(key for key in others if partition_of(key, partitions) != home)
        await backend.publish(traffic.joins(_SERVERS, wall_clock()))
        rig.start(WORKER)
        await backend.publish([line(loud), line(quiet)])
        await wait_until_drained(backend)
        starts = []
        for _ in range(runs):
            await backend.publish([line(loud) for _ in range(burst)])
            starts.append(wall_clock())
            for _ in range(80):
                await backend.publish([line(quiet)])
                await asyncio.sleep(0.05)
            while not await is_drained(backend):
                await asyncio.sleep(0.5)
        delays = [[] for _ in starts]
        async for entry in backend.read([ATTENTION.name], key=quiet):
            if (at := json.loads(entry.payload)["at"]) >= starts[0]:
                delays[sum(start <= at for start in starts) - 1].append(entry.written - at)
    return {
        "burst": burst,
        "worst_ms": [max(run) for run in delays],
        "median_ms": [round(statistics.median(run)) for run in delays],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burst", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(json.dumps(uvloop.run(measure(options.burst, options.runs))))
