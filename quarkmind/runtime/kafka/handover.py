"""How a partition takes over its keys when the deployment has grown.

Rows are stored by key, so only records must travel. Each old partition moves on what it still has
for a key that has left. The new one applies those, and reads past whatever comes to it directly:
that is parked, which means that it stays in Kafka. Once every old partition has moved its backlog,
the parked records are read again and applied. So a key keeps its order, and no producer waits.
"""

import asyncio
from collections.abc import Iterable, Mapping
from functools import partial

from quarkmind.model.topic import Envelope, HighWater, Outgoing, Topic
from quarkmind.runtime.kafka.barriers import until_published, until_read, width_of
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.kafka.importing import ROLES, Importer, is_foreign
from quarkmind.runtime.kafka.intake import Intake
from quarkmind.runtime.kafka.journal import Journal
from quarkmind.sinks.kafka.publisher import COUNTS_LAST, partition_of
from quarkmind.stores.redis.tables import Parked, Progress


class Handover:
    """One partition's part. Its holder and its recovery both go through this."""

    def __init__(self, shared: Shared, number: int, intake: Intake, progress: Progress) -> None:
        self._shared, self._number, self._intake = shared, number, intake
        self.partitions: int
        self.parked: Parked | None
        self._set(progress.partitions or shared.counts[0], progress.parked)

    def enter(self, count: int, offsets: Mapping[str, int], marks: Mapping[str, HighWater]) -> None:
        """Hold keys by a greater count from these offsets on. See `make_way` for when."""
        copied = {topic: dict(seen) for topic, seen in marks.items()}
        parked = Parked(offsets=dict(offsets), marks=copied)
        self._set(count, None if is_foreign(self._shared.processor) else parked)

    def start_of(self, topic: Topic) -> int:
        """The offset from which a topic's records may be parked."""
        return self.parked.offsets.get(topic.name, 0) if self.parked else 0

    async def release(
        self, topic: Topic, until: int
    ) -> tuple[dict[str, Iterable[Envelope]], list[Outgoing]]:
        """A topic's parked records before this offset, as `Intake.admit` gives them."""
        parked = self.parked
        assert parked
        place, reader = (topic.name, self._number), self._shared.reader
        seen, held = HighWater(parked.marks.get(topic.name, {})), await reader.extents([place])
        wanted = range(max(self.start_of(topic), held[place].start), until)
        records = (await reader.read({place: wanted}))[place]
        released = self._intake.admit(topic, records, seen, parked=True)
        offsets, marks = parked.offsets | {topic.name: until}, {topic.name: dict(seen)}
        self.parked = Parked(offsets=offsets, marks=parked.marks | marks)
        return released

    def finish(self) -> None:
        self._set(self.partitions, None)

    def _set(self, count: int, parked: Parked | None) -> None:
        self.partitions, self.parked = count, parked
        earlier = [one for one in self._shared.counts if one < count]
        self._intake.partitions = count
        self._intake.before = earlier[-1] if parked and earlier else 0


async def make_way(shared: Shared, count: int) -> bool:
    """List a processor's keys under a greater count, so that its partitions can enter that.

    False while one of them has still to catch up on work that was done under a smaller count.
    """
    role, store = shared.processor, shared.store
    journal, width = Journal(shared.reader, role.name), await width_of(shared, role)
    lasts = await journal.last_steps(range(width))
    for number, stored in enumerate(await store.positions(role.name, width)):
        if number in lasts and lasts[number].number > stored.commits:
            lacking = await anext(journal.steps(number, stored.commits, lasts[number].number), None)
            if lacking and lacking.partitions < count:
                return False
    await store.reindex(role.row_types, width, partial(partition_of, count=count))
    return True


async def until_handed_on(shared: Shared) -> None:
    """Until all that was placed by the last count has been moved to its new partition."""
    await asyncio.sleep(2 * COUNTS_LAST)  # for the gateway and `feed` to learn the new one
    reads = {topic.name for topic in shared.processor.reads}
    for role in ROLES:
        writes = [role.copy] if isinstance(role, Importer) else role.writes.values()
        if any(topic.name in reads for topic in writes):
            await until_published(shared, role, await width_of(shared, role))
    await until_read(shared, shared.processor, shared.counts[-2])
