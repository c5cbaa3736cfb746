"""A worker's CPU for each record, as workers, partitions, messages and servers multiply.

scripts/with-services python -m benchmarks.worker_scaling [--messages N] [CASE...]
"""

import argparse
import asyncio
import json
from functools import partial

from benchmarks.side_by_side.race import make_backlog
from benchmarks.side_by_side.rig import WORKER, open_rig
from quarkmind.model.chat.topics import ATTENTION, EVENTS

_SERVERS = 100
CASES = {  # workers, partitions, and the factors on messages and on servers
    "base": (1, 4, 1, 1),
    "2-workers": (2, 4, 1, 1),
    "64-partitions": (1, 64, 1, 1),
    "10x-servers": (1, 4, 1, 10),
    "10x-messages": (1, 4, 10, 1),
}


async def measure(messages, workers, partitions, more_messages, more_servers):
    backlog = make_backlog(messages * more_messages, _SERVERS * more_servers)
    async with open_rig(partitions) as rig:
        await rig.backend.publish(backlog.envelopes)
        for _ in range(workers):
            rig.start([*WORKER, "chat"])
        result = await rig.follow(partial(rig.written, ATTENTION.name), backlog.noticed)
        holders = {row.consumer_id for row in await rig.backend.lag() if row.topic == EVENTS.name}
        return result | {"workers_seen": len(holders)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--messages", type=int, default=100_000)
    options = parser.parse_args()
    for case in options.cases:
        print(case, json.dumps(asyncio.run(measure(options.messages, *CASES[case]))), flush=True)
