"""What Kafka shows to be answered already, so that a recovery neither pays nor posts twice."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from quarkmind.model.chat.tables import Decision, Line
from quarkmind.model.chat.topics import INTENTS, OBSERVATIONS
from quarkmind.model.durable import Burst, Pending
from quarkmind.model.llm import REQUESTS, STOCK, ModelReply, ModelRequest
from quarkmind.model.spend import Spend, call_mark
from quarkmind.model.stamp import HighWater, Outgoing, stamp_of
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope, Topic
from quarkmind.runtime.kafka.computation import Shared
from quarkmind.stores.redis.ledger import RedisLedger

_BURSTS, _DECISIONS = "chat.core.bursts", "chat.decisions"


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


async def answered_mentions(
    shared: Shared, number: int, offsets: Mapping[str, int]
) -> list[StoredRow]:
    """The changes that stop `chat` from waiting to answer what it has answered.

    Rows rebuilt from part of the records can group and number decisions otherwise than the first
    time, and then miss their intents.
    """
    keys = await shared.store.keys([_BURSTS, _DECISIONS], number)
    if not keys:
        return []
    asked, settled = {}, set[tuple[str, str, str]]()
    async for key, seen, _ in _read(shared, OBSERVATIONS, number, 0, set(keys)):
        asked[key, seen.id] = {(key, seen.character, message) for message in seen.asked}
    async for key, intent, record in _read(shared, INTENTS, number, 0, set(keys)):
        if record.offset < offsets.get(INTENTS.name, 0):
            settled |= asked.pop((key, intent.decision), set())
    under_way = set().union(*asked.values())

    def left(row: StoredRow, lines: Iterable[Line], *gone: set[Any]) -> tuple[Line, ...]:
        character = row.name.partition("/")[2]
        return tuple(x for x in lines if all((row.key, character, x.id) not in g for g in gone))

    changes = []
    for key in keys:
        for row in (await shared.store.load([_BURSTS, _DECISIONS], [key]))[0]:
            if row.table == _BURSTS:
                burst = Burst[Line].from_json(row.payload or b"")
                items = left(row, burst.items, settled, under_way)
                changes.append(
                    row._replace(payload=burst.but(items=items).to_json() if items else None)
                )
            elif not left(
                row, Pending[Decision].from_json(row.payload or b"").request.asked, settled
            ):
                changes.append(row._replace(payload=None))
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
