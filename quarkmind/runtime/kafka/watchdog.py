"""Watches a role from the side: shows its offsets to Kafka, and ends it if it makes no progress."""

import asyncio
import logging
from contextlib import suppress

from aiokafka.errors import KafkaError
from redis import RedisError

from quarkmind.model.errors import QuarkMindError
from quarkmind.runtime import metrics
from quarkmind.runtime.kafka.assignment import Assignment
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.importing import is_foreign
from quarkmind.runtime.supervision import heed_cancellation
from quarkmind.stores.redis.server import unfit
from quarkmind.streams.sources.kafka.member import Member
from quarkmind.streams.sources.kafka.ranges import Place

log = logging.getLogger(__name__)

_INTERVAL = 2  # seconds
_KAFKA_TIMEOUT = 10
_STALL = 30  # seconds without progress after which a role is not ready
_STALLED = "records wait, but none moves"
_GROWING = "taking over keys, once the roles before it have published what they hold"


class Watchdog:
    def __init__(
        self, deployment: Deployment, shared: Shared, member: Member, assignment: Assignment
    ) -> None:
        self._deployment = deployment
        self._settings = deployment.settings
        self._shared = shared
        self._member = member
        self._assignment = assignment
        self._kafka_outage: str | None = None
        self._shown: dict[Place, int] = {}
        self._last_seen: object = None
        self._unwell = 0.0
        self._stalled = False
        self._eviction: str | None = None

    def problem(self) -> str | None:
        """What keeps the role from working now."""
        assigned = self._member.assigned
        waiting = assigned is None or len(assigned) != len(self._assignment)
        return (
            self._kafka_outage
            or self._assignment.outage
            or ("catching up, as Redis lost commits" if self._assignment.recovering else None)
            or ("waiting for its partitions" if waiting else None)
            or (_STALLED if self._stalled and self._unwell > _STALL else None)
            or self._eviction
            or (_GROWING if any(one.is_taking_over for one in self._assignment.all()) else None)
        )

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            began = clock()
            await asyncio.sleep(_INTERVAL)
            problem = await self._examine()
            # Capped, so that time for which the whole process was frozen does not count.
            passed = min(clock() - began, _INTERVAL + _KAFKA_TIMEOUT)
            ailing = problem not in (None, _GROWING) and not self._assignment.recovering
            self._unwell = self._unwell + passed if ailing else 0
            if self._unwell > self._settings.patience:
                name, patience = self._shared.processor.name, self._settings.patience
                raise QuarkMindError(f"{name} made no progress for {patience:g} s: {problem}")

    def offsets(self) -> dict[Place, int]:
        topics = [topic.name for topic in self._shared.processor.reads]
        return {(t, p.number): p.offset(t) for p in self._assignment.all() for t in topics}

    async def show_offsets(self) -> None:
        if (offsets := self.offsets()) and offsets != self._shown:
            with suppress(KafkaError):  # refused during a rebalance; the next turn tries again
                await self._member.publish_offsets(offsets)
                self._shown = offsets

    async def _follow_growth(self) -> None:
        """Raises `QuarkMindError` if the topics were given partitions by other means."""
        shared, stored = self._shared, await self._shared.store.identity()
        topics = () if is_foreign(shared.processor) else shared.processor.reads
        counts = {self._member.partition_count(topic.name) for topic in topics} - {0}
        if stored and {stored.partitions, *counts} != {shared.identity.partitions}:
            await self._deployment.follow_growth(shared)
            await self._member.refresh()
            self._member.changed.set()

    async def _examine(self) -> str | None:
        # An idle holder would not otherwise learn of an import, or of a thawed worker's claim.
        for partition in self._assignment.all():
            await self._assignment.use(partition, partition.verify)
        with suppress(KafkaError, RedisError):  # the partitions have reported it
            await self._follow_growth()
            self._eviction = await unfit(self._shared.store.redis, self._shared.store.space)
        heed_cancellation()
        offsets = self.offsets()
        try:
            async with asyncio.timeout(_KAFKA_TIMEOUT):
                ends = await self._member.end_offsets(offsets)
                await self.show_offsets()
        except (KafkaError, TimeoutError):
            if not self._kafka_outage:
                log.warning("Kafka does not answer; trying again")
            self._kafka_outage = f"Kafka at {self._settings.kafka} does not answer"
            return self._kafka_outage
        self._kafka_outage = None

        lags = dict.fromkeys((topic.name for topic in self._shared.processor.reads), 0)
        for place, offset in offsets.items():
            lags[place[0]] += max(ends[place] - offset, 0)
        for topic, lag in lags.items():
            metrics.LAG.labels(topic).set(lag)
        relays = [partition.relay for partition in self._assignment.all()]
        unsent = sum(relay.size for relay in relays)
        metrics.OUTBOX.labels(self._shared.processor.name).set(unsent)

        seen, self._last_seen = self._last_seen, (offsets, [relay.published for relay in relays])
        behind = any(ends[place] > offset for place, offset in offsets.items())
        calling = self._shared.calls and len(self._shared.calls.dispatcher)
        ticking = any(partition.ticker.unsent for partition in self._assignment.all())
        waiting = unsent or ticking or (behind and not calling)
        self._stalled = bool(waiting) and seen == self._last_seen
        problem = self.problem()
        return _STALLED if self._stalled and problem in (None, _GROWING) else problem
