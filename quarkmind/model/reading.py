"""Reading topics from outside the processors: where to start and stop, and what comes back."""

from typing import Literal, NamedTuple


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
