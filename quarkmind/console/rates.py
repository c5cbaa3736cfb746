"""Records a second on each topic, counted only while someone is watching."""

import asyncio
import time
from collections import Counter, defaultdict
from contextlib import aclosing, suppress

from quarkmind.model.reading import END, Span
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.backend.protocol import Backend

WINDOW = 10  # seconds
_UNWATCHED_AFTER = 30


class Rates:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._seconds: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._task: asyncio.Task[None] | None = None
        self._asked = 0.0

    def now(self) -> dict[str, float]:
        self._asked = time.time()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._count())
        for second in [second for second in self._seconds if second < self._asked - WINDOW]:
            del self._seconds[second]
        return {name: n / WINDOW for name, n in sum(self._seconds.values(), Counter()).items()}

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    async def _count(self) -> None:
        with suppress(Exception):  # the page reports an outage, and its next look starts again
            async with aclosing(self._backend.read(TOPICS, Span(END, None))) as entries:
                async for entry in entries:
                    if time.time() - self._asked > _UNWATCHED_AFTER:
                        return
                    self._seconds[int(time.time())][entry.topic] += 1
