"""Publishes what the bots hear, in order, through outages of the backend."""

import asyncio
import logging
from collections import deque
from itertools import islice
from typing import NoReturn

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import QuarkMindError
from quarkmind.model.record import Event
from quarkmind.model.topic import Envelope, Topic
from quarkmind.services.backend.protocol import Backend

log = logging.getLogger(__name__)

MOST_QUEUED = 100_000
_BATCH = 500


class Outbox:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._queue: deque[Envelope] = deque()
        self._filled = asyncio.Event()
        self._flushing = asyncio.Lock()

    def __len__(self) -> int:
        return len(self._queue)

    def put(self, key: str, event: Event, topic: Topic = EVENTS) -> None:
        self._queue.append(Envelope(topic, key, event))
        self._filled.set()

    async def run(self) -> NoReturn:
        while True:
            await self._filled.wait()
            self._filled.clear()
            try:
                await self.flush()
            except QuarkMindError:
                raise
            except Exception as error:
                if len(self._queue) > MOST_QUEUED:  # the next start backfills them
                    cause = f"over the limit of {MOST_QUEUED:,} events are waiting to be published"
                    raise QuarkMindError(cause) from error
                log.warning("could not publish", extra={"cause": repr(error)})
                await asyncio.sleep(2)
                self._filled.set()

    async def flush(self) -> None:
        async with self._flushing:
            while batch := list(islice(self._queue, _BATCH)):
                await self._backend.publish(batch)
                for _ in batch:
                    self._queue.popleft()
