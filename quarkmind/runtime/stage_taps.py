"""The stage taps that are on in one process."""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import NoReturn

from pydantic import ValidationError

from quarkmind.model.tracing import LEASE, REQUESTS, Channels, Receive, StageTap, Trace
from quarkmind.runtime.supervision import heed_cancellation, pause

log = logging.getLogger(__name__)

_MOST_TAPS = 8
_MOST_MOVES = 500  # between two sends, so that a tap cannot swamp a worker
_SEND_EVERY = 0.1  # seconds


@dataclass
class OpenTap:
    tap: StageTap
    ends: float = 0
    traces: list[Trace] = field(default_factory=lambda: [Trace(at=0)])
    room: int = _MOST_MOVES
    left_out: int = 0


class StageTaps:
    """A tap lasts only while its command keeps asking for it."""

    def __init__(self) -> None:
        self.open: dict[str, OpenTap] = {}

    def on(self, processor: str, key: str) -> list[OpenTap]:
        return [t for t in self.open.values() if (t.tap.processor, t.tap.key) == (processor, key)]

    async def serve(self, channels: Channels, processors: Collection[str]) -> NoReturn:
        while True:
            try:
                async with channels.listen(REQUESTS) as receive:
                    while True:
                        await self._turn(channels, receive, processors)
                        heed_cancellation()
            except Exception as error:  # the work itself meets an outage too, and reports it
                log.debug("stage taps are out of reach", extra={"cause": repr(error)})
                self.open.clear()
            await pause(2)

    async def _turn(
        self, channels: Channels, receive: Receive, processors: Collection[str]
    ) -> None:
        for message in await receive(_SEND_EVERY if self.open else LEASE):
            with suppress(ValidationError):
                tap = StageTap.from_json(message)
                has_room = tap.id in self.open or len(self.open) < _MOST_TAPS
                if tap.processor in processors and has_room:
                    self.open.setdefault(tap.id, OpenTap(tap)).ends = monotonic() + LEASE
        for name, one in list(self.open.items()):
            if monotonic() > one.ends:
                del self.open[name]
                await channels.abandon(name)
            elif one.traces or one.left_out:
                traces = [*one.traces, Trace(at=0, left_out=one.left_out)]
                one.traces, one.room, one.left_out = [], _MOST_MOVES, 0
                await channels.send(name, [trace.to_json() for trace in traces])
