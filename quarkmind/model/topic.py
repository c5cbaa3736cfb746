"""Topics, a record addressed to one, and how they are read: from where, and each record once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from msgspec import Struct
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from quarkmind.model.record import DeadLetter, Event, Tick

_OF_A_TICK = ("at", "type")
_REPLAYED = "history:"
STAMP = "quarkmind"
"""The header on every relayed record: `STORE/PROCESSOR/PARTITION/SEQUENCE`."""
MOVED = "quarkmind-moved"
"""The header on the copy of a record that had been written to another key's partition."""

Headers = Sequence[tuple[str, bytes]]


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
    """The field that holds a record's key. By default an output has its input's key."""

    @property
    def origin(self) -> str:
        """The name by which its users know it."""
        return self.name

    def key_of(self, record: Event, otherwise: str) -> str:
        if not self.keyed_by or type(record) is Tick:
            return otherwise
        return str(getattr(record, self.keyed_by))

    @cached_property
    def kinds(self) -> tuple[type, ...]:
        """The types of record that it holds."""
        return tuple(_members(self.holds))

    @cached_property
    def parse(self) -> Callable[[bytes], Event]:
        """Reads a record, or raises `ValidationError`."""
        hint, others = self.holds, [kind for kind in self.kinds if kind is not Tick]
        is_union = get_origin(hint) in (Union, UnionType)
        if (
            is_union
            and len(others) == 1
            and Tick in get_args(hint)
            and _needs_more_than_a_time(others[0])
        ):
            # By default each type is tried, and the tick's refusal doubles a record's cost.
            hint = Annotated[others[0] | Tick, Field(union_mode="left_to_right")]
        return TypeAdapter(hint).validator.validate_json

    def dated(self, payload: bytes, written: int) -> tuple[Event, bytes]:
        """Another program's record. If it has no time of its own, it gets that of its writing."""
        try:
            return self.parse(payload), payload
        except ValidationError as error:
            if not any(e["type"] == "missing" and e["loc"][-1:] == ("at",) for e in error.errors()):
                raise
        payload = to_json({"at": written} | from_json(payload))
        return self.parse(payload), payload

    def __repr__(self) -> str:
        return self.name


def _needs_more_than_a_time(kind: type[Event]) -> bool:
    """Then no tick can be taken for one of its records."""
    return any(f.is_required() for name, f in kind.model_fields.items() if name not in _OF_A_TICK)


def _members(hint: Any) -> Iterator[Any]:
    if get_origin(hint) is None:
        yield hint
    else:
        for part in get_args(hint)[: 1 if get_origin(hint) is Annotated else None]:
            yield from _members(part)


class Envelope(Struct, eq=False, gc=False):
    """A record with its topic and key. It is serialised at most once."""

    topic: Topic
    key: str
    value: Event
    _payload: bytes | None = None

    @property
    def payload(self) -> bytes:
        if self._payload is None:
            self._payload = self.value.to_json()
        return self._payload

    def __repr__(self) -> str:
        return f"Envelope({self.topic.name}, {self.key!r}, {self.value!r})"


DEAD_LETTERS = Topic("dead.letters", DeadLetter)


class Position(NamedTuple):
    """A place in each partition."""

    kind: Literal["first", "last", "offset", "time"]
    """`first` and `last` count records from either end. `time` is that of writing, in epoch ms."""
    value: int = 0


START = Position("first")
END = Position("last")


class Span(NamedTuple):
    start: Position = START
    stop: Position | None = END
    """The first place that is left out. None follows the topic for ever."""


WHOLE = Span()


class Entry(NamedTuple):
    """A record as its topic holds it, which need not be valid."""

    topic: str
    partition: int
    offset: int
    key: str
    written: int
    payload: bytes

    def event_time(self, value: object) -> int:
        """That of its decoded value, or the time of writing if the value has none."""
        at = value.get("at") if isinstance(value, dict) else None
        return at if type(at) is int else self.written


class Lag(NamedTuple):
    group: str
    topic: str
    partition: int
    current_offset: int
    log_end_offset: int
    lag: int
    consumer_id: str | None
    outbox: int = 0
    """Batches that the group has committed on this partition and not yet published."""


class Outgoing(NamedTuple):
    topic: str
    partition: int
    key: bytes
    payload: bytes
    moved: bool = False


class HighWater(dict[bytes, int]):
    """The highest sequence seen from each source, in one partition of one topic."""

    def admits(self, headers: Headers) -> bool:
        """Whether the record is new. One with no stamp, as other programs write, always is."""
        if stamp := stamp_of(headers):
            source, sequence = stamp
            if sequence <= self.get(source, -1):
                return False
            self[source] = sequence
        return True


def stamp_of(headers: Headers) -> tuple[bytes, int] | None:
    """A relayed record's source and sequence."""
    for name, value in headers:
        if name == STAMP and value:
            source, _, digits = value.rpartition(b"/")
            if digits.isdigit() and len(digits) < 19 and source.isascii():
                return source, int(digits)
    return None


def mover_of(headers: Headers) -> tuple[str, str] | None:
    """The processor and the partition that moved a record here, if one did."""
    if (MOVED, b"") in headers and (stamp := stamp_of(headers)):
        *_, processor, partition = ["", *stamp[0].decode().split("/")]
        return processor, partition
    return None
