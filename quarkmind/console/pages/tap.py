"""Tap: the latest records that `quarkmind tap` would print."""

import heapq
import json
import shlex
from collections import Counter
from contextlib import aclosing
from typing import Any, NamedTuple

from quarkmind.console.pages.visit import Content, Visit
from quarkmind.model.topic import Entry, Position, Span
from quarkmind.runtime.topology import TOPICS, choose
from quarkmind.services.backend.entries import cut_fields, decode, fields_of
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.retractions import Retractions
from quarkmind.services.operate.conditions import Condition, by_name, learn_names

USUAL_TOPIC = "chat.attention"
_SHOWN, _EXAMPLES, _SUMMARY = 50, 6, 10
_DEPTHS = (2000, 50_000)  # records of each partition; it goes deeper while it has too few


class Tapped(NamedTuple):
    entry: Entry
    value: Any

    @property
    def at(self) -> int:
        return self.entry.event_time(self.value)

    @property
    def summary(self) -> list[tuple[str, str]]:
        """Its first fields. Sources are for erasure, and not for reading."""
        fields = cut_fields(self.value)
        return [x for x in fields if x[0] not in ("at", "sources") and x[1] != "false"][:_SUMMARY]

    @property
    def fields(self) -> list[tuple[str, str]]:
        return [(name, _in_full(value)) for name, value in fields_of(self.value)]

    @property
    def message(self) -> str | None:
        """The message that it is about."""
        match self.value:
            case {"message": str(one)} | {"type": "message", "id": str(one)}:
                return one
            case {"asked": [str(one), *_]} | {"messages": [str(one), *_]}:
                return one
        return None


class _Reading(NamedTuple):
    matches: list[Tapped]
    """The newest first."""
    keys: Counter[str]
    sample: dict[str, Any]
    """The record under the key that has the most fields, matching or not."""


async def content(visit: Visit) -> Content:
    backend, key = visit.backend, visit.given("key")
    topic = choose(visit.given("topic") or USUAL_TOPIC, TOPICS, "topic")
    filters = [text.strip() for text in visit.query.get("where", "").split(",") if text.strip()]
    conditions = list(map(Condition, filters))
    for depth in _DEPTHS:
        await learn_names(backend, by_name(conditions, [topic]), _last(4 * depth), key)
        found = await _read(backend, topic, depth, key, conditions)
        # Well under its depth, it has read all there is. A few repeats may have been dropped.
        if (whole := 2 * found.keys.total() < depth) or len(found.matches) == _SHOWN:
            break
    flags = [*(["-k", key] if key else []), *(x for text in filters for x in ("-w", text))]
    return {
        "topic": topic,
        "records": found.matches,
        "full": len(found.matches) == _SHOWN,
        "depth": None if whole else depth,
        "keys": [name for name, _ in found.keys.most_common(_EXAMPLES)],
        "fields": [name for name, _ in fields_of(found.sample) if name][: 2 * _SUMMARY],
        "command": shlex.join(["quarkmind", "tap", topic, "-e", *flags]),
    }


def _last(count: int) -> Span:
    return Span(Position("last", count))


async def _read(
    backend: Backend, topic: str, depth: int, key: str | None, conditions: list[Condition]
) -> _Reading:
    keys, sample = Counter[str](), dict[str, Any]()
    newest: list[tuple[int, int, int, Tapped]] = []
    async with aclosing(Retractions(backend).read([topic], _last(depth))) as entries:
        async for entry in entries:
            keys[entry.key] += 1
            if key in (None, entry.key):
                value = decode(entry.payload)
                if isinstance(value, dict) and len(value) >= len(sample):
                    sample = value
                if all(holds(value) for holds in conditions):
                    keep = heapq.heappush if len(newest) < _SHOWN else heapq.heappushpop
                    keep(
                        newest, (entry.written, entry.offset, entry.partition, Tapped(entry, value))
                    )
    return _Reading([one[-1] for one in sorted(newest, reverse=True)], keys, sample)


def _in_full(value: Any) -> str:
    match value:
        case str():
            return value
        case [{"content": str()}, *_]:  # a prompt
            return "\n\n".join(
                f"{name}: {_in_full(x)}" for part in value for name, x in fields_of(part)
            )
    return json.dumps(value, ensure_ascii=False)
