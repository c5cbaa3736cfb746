"""Topics, and a record addressed to one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from quarkmind.model.record import DeadLetter, Event


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    holds: Any
    """An `Event` class, or a discriminated union of them."""

    @cached_property
    def _adapter(self) -> TypeAdapter[Event]:
        return TypeAdapter(self.holds)

    def parse(self, payload: bytes) -> Event:
        event: Event = self._adapter.validator.validate_json(payload)
        return event

    def __repr__(self) -> str:
        return self.name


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
