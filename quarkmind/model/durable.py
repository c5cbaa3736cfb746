"""The rows in which the durable operators keep their state."""

from typing import ClassVar, Generic, NamedTuple, TypeVar

from pydantic import Field

from quarkmind.model.provenance import Sources
from quarkmind.model.record import FOREVER, NEVER, Event, Record
from quarkmind.model.struct_row import StructRow
from quarkmind.model.topic import Topic

T = TypeVar("T")


class Time(StructRow, frozen=True):
    """The one row of a key's clock."""

    now: int


class Deadline(Record):
    """A row that falls due. The runner sends its key a `Tick` then, whichever table holds it."""

    waits_for_runner: ClassVar[bool] = False
    """Whether only that tick makes it due, and not a later record that brings the time on."""

    at: int = FOREVER


class Due(Event):
    """The base of a timer's payload. Both times are filled in when it fires."""

    at: int = Field(0, exclude=True)
    until: int = Field(0, exclude=True)
    """Where the clock is heading, which is far past `at` after a gap."""


Payload = TypeVar("Payload", bound=Due)


class Timer(Deadline, Generic[Payload]):
    payload: Payload


class Burst(Deadline, Generic[T]):
    """What `debounce` has gathered."""

    since: int
    items: tuple[T, ...]


class Use(NamedTuple):
    at: int
    tags: tuple[str, ...] = ()


class Uses(Record):
    """What has lately counted against a rate limit, oldest first."""

    uses: tuple[Use, ...] = ()


class Limited(Uses, Deadline, Generic[T]):
    """The row of `rate_limit`, with the records that wait for a slot."""

    waiting: tuple[T, ...] = ()


class Cooldown(Record):
    since: int = NEVER
    rank: int = 0
    times: int = 0
    """How often it has been started since it was last reset."""


class Watermark(Record):
    """How far windows have closed. It is what makes a record late."""

    closed: int = NEVER
    """A window that ends at or before this takes no more records."""
    emitted: int = NEVER
    """The latest end of a session that has closed."""


class Panes(Record, Generic[T]):
    """The open panes of an aggregation that only its group's own records move on."""

    panes: dict[int, T] = {}
    """Aligned panes go by their number since the epoch, and the others by their start."""
    at: int = FOREVER
    """When the first open window closes."""
    grace: int = 0
    """How long that is after its end. The operator's may have changed since."""
    ends: dict[int, int] = {}
    """Of sessions that have a grace, by their start."""
    mark: Watermark | None = None
    """That of a group with a clock of its own. `Windows` share their key's."""


class Windows(Panes[T], Deadline, Generic[T]):
    """The open panes of an aggregation whose windows also close in silence."""


class Held(Record):
    """Conditions that hold now."""

    since: dict[str, int] = {}
    standing: tuple[str, ...] = ()
    """Those that have held for long enough."""


class Pending(Deadline, Generic[T]):
    """A request that awaits its reply."""

    waits_for_runner: ClassVar[bool] = True  # the reply may be waiting in another topic

    request: T


class Late(Event):
    """Notes a record that came after a window of its time had closed."""

    worded = ("value",)
    table: str
    group: str
    closed: int
    """Windows had closed up to this time."""
    value: str = ""
    """The record as JSON, if it is an event."""
    sources: Sources = ()


LATE_RECORDS = Topic("late.records", Late)
