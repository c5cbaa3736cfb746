"""Which windows a record counts in, and when they close, for each shape."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, TypeVar

from quarkmind.model.durable import Deadline, Late, Panes, Watermark
from quarkmind.model.provenance import sources_in
from quarkmind.model.record import FOREVER, Event, Record, Tick
from quarkmind.model.table import Table, scanned
from quarkmind.operators.durable.common import At, By, T
from quarkmind.operators.durable.timers import due_by
from quarkmind.operators.stage import Guarded

A = TypeVar("A")

_NO_MARK = Watermark()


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


@dataclass
class Folding(ABC):
    """What the shapes have in common: the watermark, and what it closes."""

    table: Table[Any]
    empty: Panes[Any]
    shape: Any
    grace: int
    by: By[Any]
    at: At[Any]
    zero: Callable[[Any], Any]
    add: Callable[[Any, Any], Any]
    merge: Any
    full: Callable[[Any, Any], object] | None
    emit: str

    def __post_init__(self) -> None:
        self._by_key = isinstance(self.empty, Deadline)
        self._rows = scanned(self.table)
        self._step: int = getattr(self.shape, "step", 1)

    def take(self, record: object) -> Iterator[object]:
        group, now = self.by(record), self.at(record)
        mark, believed = self._mark(group), True
        if self._by_key and (
            now > (horizon := self._rows.windowing.horizon) or mark.closed > horizon
        ):
            # One wrong clock must not make all of a key's other records late.
            mark = _NO_MARK if now <= horizon else mark
            believed = mark is _NO_MARK or mark.closed > horizon
        # In whole steps, so that most records leave an aligned window's watermark as it is.
        if believed and (closed := (now - self.grace) // self._step * self._step) > mark.closed:
            for window in self._closed_by(group, closed + self.grace):
                mark = mark.but(emitted=max(mark.emitted, window.end))
                yield from self._handed_on(window)
            self._keep_mark(mark := mark.but(closed=closed))
        yield from self.count(group, self.table.get(group, self.empty), mark, record, now)
        yield record

    def close_on_tick(self, group: str, state: Panes[Any], _: Tick) -> Iterator[object]:
        """The watermark moves to the window's end, and not to the tick, which may be years on."""
        for window in self._close(group, state):
            if window.end > (mark := self._mark(group)).emitted:
                self._keep_mark(Watermark(closed=max(mark.closed, window.end), emitted=window.end))
            yield from self._handed_on(window)

    @abstractmethod
    def count(
        self, group: str, state: Panes[Any], mark: Watermark, record: object, now: int
    ) -> Iterator[object]:
        """Add a record to its windows."""

    @abstractmethod
    def without_first(self, group: str, state: Panes[Any]) -> Window[Any, Any] | None:
        """Take the first window out of the table. If it is not due after all, postpone the row.

        An erasure may have taken the one that was, or the grace may have been raised.
        """

    def _handed_on(self, window: Window[Any, Any]) -> Iterator[object]:
        if self.emit == "close":
            guard = self._rows.windowing.guard if self._by_key else None
            yield Guarded(window, guard(self._rows.name, window)) if guard else window

    def _close(self, group: str, state: Panes[Any]) -> Iterator[Window[Any, Any]]:
        if not state.panes:  # an erasure has taken them
            del self.table[group]
        elif window := self.without_first(group, state):
            yield window

    def _closed_by(self, group: str, time: int) -> Iterator[Window[Any, Any]]:
        if self._by_key:
            for due, state in due_by(self.table, time):
                yield from self._close(due, state)
        else:
            while (state := self.table.get(group)) and state.at <= time:
                yield from self._close(group, state)

    def _write(self, group: str, state: Panes[Any], mark: Watermark, **changes: object) -> None:
        self.table[group] = state.but(
            **changes, grace=self.grace, mark=None if self._by_key else mark
        )

    def _mark(self, group: str) -> Watermark:
        if self._by_key:
            mark: Watermark = self._rows.windowing.marks.get(self._rows.name, _NO_MARK)
            return mark
        return self.table.get(group, self.empty).mark or _NO_MARK

    def _keep_mark(self, mark: Watermark) -> None:
        if self._by_key:
            self._rows.windowing.marks[self._rows.name] = mark

    def _late(self, group: str, mark: Watermark, record: object, now: int) -> Late:
        value = record.to_json().decode() if isinstance(record, Event) else ""
        about = {"table": self._rows.name, "group": group, "closed": mark.closed}
        at = record.at if isinstance(record, Event) else now
        return Late(at=at, value=value, sources=sources_in(record), **about)


class Aligned(Folding):
    """Tumbling and hopping windows. A pane is named by its number since the epoch."""

    def count(
        self, group: str, state: Panes[Any], mark: Watermark, record: object, now: int
    ) -> Iterator[object]:
        step, size = self._step, self.shape.size
        pane = now // step
        end = max(pane * step, mark.closed) + step  # of its first window that is still open
        in_none = end > pane * step + size
        if in_none or (end > pane * step + step and self.emit == "close"):
            yield self._late(group, mark, record, now)
        if in_none:
            return
        before = state.panes.get(pane)
        value = self.add(self.zero(record) if before is None else before, record)
        if _is_new(value, before) or not (self._by_key or mark is state.mark):
            panes = state.panes | {pane: value}
            self._write(
                group, state, mark, panes=panes, at=min(state.at - state.grace, end) + self.grace
            )
        if self.emit == "change":
            yield self._window(group, self.table[group], end, record)

    def combine(self, records: Sequence[object]) -> int:
        """Add the first records that fall in open panes and close nothing, with a write a pane."""
        step, closed, horizon = self._step, self._mark("").closed, self._rows.windowing.horizon
        start = -(-closed // step) * step
        stop = min(closed // step * step + step + self.grace, horizon + 1)
        folds: dict[tuple[str, int], list[Any]] = {}
        by, at, add, taken = self.by, self.at, self.add, 0
        for record in records:
            if not start <= (now := at(record)) < stop:
                break
            if (values := folds.get(place := (by(record), now // step))) is None:
                state = self.table.get(place[0], self.empty)
                if state.grace != self.grace or state.panes.get(place[1]) is None:
                    break
                values = folds[place] = [state.panes[place[1]]]
                hash(values[0])  # raises if `add` could change it in place, which cannot be undone
            elif values[-1] is None:  # which starts its pane again
                break
            values.append(add(values[-1], record))
            taken += 1
        last = {place: _read_back(self.table[place[0]], its[1:]) for place, its in folds.items()}
        for (group, pane), value in last.items():
            state = self.table[group]
            self.table[group] = state.but(panes=state.panes | {pane: value})
        return taken

    def without_first(self, group: str, state: Panes[Any]) -> Window[Any, Any] | None:
        step = self._step
        end = max(state.at - state.grace, (min(state.panes) + 1) * step)
        if end + self.grace > state.at:
            self.table[group] = state.but(at=end + self.grace, grace=self.grace)
            return None
        if left := self.shape.panes_at(state.panes, end):
            following = max(end, min(left) * step) + step
            self.table[group] = state.but(panes=left, at=following + self.grace, grace=self.grace)
        else:
            del self.table[group]
        return self._window(group, state, end)

    def _window(
        self, group: str, state: Panes[Any], end: int, record: object = None
    ) -> Window[Any, Any]:
        start, step = end - self.shape.size, self._step
        panes = {n: state.panes[n] for n in sorted(state.panes) if start <= n * step < end}
        return Window(group, start, end, panes, record)


class Sessions(Folding):
    """A pane is named by its session's start. Only with a grace can several be open."""

    def count(
        self, group: str, state: Panes[Any], mark: Watermark, record: object, now: int
    ) -> Iterator[object]:
        ends, until = self._ends(state), min(now + self.shape.gap, FOREVER)
        joined = [start for start in sorted(ends) if start < until and now < ends[start]]
        start, end = min([now, *joined]), max([until, *(ends[one] for one in joined)])
        # Unless an open session covers it, it may belong to one that has been emitted.
        if not (joined and joined[0] <= now) and (now < mark.emitted or end <= mark.closed):
            yield self._late(group, mark, record, now)
            return
        folds = [state.panes[one] for one in joined] or [self.zero(record)]
        value = self.add(reduce(self.merge, folds), record)
        if self.full and self.full(value, record):
            self.table.pop(group, None)
            if self.emit != "never":
                yield Window(group, start, now, {start: value}, record)
            return
        ends = {one: ends[one] for one in ends if one not in joined} | {start: end}
        self._keep(group, state.but(panes=state.panes | {start: value}), mark, ends)
        if self.emit == "change":
            yield Window(group, start, end, {start: value}, record)

    def without_first(self, group: str, state: Panes[Any]) -> Window[Any, Any] | None:
        ends = self._ends(state)
        if ends[start := min(ends)] + self.grace > state.at:
            self._keep(group, state, state.mark or _NO_MARK, ends)
            return None
        end = ends.pop(start)
        if ends:
            self._keep(group, state, state.mark or _NO_MARK, ends)
        else:
            del self.table[group]
        return Window(group, start, end, {start: state.panes[start]})

    def _ends(self, state: Panes[Any]) -> dict[int, int]:
        return {start: state.ends.get(start, state.at - state.grace) for start in state.panes}

    def _keep(self, group: str, state: Panes[Any], mark: Watermark, ends: dict[int, int]) -> None:
        panes, at = {start: state.panes[start] for start in ends}, min(ends.values()) + self.grace
        listed = ends if self.grace or len(ends) > 1 else {}
        self._write(group, state, mark, panes=panes, ends=listed, at=min(at, FOREVER))


class Chained(Folding):
    """Unaligned windows. The record that reaches one's end is its last, and starts the next."""

    def count(
        self, group: str, state: Panes[Any], mark: Watermark, record: object, now: int
    ) -> Iterator[object]:
        start, size = next(iter(state.panes), now), self.shape.size
        if now < (start if state.panes else mark.emitted):
            yield self._late(group, mark, record, now)
            return
        before = state.panes.get(start)
        value = self.add(self.zero(record) if before is None else before, record)
        if now >= start + size or (self.full and self.full(value, record)):
            self.table[group] = state.but(panes={now: self.zero(record)}, at=now + size)
            if self.emit != "never":
                yield Window(group, start, now, {start: value}, record)
            return
        if _is_new(value, before):
            self.table[group] = state.but(panes={start: value}, at=start + size)
        if self.emit == "change":
            yield Window(group, start, start + size, {start: value}, record)

    def without_first(self, group: str, state: Panes[Any]) -> Window[Any, Any]:
        del self.table[group]
        return Window(group, min(state.panes), state.at, state.panes)

    def _closed_by(self, group: str, time: int) -> Iterator[Window[Any, Any]]:
        return iter(())


def _is_new(value: object, before: object) -> bool:
    """Whether a fold must be written. `add` may have changed a container in place."""
    return value is not before or isinstance(value, list | dict | set)


def _read_back(state: Panes[A], folds: list[A]) -> A:
    """The last fold, as stored. Raises unless each would have come back from the store unchanged.

    Otherwise a result could depend on where a batch happened to end.
    """
    trial = state.but(panes=dict(enumerate(folds)))
    stored = [*state.from_json(trial.to_json()).panes.values()]
    if isinstance(stored[0], Record):  # whose own comparison takes ten times as long
        same = [*map(vars, stored)] == [*map(vars, folds)]
    else:
        same = stored == folds
    if not same:
        raise ValueError("a fold changes as it is stored")
    return stored[-1]
