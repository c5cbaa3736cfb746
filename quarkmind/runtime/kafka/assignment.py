"""The partitions that one role holds in one worker."""

import asyncio
import gc
import logging
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from aiokafka.errors import KafkaError
from redis import RedisError

from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.handover import make_way
from quarkmind.runtime.kafka.importing import is_foreign
from quarkmind.runtime.kafka.journal import Journal
from quarkmind.runtime.kafka.partition import NotYet, Partition, RolledBack
from quarkmind.runtime.supervision import heed_cancellation
from quarkmind.stores.redis.lease import Fenced

log = logging.getLogger(__name__)


class Assignment:
    """A partition that is assigned again after a rebalance keeps its cache and its model calls."""

    def __init__(self, shared: Shared, tasks: asyncio.TaskGroup, deployment: Deployment) -> None:
        self.held: dict[int, Partition] = {}
        self.outage: str | None = None
        self.recovering: dict[int, asyncio.Task[None]] = {}
        self._assigned: Collection[int] = ()
        self._deployment = deployment
        self._dropped = False
        metrics.RECOVERIES.labels(shared.processor.name)
        self._journal = Journal(shared.reader, shared.processor.name)
        self._shared = shared
        self._tasks = tasks
        self._publishing: dict[int, asyncio.Task[None]] = {}

    def __len__(self) -> int:
        return len(self.held)

    def all(self) -> list[Partition]:
        return list(self.held.values())

    async def match(self, assigned: Collection[int]) -> bool:
        """Drop and claim until just these are held. False if Redis or Kafka is away.

        One that Redis has lost commits of is recovered beside the others, and claimed after that.
        """
        if self._dropped:  # its pipeline holds its cache in a cycle, and full collections are rare
            self._dropped = False
            gc.collect()
        count = self._shared.identity.partitions
        for partition in self.all():
            if partition.number not in assigned or partition.partitions != count:
                async with partition.lock:
                    self.drop(partition)
        if assigned != self._assigned:
            self._keep_calls(assigned)
        self._shared.partitions = max(len(assigned), 1)
        for number in self.recovering.keys() - set(assigned):
            self.recovering.pop(number).cancel()
        try:
            if new := sorted(set(assigned) - self.held.keys() - self.recovering.keys()):
                await self._claim(new)
        except (KafkaError, RedisError) as error:
            self._report(error)
            return False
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
                except (KafkaError, RedisError) as error:
                    self._report(error)
                except BaseException:
                    self.drop(partition)  # or the next batch could commit past this one
                    raise
                self.drop(partition)
        return False

    def release(self) -> None:
        while self.recovering:
            self.recovering.popitem()[1].cancel()
        for partition in self.all():
            self.drop(partition)
        self._keep_calls(())

    def drop(self, partition: Partition) -> None:
        if self.held.get(partition.number) is partition:
            del self.held[partition.number]
            self._dropped = True
            self._publishing.pop(partition.number).cancel()
            if self._shared.calls:
                self._shared.calls.suspend(partition.number)

    async def _claim(self, numbers: Collection[int]) -> None:
        await self._shared.store.redis.ping()  # so that its outage costs Kafka nothing
        await self._shared.publisher.settle()
        await self._deployment.follow_growth(shared := self._shared)
        count = shared.identity.partitions
        if any(partition.partitions != count for partition in self.all()):
            return  # they are dropped first
        if not is_foreign(shared.processor):  # the topics may have grown since
            numbers = [number for number in numbers if number < count]
        self._keep_calls(self._assigned)
        journalled, way = await self._journal.last_steps(numbers), list[bool]()

        async def make_way_once() -> bool:
            way.extend([] if way else [await make_way(shared, count)])
            return way[0]

        for number in numbers:
            if shared.identity.partitions != count:
                return
            partition = Partition(shared, number)
            try:
                await partition.claim(journalled.get(number), make_way_once)
            except (Fenced, NotYet):
                continue
            except RolledBack:
                log.error("Redis has lost commits; catching up", extra=self._fields(number))
                self.recovering[number] = self._tasks.create_task(self._catch_up(number))
                continue
            self.held[number] = partition
            self._publishing[number] = self._tasks.create_task(
                partition.publish(partial(self.use, partition))
            )
            log.info("claimed", extra=self._fields(number))

    async def _catch_up(self, number: int) -> None:
        try:
            result = await self._deployment.recover(self._shared, number)
            if result and not result.finished:
                await asyncio.sleep(0.2)  # and the next claim goes on with it
            elif result:
                metrics.RECOVERIES.labels(self._shared.processor.name).inc()
                log.warning("caught up", extra=self._fields(number) | vars(result))
        except Fenced:
            log.warning("claimed elsewhere", extra=self._fields(number))
        except (KafkaError, RedisError) as error:
            self._report(error)
        heed_cancellation()
        del self.recovering[number]

    def _keep_calls(self, assigned: Collection[int]) -> None:
        self._assigned = assigned
        if self._shared.calls:
            self._shared.calls.keep_only(assigned, self._shared.identity.partitions)

    def _report(self, error: KafkaError | RedisError) -> None:
        what = "Redis failed" if isinstance(error, RedisError) else "Kafka failed"
        if not self.outage:
            fields = {"processor": self._shared.processor.name, "cause": str(error)}
            log.warning("%s; trying again", what, extra=fields)
        self.outage = f"{what}: {error}"

    def _fields(self, number: int) -> dict[str, object]:
        return {"processor": self._shared.processor.name, "partition": number}
