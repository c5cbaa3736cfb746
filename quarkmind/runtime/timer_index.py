"""An index of deadlines, so that time costs only what is due."""

import heapq

from quarkmind.model.chat.events import HISTORY
from quarkmind.model.durable import Deadline
from quarkmind.model.record import FOREVER
from quarkmind.runtime.state import Watcher


class TimerIndex:
    """The deadlines of one processor, either the live ones or those of history."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._times: dict[tuple[str, str], int] = {}
        self._heap: list[tuple[int, str, str]] = []  # may hold entries since moved or removed

    def watcher(self, table: str) -> Watcher:
        """What keeps the index in step with one table."""
        return lambda key, name, deadline: self._note(key, f"{table}/{name}", deadline)

    def _note(self, key: str, name: str, deadline: Deadline | None) -> None:
        if deadline is None or not self._is_ours(key, deadline):
            self._times.pop((key, name), None)
        elif self._times.get((key, name)) != deadline.at:
            self._times[key, name] = deadline.at
            heapq.heappush(self._heap, (deadline.at, key, name))
            if len(self._heap) > 2 * len(self._times) + 100:
                self._heap = sorted((at, *row) for row, at in self._times.items())

    def _is_ours(self, key: str, deadline: Deadline) -> bool:
        if deadline.at >= FOREVER:
            return False
        if deadline.live is None:  # a replay keeps time only for the keys that it replays
            return not (self._live and key.startswith(HISTORY))
        return deadline.live == self._live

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
