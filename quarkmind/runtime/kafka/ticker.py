"""Gives a tick to each key of one partition whose deadline has fallen due."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

from quarkmind.model.record import Tick
from quarkmind.model.topic import Outgoing, is_live
from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.outages import despite_outages
from quarkmind.runtime.timer_index import TimerIndex
from quarkmind.sinks.kafka.publisher import Publisher
from quarkmind.wall_clock import wall_clock

Apply: TypeAlias = Callable[[Collection[str], Tick], Awaitable[object]]

_UNREAD_SENDS = 8  # past which a backlog gathers no more ticks
_CAUGHT_UP = 200  # milliseconds; the most backlog that a direct tick can pass
_MOST_DIRECT = 100  # keys in one commit
_NEXT_BATCH = 30  # milliseconds for which a tick in a busy partition waits to share a commit


class Ticker:
    """A tick queues in the source topic, so that a backlog is never overtaken by its own clock.

    If the last record applied was written a moment ago there is no backlog, and the tick is applied
    directly: with the next batch, if they come often. Silence proves nothing, as Kafka may be out
    of reach.

    Ticks need no outbox. A repeated one does nothing, and a lost one leaves its deadline stored for
    the partition's next holder.
    """

    def __init__(self, publisher: Publisher, topic: str, partition: int) -> None:
        self.timers = TimerIndex(is_live)
        self.unsent = 0
        self._last_written = 0  # of the last record applied, by its producer's clock
        self._publisher = publisher
        self._place = topic, partition
        self._sent_at = deque([-1] * _UNREAD_SENDS, _UNREAD_SENDS)  # offsets
        self._read_to = 0
        self._awaited: int | None = None
        self._changed = asyncio.Event()

    def advance(self, offset: int) -> None:
        """The topic has been read up to here, and the timers may have changed."""
        self._read_to = offset
        due = self._next_due()
        if due != self._awaited or (due and due <= wall_clock()):  # the clock may have jumped
            self._changed.set()

    def due_after(self, written: int, now: int) -> tuple[str, ...]:
        """The keys to tick at the end of a batch whose last record was written at this time."""
        self._last_written = written
        if abs(now - written) > _CAUGHT_UP:
            return ()
        return tuple(dict(islice(iter(lambda: self.timers.pop_due(now), None), _MOST_DIRECT)))

    async def run(self, apply: Apply) -> None:
        while True:
            self._changed.clear()
            now, due = wall_clock(), self._next_due()
            self._awaited = due
            if due is not None and abs(now - self._last_written) <= 2 * _NEXT_BATCH:
                due += _NEXT_BATCH
            if due is not None and due <= now:
                await self._tick(now, apply)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(None if due is None else (due - now) / 1000):
                    await self._changed.wait()

    def _next_due(self) -> int | None:
        return self.timers.next_at() if self._read_to > self._sent_at[0] else None

    async def _tick(self, now: int, apply: Apply) -> None:
        keys = dict(iter(lambda: self.timers.pop_due(now), None))
        if abs(now - self._last_written) <= _CAUGHT_UP and len(keys) <= _MOST_DIRECT:
            await apply(keys, Tick(at=now))
        else:
            await self._queue(keys, Tick(at=now))

    async def _queue(self, keys: Collection[str], tick: Tick) -> None:
        payload = tick.to_json()
        ticks = [Outgoing(*self._place, key.encode(), payload) for key in keys]
        self.unsent = len(ticks)
        offsets = await despite_outages(lambda: self._publisher.send((t, []) for t in ticks))
        self.unsent = 0
        self._sent_at.append(offsets[self._place])
        metrics.WRITTEN.labels(self._place[0]).inc(len(ticks))
