"""The model calls of the pool's partitions in one worker."""

import asyncio
from collections.abc import Callable, Collection, Mapping

from quarkmind.model.llm import REQUESTS, ModelReply, ModelRequest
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
        self._uncommitted: dict[tuple[str, str], ModelReply] = {}  # by key and id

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
        """Replies that are ready. Each stays so until `committed`, as it is paid for."""
        for key, reply in self.dispatcher.finished():
            if self._is_in(partition, key):
                self._uncommitted[key, reply.id] = reply
        by_key: dict[str, list[Envelope]] = {}
        for (key, _), reply in self._uncommitted.items():
            if self._is_in(partition, key):
                by_key.setdefault(key, []).append(Envelope(REQUESTS, key, reply))
        return by_key

    def committed(self, partition: int) -> None:
        self._keep_replies(lambda key, _: not self._is_in(partition, key))

    async def finish(self) -> None:
        """Wait for the calls under way. A request that waits to retry is the next holder's."""
        while self.dispatcher.calls_under_way:
            await asyncio.sleep(0.05)

    def suspend(self, partition: int) -> None:
        """Start no more of its calls. Those begun go on, as it may be claimed here again."""
        self.dispatcher.forget(lambda key, _: self._is_in(partition, key), started_too=False)

    def resume(self, partition: int, stored: Mapping[tuple[str, str], ModelRequest]) -> None:
        """Go on with the requests that a claim has found in its table, by key and id."""

        def is_wanted(key: str, name: str) -> bool:
            return (key, name) in stored or not self._is_in(partition, key)

        self.dispatcher.forget(lambda key, name: not is_wanted(key, name))
        self._keep_replies(is_wanted)
        for (key, name), request in stored.items():
            if (key, name) not in self._uncommitted:
                self.dispatcher.note(key, name, request)

    def keep_only(self, partitions: Collection[int], count: int) -> None:
        """The others' requests are still in the table, for their next holders to call."""
        self._partitions = count

        def is_ours(key: str, _: str) -> bool:
            return partition_of(key, self._partitions) in partitions

        self.dispatcher.forget(lambda key, name: not is_ours(key, name))
        self._keep_replies(is_ours)

    def _keep_replies(self, wanted: Callable[[str, str], bool]) -> None:
        self._uncommitted = {row: reply for row, reply in self._uncommitted.items() if wanted(*row)}

    def _is_in(self, partition: int, key: str) -> bool:
        return partition_of(key, self._partitions) == partition
