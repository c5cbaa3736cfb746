"""A worker's CPU for each record, as workers, partitions, messages and servers multiply.

scripts/with-services python -m benchmarks.worker_scaling [--repeats N] [CASE...]
"""

import argparse
import asyncio
import json
import statistics
import sys
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

from benchmarks.rig import WORKER, open_rig
from benchmarks.side_by_side.race import make_backlog
from quarkmind.model.chat.topics import ATTENTION, EVENTS


class Case(NamedTuple):
    messages: int = 200_000
    servers: int = 1000
    workers: int = 1
    partitions: int = 4


CASES = {
    "small": Case(messages=20_000, servers=100),
    "10x-messages": Case(servers=100),
    "10x-servers": Case(),
    "2-workers": Case(workers=2),
    "64-partitions": Case(partitions=64),
}
_CLAIMING = 2  # seconds
_backlog = cache(make_backlog)


async def measure(case):
    """The workers are frozen while the backlog is written, so that all of its work is timed."""
    backlog = _backlog(case.messages, case.servers)
    async with open_rig(case.partitions) as rig:
        for _ in range(case.workers):
            rig.start([*WORKER, "chat"], session_timeout=120)
        while rig.reading() and await _holders(rig) < case.workers:
            await asyncio.sleep(1)
        await asyncio.sleep(_CLAIMING)
        for worker in rig.processes:
            worker.suspend()
        await rig.backend.publish(backlog.envelopes)
        began = rig.reading()
        for worker in rig.processes:
            worker.resume()
        return await rig.follow(partial(rig.written, ATTENTION.name), backlog.noticed, began)


async def _holders(rig):
    rows = await rig.backend.lag()
    return len({row.consumer_id for row in rows if row.topic == EVENTS.name} - {None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    options, runs = parser.parse_args(), defaultdict(list)
    for name in [*options.cases] * options.repeats:
        runs[name].append(asyncio.run(measure(CASES[name])))
        print(name, json.dumps(runs[name][-1]), file=sys.stderr, flush=True)
    for name, results in runs.items():
        medians = {figure: statistics.median(r[figure] for r in results) for figure in results[0]}
        print(name, json.dumps(medians))
