"""The highest rate of messages that one contender sustains, with prompt answers."""

import asyncio
import math
import statistics
import sys
import time
from array import array
from itertools import count, islice

from aiokafka import AIOKafkaConsumer

from benchmarks.rig import open_rig
from benchmarks.side_by_side import traffic
from benchmarks.side_by_side.race import warm_up
from quarkmind.model.chat.topics import ATTENTION

PROMPT = 0.1  # seconds, at the 99th percentile

_STEP = 0.01  # seconds between sends
_WARM_UP, _PROBE = 10, 5  # seconds
_PROBES, _RANGE = 5, 16  # they bisect the rates from the backlog's down to a sixteenth of it
_TRIED = (1, 0.85, 0.72, 0.6, 0.45, 0.25)  # shares of the rate that the probes found
_MOST_MESSAGES = 10**8


async def sustained(command, servers, backlog_rate, seconds):
    """Short probes find a rate, and it is lowered until it holds for `seconds`.

    The figures are those of the run that held. If none did, the rate is 0.
    """
    async with open_rig() as rig:
        await warm_up(rig, command, list(traffic.joins(servers)))
        reader = AIOKafkaConsumer(
            rig.settings.prefix + ATTENTION.name,
            **rig.settings.kafka_client(),
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            check_crcs=False,
        )
        async with reader:
            load = _Load(rig, servers)
            reading = asyncio.create_task(load.read(reader))
            low, high, held = backlog_rate / _RANGE, backlog_rate, None
            await load.send(round(high / 4), _WARM_UP, may_be_late=1)
            for _ in range(_PROBES):
                rate = round(math.sqrt(low * high))
                low, high = (rate, high) if await load.send(rate, _PROBE) else (low, rate)
            for share in _TRIED:
                if held := await load.send(round(low * share), seconds):
                    break
            reading.cancel()
        return (held or {"rate": 0}) | {"classes": load.classes}


class _Load:
    """A delay runs from when a message was due to be sent until a reader has its attention class.

    The reader sees only what is committed, and a late sender counts against the contender.
    """

    def __init__(self, rig, servers):
        self.classes = {}
        """A hash of each message's output."""
        self._rig, self._source = rig, traffic.sendings(_MOST_MESSAGES, servers)
        self._due, self._delays, self._late = {}, array("f"), 0

    async def send(self, rate, seconds, may_be_late=0.01):
        """The figures; or None, as soon as too many have been late."""
        rig, total = self._rig, rate * seconds
        self._delays, self._late = array("f"), 0
        wave, sent, first = [], 0, rig.reading()
        for step in count(1):
            due = first["wall"] + step * _STEP
            await asyncio.sleep(due - time.monotonic())
            new = list(islice(self._source, min(int(step * _STEP * rate), total) - sent))
            self._due.update((one.id.encode(), due) for one in new if one.noticed)
            wave, sent = wave + new, sent + len(new)
            done = sent == total or self._late > total * may_be_late
            if done or time.monotonic() < due + _STEP:  # else catch up
                await rig.backend.publish([one.envelope for one in wave])
                wave = []
            if done:
                break
        async with asyncio.timeout(120):
            while self._due and rig.reading():
                await asyncio.sleep(0.02)
        spent = {name: now - first[name] for name, now in rig.reading().items() if name != "wall"}
        cuts = statistics.quantiles(self._delays, n=100, method="inclusive")
        held = sent == total and cuts[98] <= PROMPT
        note = f"  {rate} a second for {sent / rate:.0f} s: p99 {cuts[98] * 1000:.0f} ms"
        print(note, file=sys.stderr, flush=True)
        figures = {
            "rate": rate,
            **{f"p{n}_ms": round(cuts[n - 1] * 1000, 1) for n in (50, 99)},
            **{f"{name}_us": round(cpu / sent * 1e6, 1) for name, cpu in spent.items()},
            "mb": round(rig.megabytes()),
        }
        return figures if held else None

    async def read(self, reader):
        while True:
            fetched, now = await reader.getmany(timeout_ms=1000), time.monotonic()
            for record in (record for records in fetched.values() for record in records):
                message = record.value.partition(b'"message":"')[2].partition(b'"')[0]
                if (at := self._due.pop(message, None)) is not None:
                    self.classes[message] = hash(record.value)
                    self._delays.append(now - at)
                    self._late += now - at > PROMPT
