"""One contender under a steady load: the backlog's messages, sent at a fixed rate."""

import asyncio
import statistics
import time
from array import array
from itertools import count, islice

from aiokafka import AIOKafkaConsumer

from benchmarks.rig import open_rig
from benchmarks.side_by_side import traffic
from benchmarks.side_by_side.race import settled_outputs, warm_up
from quarkmind.model.chat.topics import ATTENTION

_STEP = 0.01  # seconds between sends
_WARM_UP = 5  # seconds of traffic that are not timed


async def run_live(command, servers, rate, seconds):
    """A delay runs from when a message was due to be sent until a reader has its attention class.

    The reader sees only what is committed, and a late sender counts against the contender.
    """
    total, joins = rate * (seconds + _WARM_UP), list(traffic.joins(servers))
    due, delays, megabytes = {}, array("f"), {}
    async with open_rig() as rig:
        await warm_up(rig, command, joins)
        reader = AIOKafkaConsumer(
            rig.settings.prefix + ATTENTION.name,
            **rig.settings.kafka_client(),
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            check_crcs=False,
        )
        async with reader:
            reading = asyncio.create_task(_read(reader, due, delays))
            source = traffic.sendings(total, servers)
            wave, sent, first, began = [next(source)], 1, None, time.monotonic()
            for step in count(1):
                passed = step * _STEP
                await asyncio.sleep(began + passed - time.monotonic())
                wave += islice(source, int(passed * rate) - sent)
                sent = int(passed * rate)
                if passed > _WARM_UP:
                    first = first or rig.reading()
                    due.update((one.id.encode(), began + passed) for one in wave if one.noticed)
                    if step % 100 == 0:
                        megabytes[int(passed - _WARM_UP - 1) // 60] = round(rig.megabytes())
                if time.monotonic() < began + passed + _STEP or sent >= total:  # else catch up
                    await rig.backend.publish([one.envelope for one in wave])
                    wave = []
                if sent >= total:
                    break
            while due and rig.reading():
                await asyncio.sleep(0.02)
            spent = {name: now - first[name] for name, now in rig.reading().items()}
            reading.cancel()
        outputs = await settled_outputs(rig, len(joins) + total)
    del spent["wall"]
    cuts = statistics.quantiles(delays, n=1000, method="inclusive")
    return {
        **{f"p{n}_ms": round(cuts[round(n * 10) - 1] * 1000, 1) for n in (50, 90, 99, 99.9)},
        **{f"{name}_us": round(cpu / (rate * seconds) * 1e6, 1) for name, cpu in spent.items()},
        "mb_after_each_minute": list(megabytes.values()),
        "outputs": outputs,
    }


async def _read(reader, due, delays):
    while True:
        fetched, now = await reader.getmany(timeout_ms=1000), time.monotonic()
        for record in (record for records in fetched.values() for record in records):
            message = record.value.partition(b'"message":"')[2].partition(b'"')[0]
            if (at := due.pop(message, None)) is not None:
                delays.append(now - at)
