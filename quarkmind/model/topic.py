"""Topics, and a record addressed to one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin

from pydantic import TypeAdapter

from quarkmind.model.record import DeadLetter, Event

_REPLAYED = "history:"


def is_live(key: str) -> bool:
    """Whether the wall clock keeps this key's time. A replayed key brings its own ticks."""
    return not key.startswith(_REPLAYED)


def live_key(key: str) -> str:
    return key.removeprefix(_REPLAYED)


def replayed_key(key: str) -> str:
    """Replayed and fed records have keys of their own, so they never mix with live ones."""
    return _REPLAYED + live_key(key)


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    holds: Any
    """An `Event` class, or a discriminated union of them."""
    keyed_by: str | None = None
    """The field that holds the key of a record written here. By default it has its input's key."""

    @cached_property
    def _adapter(self) -> TypeAdapter[Event]:
        return TypeAdapter(self.holds)

    @cached_property
    def kinds(self) -> tuple[type, ...]:
        """The types of record that it holds."""
        return tuple(_members(self.holds))

    def parse(self, payload: bytes) -> Event:
        event: Event = self._adapter.validator.validate_json(payload)
        return event

    def __repr__(self) -> str:
        return self.name


def _members(hint: Any) -> Iterator[type]:
    if get_origin(hint) is None:
        yield hint
    else:
        for part in get_args(hint)[: 1 if get_origin(hint) is Annotated else None]:
            yield from _members(part)


class Envelope:
    """A record with its topic and key. It is serialised at most once."""

    __slots__ = ("_payload", "key", "topic", "value")

    def __init__(self, topic: Topic, key: str, value: Event, payload: bytes | None = None) -> None:
        self.topic = topic
        self.key = key
        self.value = value
        self._payload = payload

    @property
    def payload(self) -> bytes:
        if self._payload is None:
            self._payload = self.value.to_json()
        return self._payload

    def __repr__(self) -> str:
        return f"Envelope({self.topic.name}, {self.key!r}, {self.value!r})"


DEAD_LETTERS = Topic("dead.letters", DeadLetter)
