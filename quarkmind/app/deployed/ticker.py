"""Writes a tick for each key of one partition whose deadline has fallen due."""

import asyncio
from collections import deque
from contextlib import suppress

from quarkmind.app import metrics
from quarkmind.app.deployed.outages import despite_outages
from quarkmind.app.timetable import Timetable
from quarkmind.model.record import Tick
from quarkmind.model.stamp import Outgoing
from quarkmind.sinks.kafka import Publisher
from quarkmind.sinks.wall_clock import wall_clock

_UNREAD_SENDS = 8  # past which a backlog gathers no more ticks


class Ticker:
    """Ticks need no outbox. A repeated one does nothing, and a lost one leaves its deadline stored
    for the partition's next holder.
    """

    def __init__(self, publisher: Publisher, topic: str, partition: int) -> None:
        self.timetable = Timetable(live=True)
        self.unsent = 0
        self._publisher = publisher
        self._place = topic, partition
        self._sent_at = deque([-1] * _UNREAD_SENDS, _UNREAD_SENDS)  # offsets
        self._read_to = 0
        self._changed = asyncio.Event()

    def advance(self, offset: int) -> None:
        """The topic has been read up to here, and the timetable may have changed."""
        self._read_to = offset
        self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            now = wall_clock()
            due = self.timetable.next_at() if self._read_to > self._sent_at[0] else None
            if due is not None and due <= now:
                await self._tick(now)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(None if due is None else (due - now) / 1000):
                    await self._changed.wait()

    async def _tick(self, now: int) -> None:
        keys = dict(iter(lambda: self.timetable.pop_due(now), None))
        payload = Tick(at=now).to_json()
        ticks = [Outgoing(*self._place, key.encode(), payload) for key in keys]
        self.unsent = len(ticks)
        offsets = await despite_outages(lambda: self._publisher.send((t, []) for t in ticks))
        self.unsent = 0
        self._sent_at.append(offsets[self._place])
        metrics.WRITTEN.labels(self._place[0]).inc(len(ticks))
