"""An index of deadlines, so that time costs only what is due."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from quarkmind.model.durable import Deadline, Windows
from quarkmind.model.record import FOREVER, HOUR, MINUTE, NEVER, SECOND
from quarkmind.model.topic import is_live
from quarkmind.runtime.schedule import Schedule
from quarkmind.runtime.state import Watcher
from quarkmind.streams.processor import Processor

_OLD_FOR_WINDOWS = 2 * SECOND  # they would miss the records that are still on their way
_OLD = 30 * SECOND  # longer than live records take through a window's grace and a model
_OLD_REPLY = 5 * MINUTE  # it bears its request's time, and a model may be slow
_LONGEST_HOLD = HOUR


@dataclass
class Latest:
    """By key, the greatest times of what has just been applied."""

    records: dict[str, int] = field(default_factory=dict)
    replies: dict[str, int] = field(default_factory=dict)


class TimerIndex:
    """The deadlines of one processor, under the keys whose time a runner keeps."""

    def __init__(self, keeps_time_of: Callable[[str], bool]) -> None:
        self._keeps_time_of = keeps_time_of
        self._rows: dict[str, Schedule] = {}  # by key
        self._keys = Schedule()  # by their first deadlines

    def watcher(self, table: str) -> Watcher:
        """What keeps the index in step with one table."""
        return lambda key, name, deadline: self._note(key, f"{table}/{name}", deadline)

    def next_at(self) -> int | None:
        first = self._keys.first()
        return first[0] if first else None

    def pop_due(self, now: int) -> tuple[str, int] | None:
        """Take the key that is due first, with the time of the tick that it is to get."""
        if not (first := self._keys.first()) or first[0] > now:
            return None
        key, at = first[1], now - self._wait(first[1])
        while (row := self._rows[key].first()) and row[0] <= at:
            self._rows[key].discard(row[1])
        self._place(key)
        return key, at

    def _wait(self, key: str) -> int:
        """How long past its deadlines a key is ticked."""
        return 0

    def _note(self, key: str, name: str, deadline: Deadline | None) -> None:
        if deadline is not None and deadline.at < FOREVER and self._keeps_time_of(key):
            if key not in self._rows:
                self._rows[key] = Schedule()
            self._rows[key].set(name, deadline.at)
        elif key in self._rows:
            self._rows[key].discard(name)
            if not self._rows[key].first():
                del self._rows[key]
        self._place(key)

    def _place(self, key: str) -> None:
        if key in self._rows and (first := self._rows[key].first()):
            self._keys.set(key, first[0] + self._wait(key))
        else:
            self._keys.discard(key)


class LiveTimers(TimerIndex):
    """Keeps the wall clock from closing the windows of old records while more are still coming.

    A key whose newest record was old keeps that record's time for `pause`, and then goes on from it
    at the wall clock's pace, for an hour at most. Once no old record has come for `pause`, every
    key catches up.
    """

    def __init__(self, processor: Processor, pause: float) -> None:
        super().__init__(is_live)
        has_windows = any(issubclass(row, Windows) for row in processor.row_types.values())
        self._old = _OLD_FOR_WINDOWS if has_windows else _OLD
        self._pause = int(pause * SECOND)
        self._newest: dict[str, int] = {}
        self._behind: dict[str, int] = {}
        self._catch_up_at = FOREVER

    @property
    def holds_back(self) -> bool:
        return bool(self._behind)

    def saw(self, latest: Latest, now: int) -> None:
        if len(self._newest) > 2 * len(self._rows) + 1000:  # most have no deadline any more
            self._newest = {key: at for key, at in self._newest.items() if key in self._rows}
            self._behind = {key: by for key, by in self._behind.items() if key in self._rows}
        self._hold(latest.records, now, self._old)
        old = {key: at for key, at in latest.replies.items() if now - at > _OLD_REPLY}
        self._hold(old, now, _OLD_REPLY)

    def resume(self, now: int) -> None:
        """After a start. A key whose deadline is long past may be in the middle of a backfill."""
        firsts = ((key, rows.first()) for key, rows in self._rows.items())
        self._hold({key: first[0] for key, first in firsts if first}, now, self._old)
        self._newest.clear()

    def next_at(self) -> int | None:
        at = super().next_at()
        return min(at or FOREVER, self._catch_up_at) if self._behind else at

    def pop_due(self, now: int) -> tuple[str, int] | None:
        if now >= self._catch_up_at:
            behind, self._behind, self._catch_up_at = self._behind, {}, FOREVER
            for key in behind:
                self._place(key)
        return super().pop_due(now)

    def _hold(self, times: Mapping[str, int], now: int, old: int) -> None:
        for key, at in times.items() if self._pause else ():
            if is_old := now - (at := max(at, self._newest.get(key, NEVER))) > old:
                self._catch_up_at = now + self._pause
            if key in self._rows and (first := self._rows[key].first()):
                self._newest[key] = at
                if is_old:
                    most = max(now - first[0], 0) + _LONGEST_HOLD
                    self._behind[key] = min(now - at, most) + min(now - at, self._pause)
                else:
                    self._behind.pop(key, None)
                self._place(key)

    def _wait(self, key: str) -> int:
        return self._behind.get(key, 0)
