"""One worker with every role: its peak memory over a backlog of chat, and its CPU use once idle.

scripts/with-services python -m benchmarks.worker_backlog [--messages N] [--servers N]
"""

import argparse
import asyncio
import json
import resource
import sys
from itertools import chain

from benchmarks.rig import WORKER, open_rig
from benchmarks.side_by_side import traffic
from quarkmind.services.backend.protocol import is_drained

_IDLE_SECONDS = 20


async def measure(messages, servers):
    async with open_rig() as rig:
        await rig.backend.publish(
            chain(traffic.joins(servers), traffic.messages(messages, servers))
        )
        rig.start(WORKER)
        began = rig.reading()
        while rig.reading() and not await is_drained(rig.backend):
            await asyncio.sleep(2)
        drained = rig.reading()
        await asyncio.sleep(_IDLE_SECONDS)
        idle = rig.reading()["cpu"] - drained["cpu"]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {
        "messages_a_second": round(messages / (drained["wall"] - began["wall"])),
        "cpu_us": round(drained["cpu"] / messages * 1e6),
        "peak_mb": round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6),
        "idle_percent_of_a_core": round(idle / _IDLE_SECONDS * 100, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--servers", type=int, default=1000)
    options = parser.parse_args()
    print(json.dumps(asyncio.run(measure(options.messages, options.servers))))
