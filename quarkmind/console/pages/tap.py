"""Tap: the latest records that `quarkmind tap` would print, less those with erased words."""

import heapq
import json
import shlex
from collections import Counter
from contextlib import aclosing
from typing import Any, NamedTuple

from quarkmind.console.pages.visit import Content, Visit
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.topic import Entry, Position, Span
from quarkmind.runtime.topology import TOPICS, choose
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.erased import Erasures
from quarkmind.services.chat.messages import Wanted, lines
from quarkmind.services.operate.conditions import Condition, by_name, learn_names
from quarkmind.services.operate.entries import cut_fields, decode, fields_of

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
        "records": await _without_erased_posts(backend, found.matches),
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
    erasures, keys, sample = Erasures(backend), Counter[str](), dict[str, Any]()
    newest: list[tuple[int, int, int, Tapped]] = []
    async with aclosing(backend.read([topic], _last(depth))) as entries:
        async for entry in entries:
            keys[entry.key] += 1
            if key in (None, entry.key):
                value = decode(entry.payload)
                if isinstance(value, dict) and len(value) >= len(sample):
                    sample = value
                if all(holds(value) for holds in conditions):
                    erased = await erasures.of(entry.key)
                    if not erased.may_be_in(entry, value):
                        keep = heapq.heappush if len(newest) < _SHOWN else heapq.heappushpop
                        keep(
                            newest,
                            (entry.written, entry.offset, entry.partition, Tapped(entry, value)),
                        )
    return _Reading([one[-1] for one in sorted(newest, reverse=True)], keys, sample)


async def _without_erased_posts(backend: Backend, records: list[Tapped]) -> list[Tapped]:
    """A character's post does not list whose words it repeats. So one from before an erasure is
    shown only if history, from which those were erased, still has it."""
    erasures, doubtful = Erasures(backend), set()
    for entry, value in records:
        match value:
            case {"id": str(post), "author": {"bot": True}} if entry.topic == EVENTS.name:
                times = (await erasures.of(entry.key)).times
                if any(entry.written <= at for at in times):
                    doubtful.add((entry.key, post))
    for key in {key for key, _ in doubtful}:
        held = lines(backend, key, Wanted(ids=[post for _, post in doubtful]))
        doubtful -= {(key, said.id) async for said, _ in held if not said.erased}
    return [one for one in records if (one.entry.key, one.message) not in doubtful]


def _in_full(value: Any) -> str:
    match value:
        case str():
            return value
        case [{"content": str()}, *_]:  # a prompt
            return "\n\n".join(
                f"{name}: {_in_full(x)}" for part in value for name, x in fields_of(part)
            )
    return json.dumps(value, ensure_ascii=False)
