"""Commits the batches of several partitions in one call to Redis."""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from quarkmind.stores.redis.tables import RedisStore, ScriptCall


class GroupCommit:
    """A commit waits for the batches that are being computed beside it, for `budget` s at most.

    A group costs one sync of Redis's disk. Its outputs are released at one moment, so they also
    share a request to Kafka. Each commit succeeds or fails on its own.
    """

    def __init__(self, store: RedisStore, budget: float) -> None:
        self._store = store
        self._budget = budget
        self._batches = 0  # being computed
        self._all_computed = asyncio.Event()
        self._all_computed.set()
        self._open: tuple[list[ScriptCall], asyncio.Task[list[object]]] | None = None

    def computing(self) -> AbstractContextManager[None]:
        """Around the work that leads to a commit."""
        return self._counting(1)

    def interrupted(self) -> AbstractContextManager[None]:
        """Around a wait, within that work, for an earlier commit: it must not wait in turn."""
        return self._counting(-1)

    async def run(self, call: ScriptCall) -> object:
        if self._open is None:
            calls: list[ScriptCall] = []
            self._open = calls, asyncio.create_task(self._send(calls))
        calls, sending = self._open
        calls.append(call)
        place = len(calls) - 1
        result = (await asyncio.shield(sending))[place]  # the others' commits outlive a cancel
        if isinstance(result, Exception):
            raise result
        return result

    @contextmanager
    def _counting(self, more: int) -> Iterator[None]:
        self._count(more)
        try:
            yield
        finally:
            self._count(-more)

    def _count(self, more: int) -> None:
        self._batches += more
        (self._all_computed.clear if self._batches else self._all_computed.set)()

    async def _send(self, calls: list[ScriptCall]) -> list[object]:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._budget):
                await self._all_computed.wait()
        await asyncio.sleep(0)  # for the commit of the batch that ended last
        self._open = None
        return await self._store.run_together(calls)
