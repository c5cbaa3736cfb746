"""What Kafka shows to be answered already, so that a recovery neither pays nor posts twice."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from quarkmind.model.llm import REQUESTS, STOCK, ModelReply, ModelRequest
from quarkmind.model.record import Event
from quarkmind.model.spend import Spend, call_mark
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope, HighWater, Outgoing, Topic, stamp_of
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.state import State
from quarkmind.stores.redis.ledger import RedisLedger
from quarkmind.streams.processor import Repair


class AnsweredRequests:
    """The replies that one partition of the pool has published."""

    def __init__(self, shared: Shared, number: int) -> None:
        self._shared = shared
        self._number = number
        self._topics = {topic.name: topic for topic in shared.processor.writes.values()}
        self._replies: set[tuple[str, str, int]] = set()
        self._tool_calls: set[tuple[int, str]] = set()  # those with no reply
        self._spent: dict[tuple[str, str], Spend] = defaultdict(Spend)  # by day and account

    async def read(self, since: int, first_lost: int) -> None:
        """Redis has not been charged for those from the sequence `first_lost` on."""
        for topic in self._topics.values():
            async for key, reply, record in _read(self._shared, topic, self._number, since):
                self._replies.add((key, reply.id, reply.at))
                _, sequence = stamp_of(record.headers) or (b"", -1)
                if sequence >= first_lost and reply.usage.tokens and reply.model != STOCK:
                    day = datetime.fromtimestamp(record.timestamp / 1000, UTC).date().isoformat()
                    cost = Spend(tokens=reply.usage.tokens, dollars=reply.usage.cost)
                    self._spent[day, reply.account] = self._spent[day, reply.account].plus(cost)

    def settle(self, key: str, request: ModelRequest) -> list[Envelope]:
        """An empty reply that takes the request out of the pool, if it has had its real one."""
        answered = (key, request.id, request.at) in self._replies
        if request.tool and not answered:
            self._tool_calls.add(call_mark(request))
        return [Envelope(REQUESTS, key, ModelReply.to(request))] if answered else []

    def after(self, envelopes: Iterable[Envelope]) -> Iterator[Envelope]:
        """These, with each request that was answered settled at once."""
        for envelope in envelopes:
            yield envelope
            if isinstance(envelope.value, ModelRequest):
                yield from self.settle(envelope.key, envelope.value)

    def unpublished(self, outputs: Iterable[Outgoing]) -> list[Outgoing]:
        return [
            output
            for output in outputs
            if output.topic in self._topics
            for reply in [ModelReply.from_json(output.payload)]
            if (output.key.decode(), reply.id, reply.at) not in self._replies
        ]

    async def mark_tool_calls(self) -> None:
        """One that has no reply may have been made all the same, so it must count as made."""
        for mark in self._tool_calls:
            await RedisLedger(self._shared.store).tally(*mark)

    async def charge_again(self) -> None:
        for (day, account), amount in self._spent.items():
            await RedisLedger(self._shared.store).charge(day, account, amount)


async def repaired_rows(
    repair: Repair, shared: Shared, number: int, offsets: Mapping[str, int]
) -> list[StoredRow]:
    """What a processor's repair changes. Of its own topics, it sees what it has read."""
    processor, changes = shared.processor, []
    state = State(processor.row_types)
    tables = processor.tables_in(processor.declared(repair.tables))
    keys = await shared.store.keys(tables, number)
    published: dict[str, list[Event]] = {key: [] for key in keys}
    for topic in repair.reads if keys else ():
        async for key, value, record in _read(shared, topic, number, 0, set(keys)):
            if topic not in processor.reads or record.offset < offsets.get(topic.name, 0):
                published[key].append(value)
    for key, records in published.items():
        state.load(key, (await shared.store.load(tables, [key]))[0])
        state.select(key)
        repair.mend(processor.over(state.views).of(repair.tables), records)
        state.keep_staged()
        changes += state.take_changes()
    return changes


async def _read(
    shared: Shared, topic: Topic, number: int, since: int, keys: set[str] | None = None
) -> AsyncIterator[tuple[str, Any, ConsumerRecord]]:
    place, seen = (topic.name, number), HighWater()
    async for record in shared.reader.scan(place, await shared.reader.since(place, since)):
        key = (record.key or b"").decode(errors="replace")
        if seen.admits(record.headers) and (keys is None or key in keys):
            with suppress(ValidationError):
                yield key, topic.parse(record.value or b""), record
