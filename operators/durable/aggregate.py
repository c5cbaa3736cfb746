"""Windowed folds, and the shapes of their windows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from reactivex import compose

from quarkmind.model.durable import Deadline, Panes, Windows
from quarkmind.model.record import FOREVER, Tick
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import EVENT_TIME, At, By, T, one_group
from quarkmind.operators.durable.timers import when_due
from quarkmind.operators.stage import Kinds, Operator, as_tuple, declare, on

A = TypeVar("A")


@dataclass(frozen=True)
class Hopping:
    """Windows of `size`, one ending every `step` from the epoch. Each step is one pane."""

    size: int
    step: int

    def __post_init__(self) -> None:
        _whole(self)
        if not 0 < self.step <= self.size or self.size % self.step:
            raise ValueError("a window's size must be a whole number of steps, at least 1")

    def panes_at(self, panes: Mapping[int, A], at: int) -> dict[int, A]:
        """Those in the latest window that holds this time."""
        first = at // self.step - self.size // self.step
        return {number: pane for number, pane in panes.items() if number > first}


@dataclass(frozen=True)
class Tumbling:
    """Windows of `size`, end to end from the epoch.

    If not `aligned`, the first starts with the first record. The record that reaches a window's end
    is then its last, and the next window starts at that record's time.
    """

    size: int
    aligned: bool = True

    def __post_init__(self) -> None:
        _whole(self)
        if self.size < 1:
            raise ValueError("a window's size must be at least 1")


@dataclass(frozen=True)
class Session:
    """A window from a first record until `gap` passes without one."""

    gap: int = FOREVER

    def __post_init__(self) -> None:
        _whole(self)


def _whole(shape: object) -> None:
    """Lengths such as `1.5 * HOUR` are floats."""
    for name, value in vars(shape).items():
        if isinstance(value, float):
            object.__setattr__(shape, name, int(value))


Shape: TypeAlias = Hopping | Tumbling | Session


@dataclass(slots=True)
class Window(Generic[T, A]):
    group: str
    start: int
    end: int
    panes: dict[int, A]
    """A hopping window has one for each step that had records. The others have just one."""
    record: T | None = None
    """The record that changed it, or that was its last. None if time alone closed it."""

    @property
    def value(self) -> A:
        """The fold of a tumbling or a session window."""
        (value,) = self.panes.values()
        return value


def aggregate(
    kind: Kinds[T],
    table: Table[Any],
    shape: Shape,
    *,
    by: By[T] = one_group,
    zero: Callable[[T], A],
    add: Callable[[A, T], A],
    emit: Literal["close", "change", "never"] = "close",
    full: Callable[[A, T], object] | None = None,
    at: At[T] = EVENT_TIME,
    row: type[Panes[Any]] = Windows,
) -> Operator:
    """Fold a group's records into windows, and emit each `Window` as it closes or changes.

    With "never", the table is there for other stages to read.
    `zero` starts a pane, given the record that opens it. `full` closes a session or an unaligned
    window early, with the record just added. Records pass on, after the windows that they close.
    A late record counts in the open window. `row` is the table's row type: `Windows` also closes
    on ticks, and `Panes` only on the group's own records, as a clock of its own needs.
    """
    if isinstance(shape, Tumbling) and shape.aligned:
        shape = Hopping(shape.size, shape.size)
    if full and isinstance(shape, Hopping):
        raise ValueError("aggregate: an aligned window cannot close early")
    empty, chained = row(), isinstance(shape, Tumbling)

    def window(group: str, state: Panes[A], end: int, record: T | None = None) -> Window[T, A]:
        start = end - shape.size if isinstance(shape, Hopping) else min(state.panes)
        return Window(group, start, end, state.panes, record)

    def close_due(group: str, until: int) -> Iterator[Window[T, A]]:
        while (state := table.get(group)) and state.at <= until:
            if isinstance(shape, Hopping) and (left := shape.panes_at(state.panes, state.at)):
                table[group] = state.but(panes=left, at=state.at + shape.step)
            else:
                del table[group]
            if emit == "close":
                yield window(group, state, state.at)

    def opened(state: Panes[A], now: int) -> tuple[int, int]:
        """The pane for a record at this time, and when the window will close."""
        if isinstance(shape, Hopping):
            end = state.at if state.panes else (now // shape.step + 1) * shape.step
            return end // shape.step - 1, end
        start = next(iter(state.panes), now)
        if isinstance(shape, Session):
            return start, max(min(now + shape.gap, FOREVER), state.at if state.panes else now)
        return start, start + shape.size

    def fold(record: T) -> Iterator[T | Window[T, A]]:
        group, now = by(record), at(record)
        if (stored := table.get(group)) and stored.at <= now and not chained:
            yield from close_due(group, now)
            stored = table.get(group)
        state = stored or empty
        pane, end = opened(state, now)
        before = state.panes.get(pane)
        value = add(zero(record) if before is None else before, record)
        if value is not before or end != state.at:
            state = table[group] = state.but(panes=state.panes | {pane: value}, at=end)
        if (chained and now >= end) or (full and full(value, record)):
            if isinstance(shape, Tumbling):
                table[group] = state.but(panes={now: zero(record)}, at=now + shape.size)
            else:
                del table[group]
            if emit != "never":
                yield window(group, state, now, record)
        elif emit == "change":
            yield window(group, state, end, record)
        yield record

    def close(group: str, state: Panes[A], _: Tick) -> Iterator[Window[T, A]]:
        return close_due(group, state.at)

    emits = (*as_tuple(kind), *([] if emit == "never" else [Window]))
    steps = [on(kind, fold), *([when_due(table, close)] if issubclass(row, Deadline) else [])]
    return declare("aggregate", compose(*steps), emits, table)
