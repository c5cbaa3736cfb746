"""The model calls of the pool's partitions in one worker."""

import asyncio
from collections.abc import Callable

from quarkmind.model.llm import REQUESTS, ModelRequest
from quarkmind.model.topic import Envelope
from quarkmind.runtime.dispatcher import Dispatcher
from quarkmind.sinks.kafka.publisher import partition_of
from quarkmind.sinks.llm.pool import ModelPool

MOST_PENDING = 2000
"""Past this many, further requests wait in Kafka and not in memory."""


class Calls:
    """One queue for all partitions, so that priority and concurrency hold across them."""

    def __init__(self, models: ModelPool, partitions: int, wake: Callable[[], None]) -> None:
        self.dispatcher = Dispatcher(models.respond, models.concurrency)
        self.dispatcher.on_finished = wake
        self._models = models
        self._partitions = partitions
        self._instant: dict[str, dict[str, ModelRequest]] = {}

    def note(self, key: str, name: str, request: ModelRequest | None) -> None:
        if request and not self._models.calls_a_model(request):
            self._instant.setdefault(key, {})[name] = request
        else:
            self.dispatcher.note(key, name, request)

    async def instant(self, key: str) -> list[Envelope]:
        """The built-in responder needs no slot, and answers within the request's own commit."""
        requests = self._instant.pop(key, {}).values()
        return [Envelope(REQUESTS, key, await self._models.ask(request)) for request in requests]

    def finished(self, partition: int) -> dict[str, list[Envelope]]:
        """Replies that are ready. Each stays so until the pool has removed its request."""
        by_key: dict[str, list[Envelope]] = {}
        for key, reply in self.dispatcher.finished():
            if self._is_in(partition, key):
                by_key.setdefault(key, []).append(Envelope(REQUESTS, key, reply))
        return by_key

    async def finish(self) -> None:
        """Wait for the calls under way. A request that waits to retry is the next holder's."""
        while self.dispatcher.calls_under_way:
            await asyncio.sleep(0.05)

    def abandon(self, partition: int) -> None:
        """Its requests are still in the table, for its next holder to call."""
        self.dispatcher.forget(lambda key: self._is_in(partition, key))

    def _is_in(self, partition: int, key: str) -> bool:
        return partition_of(key, self._partitions) == partition
