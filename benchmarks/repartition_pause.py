"""How long answers wait while a deployment of 1,000 servers grows.

scripts/with-services python -m benchmarks.repartition_pause [FROM TO]

Two workers run every role, with no model. Each server has some history, and twenty mentions a
second go round them. A delay is from a mention's sending to its answer being read from Kafka.
"""

import asyncio
import json
import os
import statistics
import sys
import time
from itertools import count

from benchmarks.rig import WORKER, open_rig
from quarkmind.model.chat.topics import ACTIONS
from quarkmind.model.topic import START, Span
from quarkmind.services.backend.protocol import wait_until_drained
from quarkmind.wall_clock import wall_clock
from tests.support.traffic import join, message

_SERVERS = [str(n) for n in range(1000)]


async def mention(rig, sent):
    for number in count(100):
        key, at = _SERVERS[number % len(_SERVERS)], wall_clock()
        sent[str(number)] = time.monotonic()
        said = message(key, number, at, str(number), text="are you there?", mentions=["ada"])
        await rig.backend.publish([said])
        await asyncio.sleep(0.05)


async def listen(rig, sent, delays):
    async for entry in rig.backend.read([ACTIONS.name], Span(START, None)):
        if target := json.loads(entry.payload)["target"]:
            delays.append(time.monotonic() - sent.pop(target))  # a second answer raises


async def main(before=4, after=16):
    async with open_rig(before) as rig:
        await rig.backend.publish(join(key, wall_clock(), "live") for key in _SERVERS)
        await rig.backend.publish(message(k, n, wall_clock()) for n in range(20) for k in _SERVERS)
        for _ in range(2):
            rig.start(WORKER, session_timeout=15)
        await wait_until_drained(rig.backend)
        sent, delays = {}, []
        async with asyncio.TaskGroup() as tasks:
            listening = tasks.create_task(listen(rig, sent, delays))
            talking = tasks.create_task(mention(rig, sent))
            await asyncio.sleep(10)
            usual, began = statistics.median(delays), time.monotonic()
            words = [*WORKER[:-1], "state", "repartition", str(after), "--yes"]
            variables = os.environ | {"QUARKMIND_PREFIX": rig.settings.prefix}
            await (await asyncio.create_subprocess_exec(*words, env=variables)).wait()
            took = time.monotonic() - began
            await asyncio.sleep(10)
            talking.cancel()
            await asyncio.sleep(10)
            listening.cancel()
    print(f"{before} to {after} partitions in {took:.1f} s;", end=" ")
    print(f"{len(delays)} answered and {len(sent)} not;", end=" ")
    print(f"usual delay {usual:.1f} s, longest {max(delays):.1f} s")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
