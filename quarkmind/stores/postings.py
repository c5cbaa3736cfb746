"""An inverted index in sorted arrays: for each term, the slots that have it and how often."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

_SLOT_BITS = 32
_MOST_RECENT = 64  # slots


class Postings:
    """Merging into the arrays costs time for every posting, so a few new slots wait beside them."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = defaultdict(count().__next__)
        self._keys = np.zeros(0, np.int64)  # the term's id, then the slot; sorted
        self._counts = np.zeros(0, np.uint8)
        self._unsorted: list[NDArray[np.int64]] = []
        self._recent: dict[str, list[tuple[int, int]]] = {}

    @property
    def overdue(self) -> bool:
        """Whether `merge` must come before the next `find`."""
        return len(self._unsorted) > _MOST_RECENT

    def add(self, slot: int, terms: Sequence[str]) -> None:
        ids = np.fromiter(map(self._ids.__getitem__, terms), np.int64, len(terms))
        self._unsorted.append(ids << _SLOT_BITS | slot)
        for term, times in () if self.overdue else Counter(terms).items():
            self._recent.setdefault(term, []).append((slot, min(times, 255)))

    def find(self, term: str) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """Slots that were emptied since the last merge are still among them."""
        first = self._ids.get(term, -1) << _SLOT_BITS
        start, stop = self._keys.searchsorted((first, first + (1 << _SLOT_BITS))).tolist()
        slots, counts = self._keys[start:stop] - first, self._counts[start:stop]
        if recent := self._recent.get(term):
            more, times = zip(*recent, strict=True)
            return np.concatenate((slots, more)), np.concatenate(
                (counts, np.array(times, np.uint8))
            )
        return slots, counts

    def merge(self, filled: NDArray[np.bool_]) -> None:
        """Take in the new slots, and drop the postings of those that are not filled."""
        keys, counts = np.unique(np.concatenate(self._unsorted), return_counts=True)
        places = self._keys.searchsorted(keys)
        keys = np.insert(self._keys, places, keys)
        counts = np.insert(self._counts, places, counts.clip(max=255))
        kept = filled[keys & ((1 << _SLOT_BITS) - 1)]
        self._keys, self._counts = keys[kept], counts[kept]
        self._unsorted, self._recent = [], {}
        if len(self._ids) > 2 * self._terms_in_use():
            self._drop_unused_terms()

    def _terms_in_use(self) -> int:
        return int(np.count_nonzero(np.diff(self._keys >> _SLOT_BITS))) + 1

    def _drop_unused_terms(self) -> None:
        used, ids = np.unique(self._keys >> _SLOT_BITS, return_inverse=True)
        names = list(self._ids)
        kept: Mapping[str, int] = {names[old]: new for new, old in enumerate(used.tolist())}
        self._ids = defaultdict(count(len(kept)).__next__, kept)
        self._keys = ids << _SLOT_BITS | self._keys & ((1 << _SLOT_BITS) - 1)
