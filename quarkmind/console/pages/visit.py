"""What a page is given, with the status and rates that are measured once for all open pages."""

import asyncio
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from quarkmind.model.record import SECOND
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.operate.status import Figures, Status, StatusReader
from quarkmind.wall_clock import wall_clock

RATE_WINDOW = 10 * SECOND
_SHARED_FOR = SECOND

Content: TypeAlias = dict[str, object]


class Monitor:
    def __init__(self, reader: StatusReader) -> None:
        self._reader = reader
        self._reading: asyncio.Task[Status] | None = None
        self._samples: deque[Figures] = deque()

    async def status(self, shared_for: int = _SHARED_FOR) -> Status:
        last = self._reading
        if last is None or (last.done() and abs(wall_clock() - last.result().at) >= shared_for):
            last = self._reading = asyncio.create_task(self._read())
        return await asyncio.shield(last)

    async def fresh_status(self) -> Status:
        """One that was begun after this call."""
        await self.status()
        return await self.status(shared_for=0)

    def rates(self) -> dict[str, float] | None:
        """Records a second on each topic. None until two measurements are in."""
        if len(self._samples) < 2:
            return None
        first, last = self._samples[0], self._samples[-1]
        seconds = max(last.at - first.at, 1) / SECOND
        return {name: max(n - first.totals[name], 0) / seconds for name, n in last.totals.items()}

    async def _read(self) -> Status:
        status = await self._reader.read()
        if status.figures is None:
            self._samples.clear()
            return status
        self._samples.append(status.figures)
        while status.figures.at - self._samples[0].at > RATE_WINDOW:
            self._samples.popleft()
        return status


class Visit(NamedTuple):
    backend: Backend
    query: Mapping[str, str]
    status: Status
    rates: dict[str, float] | None

    def given(self, name: str) -> str | None:
        return self.query.get(name, "").strip() or None
