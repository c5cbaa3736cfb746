"""An index of deadlines, so that time costs only what is due."""

import heapq
from collections.abc import Callable

from quarkmind.model.durable import Deadline
from quarkmind.model.record import FOREVER
from quarkmind.runtime.state import Watcher


class TimerIndex:
    """The deadlines of one processor, under the keys whose time a runner keeps."""

    def __init__(self, keeps_time_of: Callable[[str], bool]) -> None:
        self._keeps_time_of = keeps_time_of
        self._times: dict[tuple[str, str], int] = {}
        self._heap: list[tuple[int, str, str]] = []  # may hold entries since moved or removed

    def watcher(self, table: str) -> Watcher:
        """What keeps the index in step with one table."""
        return lambda key, name, deadline: self._note(key, f"{table}/{name}", deadline)

    def _note(self, key: str, name: str, deadline: Deadline | None) -> None:
        if deadline is None or deadline.at >= FOREVER or not self._keeps_time_of(key):
            self._times.pop((key, name), None)
        elif self._times.get((key, name)) != deadline.at:
            self._times[key, name] = deadline.at
            heapq.heappush(self._heap, (deadline.at, key, name))
            if len(self._heap) > 2 * len(self._times) + 100:
                self._heap = sorted((at, *row) for row, at in self._times.items())

    def next_at(self) -> int | None:
        while self._heap:
            at, key, name = self._heap[0]
            if self._times.get((key, name)) == at:
                return at
            heapq.heappop(self._heap)
        return None

    def pop_due(self, now: int) -> tuple[str, int] | None:
        """Take the earliest deadline that is due, as its key and its time."""
        at = self.next_at()
        if at is None or at > now:
            return None
        _, key, name = heapq.heappop(self._heap)
        del self._times[key, name]
        return key, at
