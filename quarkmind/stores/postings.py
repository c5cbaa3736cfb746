"""An inverted index in sorted arrays: for each term, the slots that have it and how often."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SLOT_BITS = 32
_SLOT_MASK = (1 << _SLOT_BITS) - 1
_MOST_RECENT = 128  # slots


class Found(NamedTuple):
    """Postings of some terms. Those of one slot are in the order of the terms."""

    terms: NDArray[np.int64]
    """Each one's place among the terms that were asked for."""
    slots: NDArray[np.int64]
    counts: NDArray[np.uint8]


class Postings:
    """Merging into the arrays costs time for every posting, so a few new slots wait beside them."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = defaultdict(count().__next__)
        self._keys = np.zeros(0, np.int64)  # the term's id, then the slot; sorted
        self._counts = np.zeros(0, np.uint8)
        self._recent = array("q")  # keys, unsorted and with repeats
        self._recent_slots = 0

    @property
    def overdue(self) -> bool:
        """Whether a `merge` would pay before the next `find`."""
        return self._recent_slots > _MOST_RECENT

    def add(self, slot: int, terms: Sequence[str]) -> None:
        ids = self._ids
        self._recent.extend([ids[term] << _SLOT_BITS | slot for term in terms])
        self._recent_slots += 1

    def find(self, terms: Sequence[str]) -> Found:
        """Slots that were emptied since the last merge are still among them."""
        firsts = np.array([self._ids.get(term, -1) for term in terms], np.int64) << _SLOT_BITS
        found_keys, found_counts = [self._keys[:0]], [self._counts[:0]]
        places: list[int] = []
        for keys, counts in ((self._keys, self._counts), self._sorted_recent()):
            starts, stops = keys.searchsorted((firsts, firsts + _SLOT_MASK)).tolist()
            for place, (start, stop) in enumerate(zip(starts, stops, strict=True)):
                if start < stop:
                    places.append(place)
                    found_keys.append(keys[start:stop])
                    found_counts.append(counts[start:stop])
        return Found(
            np.array(places, np.int64).repeat([*map(len, found_keys[1:])]),
            np.concatenate(found_keys) & _SLOT_MASK,
            np.concatenate(found_counts),
        )

    def merge(self, filled: NDArray[np.bool_]) -> None:
        """Take in the new slots, and drop the postings of those that are not filled."""
        keys, counts = self._sorted_recent()
        places = self._keys.searchsorted(keys)
        keys = np.insert(self._keys, places, keys)
        counts = np.insert(self._counts, places, counts)
        kept = filled[keys & _SLOT_MASK]
        self._keys, self._counts = keys[kept], counts[kept]
        self._recent, self._recent_slots = array("q"), 0
        if len(self._ids) > 2 * self._terms_in_use():
            self._drop_unused_terms()

    def _sorted_recent(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        keys, counts = np.unique(np.frombuffer(self._recent, np.int64), return_counts=True)
        return keys, np.minimum(counts, 255).astype(np.uint8)

    def _terms_in_use(self) -> int:
        return int(np.count_nonzero(np.diff(self._keys >> _SLOT_BITS))) + 1

    def _drop_unused_terms(self) -> None:
        used, ids = np.unique(self._keys >> _SLOT_BITS, return_inverse=True)
        names = list(self._ids)
        kept: Mapping[str, int] = {names[old]: new for new, old in enumerate(used.tolist())}
        self._ids = defaultdict(count(len(kept)).__next__, kept)
        self._keys = ids << _SLOT_BITS | self._keys & _SLOT_MASK
