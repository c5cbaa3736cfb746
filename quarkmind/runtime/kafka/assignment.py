"""The partitions that one role holds in one worker."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from redis import RedisError

from quarkmind.model.record import Tick
from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.outages import heed_cancellation
from quarkmind.runtime.kafka.partition import Partition, Shared
from quarkmind.stores.redis.lease import Fenced

log = logging.getLogger(__name__)


class Assignment:
    """A partition that is assigned again after a rebalance keeps its cache and its model calls."""

    def __init__(self, shared: Shared, tasks: asyncio.TaskGroup) -> None:
        self.held: dict[int, Partition] = {}
        self.outage: str | None = None
        self._shared = shared
        self._tasks = tasks
        self._publishing: dict[int, asyncio.Task[None]] = {}

    def __len__(self) -> int:
        return len(self.held)

    def all(self) -> list[Partition]:
        return list(self.held.values())

    async def match(self, assigned: Collection[int]) -> bool:
        """Drop and claim until just these are held. False if Redis is away."""
        for partition in self.all():
            if partition.number not in assigned:
                async with partition.lock:
                    self.drop(partition)
        self._shared.partitions = max(len(assigned), 1)
        for number in sorted(set(assigned) - set(self.held)):
            partition = Partition(self._shared, number)
            try:
                await partition.claim()
            except RedisError as error:
                self._abandon_calls(number)
                self._report("Redis failed", error)
                return False
            self.held[number] = partition
            self._publishing[number] = self._tasks.create_task(
                partition.publish(partial(self._apply_tick, partition))
            )
            log.info("claimed", extra=self._fields(number))
        self.outage = None
        metrics.PARTITIONS.labels(self._shared.processor.name).set(len(self.held))
        return True

    async def use(self, partition: Partition, work: Callable[[], Awaitable[None]]) -> bool:
        """Do something with a partition, and drop it if that fails. False if it is not held."""
        async with partition.lock:
            if self.held.get(partition.number) is partition:
                try:
                    await work()
                    heed_cancellation()
                    return True
                except Fenced:
                    log.warning("claimed elsewhere", extra=self._fields(partition.number))
                except RedisError as error:
                    self._report("Redis failed", error)
                except BaseException:
                    self.drop(partition)  # or the next batch could commit past this one
                    raise
                self.drop(partition)
        return False

    def release(self) -> None:
        for partition in self.all():
            self.drop(partition)

    def drop(self, partition: Partition) -> None:
        if self.held.get(partition.number) is partition:
            del self.held[partition.number]
            self._publishing.pop(partition.number).cancel()
            self._abandon_calls(partition.number)

    async def _apply_tick(self, partition: Partition, keys: Collection[str], tick: Tick) -> None:
        await self.use(partition, partial(partition.apply_tick, keys, tick))

    def _abandon_calls(self, number: int) -> None:
        if self._shared.calls:
            self._shared.calls.abandon(number)

    def _report(self, what: str, error: RedisError) -> None:
        if not self.outage:
            fields = {"processor": self._shared.processor.name, "cause": str(error)}
            log.warning("%s; trying again", what, extra=fields)
        self.outage = f"{what}: {error}"

    def _fields(self, number: int) -> dict[str, object]:
        return {"processor": self._shared.processor.name, "partition": number}
