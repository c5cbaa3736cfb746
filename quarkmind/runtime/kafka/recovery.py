"""Brings one partition's rows up to date after Redis has lost commits.

Pipelines are deterministic, so the journal's steps, run again on the retained topics, give the
rows that were lost. Their outputs are in Kafka already and are thrown away, but for those that the
last steps did not get to publish.
"""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, repeat

from aiokafka import ConsumerRecord

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.llm import ANSWERS
from quarkmind.model.record import HOUR, Tick
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope, HighWater, Outgoing, stamp_of
from quarkmind.runtime.kafka.answered import AnsweredRequests, repaired_rows
from quarkmind.runtime.kafka.computation import Computation, Replayed, Shared
from quarkmind.runtime.kafka.handover import Handover, make_way
from quarkmind.runtime.kafka.importing import Copy, Importer
from quarkmind.runtime.kafka.journal import Journal, Step
from quarkmind.stores.redis.lease import Batch, Lease
from quarkmind.streams.pool import PENDING
from quarkmind.wall_clock import wall_clock

GENERATION = 10**12
"""A new generation's sequences start at the next multiple of this, past any that were in use."""

_CHUNK = 2000  # records in one commit
_LARGEST_CHUNK = 100_000  # the last steps go in one commit, unless they come to more than this
_SKEW = HOUR  # allowed for between workers' clocks, where a topic is searched by time


@dataclass
class Recovered:
    commits: int = 0
    records: int = 0
    """Those that were read again."""
    resent: int = 0
    """Outputs that had never reached Kafka."""
    lost: Counter[str] = field(default_factory=Counter)
    """Records that retention had deleted, by topic."""
    exact: bool = True
    """Whether the steps gave as many outputs as they did the first time."""
    finished: bool = True
    """If not, it has come to where the deployment grew, and must go on once the others have."""


class Recovery:
    """It commits as it goes, so another can take over from it. It may raise `Fenced`."""

    def __init__(self, shared: Shared, number: int) -> None:
        self._shared = replace(shared, calls=None, stage_taps=None)
        self._number = number
        self._name = shared.processor.name
        self._topics = {topic.name: topic for topic in shared.processor.reads}
        self._lease = Lease(shared.store, shared.identity, self._name, number)
        self._journal = Journal(shared.reader, self._name)
        self._work = Computation(self._shared, number)
        self._result = Recovered()
        self._answered: AnsweredRequests | None = None
        self._handover: Handover
        self._cursors: dict[str, _Cursor] = {}
        self._marks: dict[str, HighWater] = {}
        self._chunk: dict[str, list[Iterable[Envelope]]] = defaultdict(list)
        self._chunk_size = 0
        self._done = 0  # the last step that is wholly in the chunk or committed
        self._surplus = 0  # outputs made now, less those made the first time

    async def run(self) -> Recovered | None:
        """None if Redis lacks nothing."""
        last = (await self._journal.last_steps([self._number])).get(self._number)
        outbox = await self._lease.claim()
        before = self._lease.progress
        if not last or last.number <= before.commits:
            return None
        handover = self._handover = Handover(self._shared, self._number, self._work.intake, before)
        await self._open_cursors(last)
        if sent := [batch.sequence for batch in outbox if batch.sequence < last.published]:
            await self._lease.trim(sent)

        unsure: list[Step] = []  # the steps whose outputs may not all be in Kafka
        async for step in self._journal.steps(self._number, before.commits, last.number):
            if step.partitions > handover.partitions:
                if self._result.commits or not await make_way(self._shared, step.partitions):
                    await self._commit_chunk()
                    return replace(self._result, finished=False)
                handover.enter(step.partitions, step.parked or before.offsets, self._marks)
            if not self._result.commits and PENDING.name in self._shared.processor.row_types:
                whole = step.number > before.commits + 1 or not before.commits
                await self._find_answered(0 if whole else min(step.at, last.at) - _SKEW)
            if step.sequence >= last.published:
                if not unsure:
                    await self._commit_chunk()
                unsure.append(step)
            await self._gather(step, _LARGEST_CHUNK if unsure else _CHUNK)
        await self._begin_generation(last, unsure)
        return self._result

    async def _open_cursors(self, last: Step) -> None:
        before, reader = self._lease.progress, self._shared.reader
        self._done = before.commits
        # An earlier release read directly what is now copied.
        originals = (topic.of for topic in self._topics.values() if isinstance(topic, Copy))
        self._topics |= {topic.name: topic for topic in originals if topic.name in last.offsets}
        extents = await reader.extents([(topic, self._number) for topic in self._topics])
        for place, held in extents.items():
            start, stop = before.offsets.get(place[0], 0), last.offsets.get(place[0], 0)
            wanted = range(max(start, held.start), min(stop, held.stop))
            lost = len(range(start, stop)) - len(wanted)
            # An importer keeps no rows, and the answers' past may be other processors'.
            spare = isinstance(self._shared.processor, Importer) or (place[0], start) == (
                ANSWERS.name,
                0,
            )
            if lost and not spare:
                self._result.lost[place[0]] = lost
            self._cursors[place[0]] = _Cursor(reader.scan(place, wanted), start)
            self._marks[place[0]] = HighWater(before.marks.get(place[0], {}))
        if self._result.lost and not self._shared.settings.accept_loss:
            raise QuarkMindError(
                f"Redis has lost commits of {self._name} partition {self._number}, and retention "
                f"has deleted {self._result.lost.total():,} of the records behind them. Restore a "
                "newer copy, or go on without them: `quarkmind state recover`."
            )

    async def _find_answered(self, since: int) -> None:
        answered = self._answered = AnsweredRequests(self._shared, self._number)
        await answered.read(since, self._lease.progress.sequence)
        await self._work.recall(
            PENDING, lambda key, _, row: self._chunk[key].append(answered.settle(key, row))
        )

    async def _gather(self, step: Step, most: int) -> None:
        """Add a step's input to the chunk.

        A step reads one topic. Where earlier steps are missing there are more, which are merged by
        their time of writing.
        """
        stops = {topic: step.offsets.get(topic, 0) for topic in self._topics}
        while heads := await _heads(self._cursors, stops):
            topic = min(heads, key=heads.__getitem__)
            until = min((at for other, at in heads.items() if other != topic), default=None)
            records = await self._cursors[topic].take(stops[topic], until, _CHUNK)
            if not step.skipped:
                taken = self._work.intake.admit(self._topics[topic], records, self._marks[topic])
                self._add(*taken, step.at, len(records))
            if self._chunk_size > most:
                await self._commit_chunk()
        for topic, stop in stops.items():
            self._cursors[topic].offset = stop
        await self._release(step)
        source = self._shared.processor.reads[0]
        for key in step.ticked:
            self._chunk[key].append([Replayed(source, key, Tick(at=step.tick_at), now=step.at)])
        self._surplus -= 0 if step.recovery else step.outputs
        self._result.commits += 1
        self._done = step.number

    async def _release(self, step: Step) -> None:
        """Add the parked records that the step applied."""
        if self._handover.parked:
            for name, until in (step.offsets if step.parked is None else step.parked).items():
                topic = self._topics.get(name)
                if topic and (count := until - self._handover.start_of(topic)) > 0:
                    self._add(*await self._handover.release(topic, until), step.at, count)
            if step.parked is None:
                self._handover.finish()

    def _add(
        self,
        admitted: Mapping[str, Iterable[Envelope]],
        diverted: list[Outgoing],
        now: int,
        count: int,
    ) -> None:
        self._work.outputs += diverted
        for key, envelopes in admitted.items():
            settled = self._answered.after(envelopes) if self._answered else envelopes
            self._chunk[key].append(map(Replayed.of, settled, repeat(now)))
        self._chunk_size += count
        self._result.records += count

    async def _run_chunk(self) -> tuple[list[Outgoing], list[StoredRow]]:
        chunk, self._chunk, self._chunk_size = self._chunk, defaultdict(list), 0
        by_key = {key: chain.from_iterable(parts) for key, parts in chunk.items()}
        await self._work.run(by_key, replayed=True)
        outputs, rows, _ = self._work.take()
        self._surplus += len(outputs)
        return outputs, rows

    async def _commit_chunk(self) -> None:
        await self._commit((await self._run_chunk())[1], Batch(0, []), commits=self._done)

    async def _commit(self, rows: Iterable[StoredRow], batch: Batch, **changes: int) -> None:
        offsets = {topic: cursor.offset for topic, cursor in self._cursors.items()}
        marks = {topic: dict(seen) for topic, seen in self._marks.items()}
        held = {"partitions": self._handover.partitions, "parked": self._handover.parked}
        progress = self._lease.progress.but(offsets=offsets, marks=marks, **held, **changes)
        await self._lease.commit(rows, progress, batch)

    async def _begin_generation(self, last: Step, unsure: list[Step]) -> None:
        outputs, rows = await self._run_chunk()
        self._result.exact = not (self._surplus or self._result.lost)
        if self._answered:
            outputs = self._answered.unpublished(outputs)
            await self._answered.mark_tool_calls()
        elif self._result.exact and unsure:
            outputs = await self._unpublished(outputs, unsure)
        else:
            outputs = []
        if (repair := self._shared.processor.repair) and not self._result.exact:
            await self._commit(rows, Batch(0, []))
            rows = await repaired_rows(repair(), self._shared, self._number, last.offsets)
        first = (last.sequence // GENERATION + 1) * GENERATION
        step = Step(
            number=last.number + 1,
            at=wall_clock(),
            offsets=last.offsets,
            store=self._shared.identity.id,
            sequence=first,
            outputs=len(outputs),
            published=first,
            recovery=True,
            partitions=last.partitions,
            parked=last.parked,
        )
        batch = Batch(first, [self._journal.record(self._number, step), *outputs])
        sequence = first + len(batch.records)
        await self._commit(rows, batch, commits=step.number, sequence=sequence, at=step.at)
        self._result.resent = len(outputs)
        if self._answered:
            await self._answered.charge_again()

    async def _unpublished(self, outputs: list[Outgoing], steps: list[Step]) -> list[Outgoing]:
        """One key's outputs reach a topic in order, so those that did are its first ones."""
        reader, arrived = self._shared.reader, Counter[tuple[str, int, bytes]]()
        sources = {f"{step.store}/{self._name}/{self._number}".encode() for step in steps}
        since = min(step.at for step in steps) - _SKEW
        for place in {output[:2] for output in outputs}:
            seen = HighWater()
            async for record in reader.scan(place, await reader.since(place, since)):
                source, sequence = stamp_of(record.headers) or (b"", 0)
                if (
                    source in sources
                    and sequence > steps[0].sequence
                    and seen.admits(record.headers)
                ):
                    arrived[*place, record.key or b""] += 1
        missing = []
        for output in outputs:
            arrived[output[:3]] -= 1
            if arrived[output[:3]] < 0:
                missing.append(output)
        return missing


class _Cursor:
    """A place in one topic's records."""

    def __init__(self, records: AsyncIterator[ConsumerRecord], offset: int) -> None:
        self.offset = offset
        """The next to read."""
        self._records = records
        self._head: ConsumerRecord | None = None

    async def peek(self, stop: int) -> ConsumerRecord | None:
        if self.offset >= stop:
            return None
        self._head = self._head or await anext(self._records, None)
        return self._head if self._head and self._head.offset < stop else None

    async def take(self, stop: int, until: int | None, most: int) -> list[ConsumerRecord]:
        """The next records before the offset `stop` that were written by the time `until`."""
        taken: list[ConsumerRecord] = []
        while len(taken) < most and (record := await self.peek(stop)):
            if until is not None and record.timestamp > until:
                break
            taken.append(record)
            self.offset, self._head = record.offset + 1, None
        return taken


async def _heads(cursors: Mapping[str, _Cursor], stops: Mapping[str, int]) -> dict[str, int]:
    """When the next record of each topic was written, for those that have one."""
    found = {topic: await cursor.peek(stops[topic]) for topic, cursor in cursors.items()}
    return {topic: record.timestamp for topic, record in found.items() if record}
