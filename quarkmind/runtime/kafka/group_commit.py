"""Commits the batches of several partitions in one call to Redis."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from quarkmind.stores.redis.tables import RedisStore, ScriptCall


class GroupCommit:
    """A commit waits for the batches that are being computed beside it, for `budget` s at most.

    A group costs one sync of Redis's disk. Its outputs are released at one moment, so they also
    share a request to Kafka. Each commit succeeds or fails on its own.
    """

    def __init__(self, store: RedisStore, budget: float) -> None:
        self._store = store
        self._budget = budget
        self._computing = 0
        self._all_computed = asyncio.Event()
        self._all_computed.set()
        self._open: tuple[list[ScriptCall], asyncio.Task[list[object]]] | None = None

    @contextmanager
    def computing(self) -> Iterator[None]:
        """Around the work that leads to a commit."""
        self._computing += 1
        self._all_computed.clear()
        try:
            yield
        finally:
            self._computing -= 1
            if not self._computing:
                self._all_computed.set()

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

    async def _send(self, calls: list[ScriptCall]) -> list[object]:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._budget):
                await self._all_computed.wait()
        self._open = None
        return await self._store.run_together(calls)
