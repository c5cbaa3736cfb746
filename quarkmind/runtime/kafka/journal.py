"""The journal: Kafka's record of every commit, from which Redis can be brought up to date."""

from collections.abc import AsyncIterator, Collection

from quarkmind.model.record import Record
from quarkmind.model.topic import Outgoing
from quarkmind.streams.sources.kafka.ranges import RangeReader

PREFIX = "journal."
_TAIL = 200  # records; a holder that was replaced may have sent old ones again


class Step(Record):
    """One commit of one partition: what it applied, and how much came of it. It holds no words."""

    number: int
    at: int
    """The worker's time, against which it bounded its records'."""
    offsets: dict[str, int]
    """The next to read afterwards, by topic."""
    ticked: tuple[str, ...] = ()
    """The keys that were given a tick directly."""
    tick_at: int = 0
    store: str = ""
    sequence: int = 0
    """Its own. Those of its outputs follow."""
    outputs: int = 0
    published: int = 0
    """Kafka had acknowledged every sequence below this."""
    recovery: bool = False
    """It began a new generation, and its outputs were left over from earlier steps."""
    skipped: bool = False
    """It applied none of the records up to its offsets."""
    partitions: int = 0
    """The count by which it held its keys. 0 stands for the deployment's first."""
    parked: dict[str, int] | None = None
    """The offsets from which some records were still parked afterwards."""


class Journal:
    """That of one processor, with a partition for each of the processor's."""

    def __init__(self, reader: RangeReader, processor: str) -> None:
        self.topic = PREFIX + processor
        self._reader = reader

    def record(self, partition: int, step: Step) -> Outgoing:
        payload = step.model_dump_json(exclude_defaults=True).encode()
        return Outgoing(self.topic, partition, b"%d" % partition, payload)

    async def last_steps(self, partitions: Collection[int]) -> dict[int, Step]:
        """Of those that have any."""
        extents = await self._reader.extents([(self.topic, n) for n in partitions])
        tails = await self._reader.read({place: held[-_TAIL:] for place, held in extents.items()})
        return {
            n: max((Step.from_json(record.value) for record in tail), key=lambda step: step.number)
            for (_, n), tail in tails.items()
            if tail
        }

    async def steps(self, partition: int, after: int, last: int) -> AsyncIterator[Step]:
        """Those that are retained, each once and in order."""
        place = self.topic, partition
        held, back = (await self._reader.extents([place]))[place], last - after
        while back < len(held):  # each step takes one record, or more if it was sent again
            first = (await self._reader.read({place: held[-back:][:1]}))[place]
            if first and Step.from_json(first[0].value).number <= after + 1:
                break
            back *= 2
        async for record in self._reader.scan(place, held[-back:]):
            if after < (step := Step.from_json(record.value)).number <= last:
                after = step.number
                yield step
