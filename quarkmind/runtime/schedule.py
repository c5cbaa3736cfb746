"""Names in order of time."""

import heapq
from collections.abc import Mapping


class Schedule:
    """Each name has one time. Moving one, and finding the earliest, take logarithmic time."""

    __slots__ = ("_heap", "_times")

    def __init__(self, times: Mapping[str, int] | None = None) -> None:
        self._times: dict[str, int] = dict(times or {})
        self._heap: list[tuple[int, str]] = []  # may hold entries since moved or removed
        self._rebuild()

    def set(self, name: str, at: int) -> None:
        if self._times.get(name) != at:
            self._times[name] = at
            heapq.heappush(self._heap, (at, name))
            if len(self._heap) > 2 * len(self._times) + 16:
                self._rebuild()

    def discard(self, name: str) -> None:
        self._times.pop(name, None)

    def first(self) -> tuple[int, str] | None:
        """Of two with one time, the first by name."""
        while self._heap:
            at, name = first = self._heap[0]
            if self._times.get(name) == at:
                return first
            heapq.heappop(self._heap)
        return None

    def _rebuild(self) -> None:
        self._heap = sorted((at, name) for name, at in self._times.items())
