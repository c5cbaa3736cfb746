"""Writes a tick for each key whose deadline has fallen due."""

import asyncio
import logging
from contextlib import suppress

from aiokafka.errors import KafkaError

from quarkmind.app import metrics
from quarkmind.app.deployed.holdings import Holdings
from quarkmind.app.live import wall_clock
from quarkmind.model.record import Tick
from quarkmind.model.stamp import Outgoing
from quarkmind.sinks.kafka import Publisher

log = logging.getLogger(__name__)


class Ticker:
    """Ticks need no outbox. A repeated one does nothing, and a lost one leaves its deadline stored
    for the partition's next holder.
    """

    def __init__(self, holdings: Holdings, publisher: Publisher, topic: str) -> None:
        self.changed = asyncio.Event()
        """To be set when deadlines may have moved."""
        self._holdings = holdings
        self._publisher = publisher
        self._topic = topic

    async def run(self) -> None:
        while True:
            self.changed.clear()
            await self._tick(wall_clock())
            times = [at for p in self._holdings.all() if (at := p.next_deadline()) is not None]
            with suppress(TimeoutError):
                async with asyncio.timeout((min(times) - wall_clock()) / 1000 if times else None):
                    await self.changed.wait()

    async def _tick(self, now: int) -> None:
        held = dict(self._holdings.held)
        due = [(number, key) for number, p in held.items() for key in p.take_due(now)]
        if due:
            payload = Tick(at=now).to_json()
            ticks = [Outgoing(self._topic, number, key.encode(), payload) for number, key in due]
            for (_, number), offset in (await self._publish(ticks)).items():
                held[number].expect_ticks(offset)
            metrics.WRITTEN.labels(self._topic).inc(len(ticks))

    async def _publish(self, ticks: list[Outgoing]) -> dict[tuple[str, int], int]:
        while True:
            try:
                return await self._publisher.send((tick, []) for tick in ticks)
            except KafkaError as error:
                log.warning("publishing failed; trying again", extra={"cause": str(error)})
                await asyncio.sleep(1)
