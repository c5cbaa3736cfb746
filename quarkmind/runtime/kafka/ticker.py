"""Gives a tick to each key of one partition whose deadline has fallen due."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

from quarkmind.model.record import Tick
from quarkmind.model.topic import Outgoing
from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.barriers import until_read, width_of
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.kafka.importing import importers_of
from quarkmind.runtime.kafka.outages import despite_outages
from quarkmind.runtime.supervision import pause
from quarkmind.runtime.timer_index import LiveTimers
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

    def __init__(self, shared: Shared, partition: int) -> None:
        self.timers = LiveTimers(shared.processor, shared.settings.backfill_pause)
        self.unsent = 0
        self._last_written = 0  # of the last record applied, by its producer's clock
        self._shared = shared
        self._importers = importers_of(shared.processor.name)
        self._place = shared.processor.reads[0].name, partition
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
        if not self._may_be_direct(now):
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
        direct = self._may_be_direct(now)
        if not (direct or self._shared.processor.built_in):
            await despite_outages(self._until_caught_up)  # the backlog may show a key to be old
        keys = dict(iter(lambda: self.timers.pop_due(now), None))
        if keys and direct and len(keys) <= _MOST_DIRECT:
            await apply(keys, Tick(at=now))
        elif keys:
            await self._queue(keys)

    def _may_be_direct(self, now: int) -> bool:
        in_step = not (self._importers or self.timers.holds_back)
        return in_step and abs(now - self._last_written) <= _CAUGHT_UP

    async def _until_caught_up(self) -> None:
        for importer in self._importers:
            await until_read(self._shared, importer, await width_of(self._shared, importer))
        end = await self._shared.reader.end(self._place)
        while self._read_to < end:
            await pause(0.01)

    async def _queue(self, times: Mapping[str, int]) -> None:
        ticks = [
            Outgoing(*self._place, k.encode(), Tick(at=at).to_json()) for k, at in times.items()
        ]
        self.unsent, send = len(ticks), self._shared.publisher.send
        offsets = await despite_outages(lambda: send((tick, []) for tick in ticks))
        self.unsent = 0
        self._sent_at.append(offsets[self._place])
        metrics.WRITTEN.labels(self._place[0]).inc(len(ticks))
