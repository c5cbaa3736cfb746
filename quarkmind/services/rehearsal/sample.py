"""An even sample of a stream of unknown length."""

from typing import Generic, TypeVar

Item = TypeVar("Item")


class EvenSample(Generic[Item]):
    """Gives `size` items at about even steps, with the first and the last. Holds twice as many."""

    def __init__(self, size: int) -> None:
        self.total = 0
        self._size, self._step = size, 1
        self._kept: list[Item] = []

    def add(self, item: Item) -> None:
        self._last = item
        if self.total % self._step == 0:
            self._kept.append(item)
            if len(self._kept) > 2 * self._size:
                del self._kept[1::2]
                self._step *= 2
        self.total += 1

    def items(self) -> list[Item]:
        kept = [*self._kept, self._last] if (self.total - 1) % self._step else self._kept
        if len(kept) <= self._size:
            return list(kept)
        return [kept[round(n * (len(kept) - 1) / (self._size - 1))] for n in range(self._size)]
