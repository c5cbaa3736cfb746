"""One engine, one backlog of bids, one run."""

import asyncio
import json
import random
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks.rig import WORKER, open_rig
from quarkmind.sinks.kafka.publisher import partition_of

_WINDOW = 10_000  # milliseconds
_BIDS_A_SECOND = 2000
_WARM_UP = [f"warm-up-{n}" for n in range(16)]  # keys, in every partition


class Backlog(NamedTuple):
    bids: list[tuple[str, bytes]]
    end: int
    """That of the last window which the bids close."""
    expected: dict[str, list[tuple[int, int, int]]]
    """By key: each window's end, count and highest price."""


def commands(rivals_python):
    ours = [*WORKER, "auctions", "--plugin", Path(__file__).with_name("quarkmind_job.py")]
    bytewax = [rivals_python, "-m", "benchmarks.windows.bytewax_job"]
    return {
        "quarkmind": ours,
        "quarkmind_copied": ["env", "QUARKMIND_BENCH_COPY=1", *ours],
        "bytewax": bytewax,
        "bytewax_recovery": [*bytewax, "--recovery"],
        "quix": [rivals_python, "-m", "benchmarks.windows.quix_job"],
    }


def make_backlog(count, auctions):
    """Seeded bids of an hour ago. A last one for each auction closes its windows."""
    chance, keys = random.Random(1), [f"auction-{n}" for n in range(auctions)]
    start = (int(time.time()) - 3600) * 1000 // _WINDOW * _WINDOW
    bids, prices = [], defaultdict(lambda: defaultdict(list))
    for number in range(count - auctions):
        key, price = chance.choice(keys), chance.randrange(1, 100_000)
        at = start + number * 1000 // _BIDS_A_SECOND
        bids.append(_bid(key, at, price))
        prices[key][end := (at // _WINDOW + 1) * _WINDOW].append(price)
    bids += [_bid(key, end + 1, 1) for key in keys]
    expected = {
        key: [(at, len(its), max(its)) for at, its in windows.items()]
        for key, windows in prices.items()
    }
    return Backlog(bids, end, expected)


def _bid(key, at, price):
    bid = {"at": at, "auction": key, "bidder": f"bidder-{price % 5000}", "price": price}
    return key, json.dumps(bid | {"channel": "web"}, separators=(",", ":")).encode()


async def race(command, backlog):
    """The clock runs until the last result is written. A plain loop's results check it."""
    total = sum(map(len, backlog.expected.values()))
    async with open_rig() as rig, AIOKafkaProducer(**rig.settings.kafka_client()) as producer:
        await rig.create_topics("bids", "results")
        first = json.loads(backlog.bids[0][1])["at"]
        rig.start(command)
        # The second closes the first's window. Its own stays open, as it is of the future.
        times = first, int(time.time() + 300) * 1000
        await _send(rig, producer, [_bid(key, at, 1) for at in times for key in _WARM_UP])
        async with asyncio.timeout(120):
            while rig.reading() and await rig.written("results") < len(_WARM_UP):
                await asyncio.sleep(0.2)
        await asyncio.sleep(1.5)  # for a transaction's end marks
        (process,) = rig.processes
        process.suspend()  # so that the clock starts with a whole backlog, and none of it computed
        before = await rig.written("results")
        await _send(rig, producer, backlog.bids)
        began = rig.reading()
        process.resume()

        async def done():
            return (await rig.written("results") - before) * len(backlog.bids) // total

        result = await rig.follow(done, len(backlog.bids), began)
        return result | {"right": await _results(rig, backlog, total) == backlog.expected}


async def _send(rig, producer, bids):
    """As another program would: with no headers."""
    batches = {n: producer.create_batch() for n in range(rig.settings.partitions)}

    async def flush(n):
        await (await producer.send_batch(batches[n], rig.settings.prefix + "bids", partition=n))
        batches[n] = producer.create_batch()

    for key, bid in bids:
        n = partition_of(key, len(batches))
        while not batches[n].append(key=key.encode(), value=bid, timestamp=None):
            await flush(n)
    for n in [n for n, batch in batches.items() if batch.record_count()]:
        await flush(n)


async def _results(rig, backlog, total):
    found = defaultdict(list)
    async with AIOKafkaConsumer(
        rig.settings.prefix + "results",
        **rig.settings.kafka_client(),
        isolation_level="read_committed",
        auto_offset_reset="earliest",
    ) as reader:
        while fetched := await reader.getmany(
            timeout_ms=5000 if sum(map(len, found.values())) < total else 200
        ):
            for record in (record for records in fetched.values() for record in records):
                key, result = record.key.decode(), json.loads(record.value)
                if key not in _WARM_UP and result["at"] <= backlog.end:
                    found[key].append((result["at"], result["count"], result["highest"]))
    return found
