"""A search index in memory: BM25 over terms, and cosine similarity over vectors."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quarkmind.model.search import IndexEntry, Searchable
from quarkmind.stores.postings import Postings

Scores = NDArray[np.float64]

_SATURATION, _LENGTH_PENALTY = 1.2, 0.75  # BM25's k1 and b
_COMMONEST = 0.15  # of the weight of a term in one row; a product's name is on all its pages
_MEANING = 0.75  # its share of a blended score
_BLOCK = 1024  # vectors widened at a time, which fit in the processor's cache
_ROW = np.dtype([("number", np.int64), ("length", np.int32), ("scope", np.int32), ("norm", float)])


class _Matches(NamedTuple):
    """The postings of some terms, ready to be weighted."""

    rarity: dict[str, float]
    """By term, in the order that `terms` counts them in."""
    terms: NDArray[np.int64]
    slots: NDArray[np.int64]
    saturated: Scores


class TextIndex:
    """Each row has a slot in some arrays. A slot that is emptied is used again after a merge."""

    def __init__(self) -> None:
        self._entries: dict[int, IndexEntry] = {}
        self._changes: dict[int, Searchable | None] = {}  # applied together, when next needed
        self._slots: dict[int, int] = {}
        self._fingerprints: dict[int, int] = {}
        self._free: list[int] = []
        self._scopes: dict[str, int] = {}
        self._postings = Postings()
        self._filled = np.zeros(0, np.bool_)
        self._rows = np.zeros(0, _ROW)
        self._vectors = np.zeros((0, 0), np.int8)
        self._total_length = 0
        self._matches: _Matches | None = None  # those last found, until a change

    def __len__(self) -> int:
        return len(self._entries) + len(self._changes)

    @property
    def entries(self) -> Mapping[int, IndexEntry]:
        self.apply_changes()
        return self._entries

    @property
    def scopes(self) -> Iterable[str]:
        self.apply_changes()
        return self._scopes

    def put(self, number: int, row: Searchable | None) -> None:
        self._changes[number] = row

    def apply_changes(self) -> None:
        if not self._changes:
            return
        changes, self._changes = self._changes, {}
        self._matches = None
        for number, row in changes.items():
            if row is None:
                self._remove(number)
                continue
            (terms, entry), vector = row.index_entry(), row.embedding()
            fingerprint = hash((entry.scope, vector, *terms))
            if self._fingerprints.get(number) != fingerprint:
                self._remove(number)
                self._add(number, terms, entry.scope, vector)
            self._entries[number], self._fingerprints[number] = entry, fingerprint

    def rarity(self, terms: Iterable[str]) -> dict[str, float]:
        known = self._match(wanted := list(terms)).rarity
        return {term: known[term] for term in wanted}

    def search(
        self, query: Mapping[str, float], scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        return self._best(self._by_terms(query), scopes, most)

    def search_both(
        self, query: Mapping[str, float], vector: bytes, scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        scores = _standardised(self._by_terms(query), self._filled)
        if len(vector) == self._vectors.shape[1]:
            embedded = self._filled & (self._rows["norm"] > 0)
            wanted = np.frombuffer(vector, np.int8).astype(np.float32)
            blocks = (self._vectors[n : n + _BLOCK] for n in range(0, len(self._vectors), _BLOCK))
            products = np.concatenate([block.astype(np.float32) @ wanted for block in blocks])
            meaning = _standardised(products / self._rows["norm"].clip(min=1), embedded)
            scores = np.where(embedded, (1 - _MEANING) * scores + _MEANING * meaning, scores)
        return self._best(scores, scopes, most)

    def scores(self, query: Mapping[str, float], numbers: Iterable[int]) -> list[float]:
        scores = self._by_terms(query)[[self._slots[number] for number in numbers]]
        return [round(score, 6) for score in scores.tolist()]

    def similarity(self, number: int, vector: bytes) -> float | None:
        self.apply_changes()
        slot, wanted = self._slots[number], np.frombuffer(vector, np.int8).astype(float)
        norms = float(self._rows["norm"][slot] * np.linalg.norm(wanted))
        if norms and len(vector) == self._vectors.shape[1]:
            return float(self._vectors[slot] @ wanted / norms)
        return None

    def _by_terms(self, query: Mapping[str, float]) -> Scores:
        rarity, terms, slots, saturated = self._match(query)
        weights = [query.get(term, 0) * its * (_SATURATION + 1) for term, its in rarity.items()]
        scores = np.bincount(slots, np.array(weights)[terms] * saturated, len(self._filled))
        return scores.astype(float, copy=False)

    def _match(self, wanted: Collection[str]) -> _Matches:
        """One recall searches several times, for the same terms or for some of them."""
        self._prepare()
        if self._matches is None or not self._matches.rarity.keys() >= set(wanted):
            in_order = sorted(set(wanted))
            terms, slots, counts = self._postings.find(in_order)
            having = np.bincount(terms, self._filled[slots], len(in_order)).tolist()
            mean = self._total_length / max(len(self._slots), 1) or 1
            relative = _LENGTH_PENALTY / mean * self._rows["length"][slots]
            saturated = counts / (counts + _SATURATION * (1 - _LENGTH_PENALTY + relative))
            rarity = dict(zip(in_order, map(self._rarity, having), strict=True))
            self._matches = _Matches(rarity, terms, slots, saturated)
        return self._matches

    def _rarity(self, having: float) -> float:
        rows = len(self._slots) + 1
        return max(math.log(rows / (having + 0.5)), _COMMONEST * math.log(rows / 1.5))

    def _best(self, scores: Scores, scopes: Collection[str] | None, most: int) -> dict[int, float]:
        wanted = self._filled & (scores > 0)
        if scopes is not None:
            allowed = np.zeros(len(self._scopes) + 1, np.bool_)  # the last is for unknown ones
            allowed[[self._scopes.get(one, -1) for one in scopes]] = True
            wanted &= allowed[self._rows["scope"]]
        # Rounded, since a sum over slots differs in its last digits with their order.
        scores, numbers = scores[wanted].round(6), self._rows["number"][wanted]
        if len(scores) > most:
            contenders = scores >= np.partition(scores, -most)[-most]
            scores, numbers = scores[contenders], numbers[contenders]
        order = np.lexsort((numbers, scores))[::-1][:most]
        return dict(zip(numbers[order].tolist(), scores[order].tolist(), strict=True))

    def _prepare(self) -> None:
        self.apply_changes()
        if self._postings.overdue:
            self._postings.merge(self._filled)
            self._matches = None
            self._free = np.flatnonzero(~self._filled)[::-1].tolist()

    def _add(self, number: int, terms: list[str], scope: str, vector: bytes) -> None:
        if not self._free:
            self._grow()
        slot = self._slots[number] = self._free.pop()
        norm = self._keep_vector(slot, vector) if vector else 0
        scope_number = self._scopes.setdefault(scope, len(self._scopes))
        self._rows[slot] = number, len(terms), scope_number, norm
        self._filled[slot] = True
        self._total_length += len(terms)
        self._postings.add(slot, terms)

    def _keep_vector(self, slot: int, vector: bytes) -> float:
        """Returns its norm."""
        if len(vector) != self._vectors.shape[1]:  # the first vector, or another model's
            self._vectors = np.zeros((len(self._filled), len(vector)), np.int8)
            self._rows["norm"] = 0
        self._vectors[slot] = np.frombuffer(vector, np.int8)
        return float(np.linalg.norm(self._vectors[slot]))

    def _remove(self, number: int) -> None:
        if (slot := self._slots.pop(number, None)) is not None:
            self._filled[slot] = False
            self._total_length -= int(self._rows["length"][slot])
            del self._entries[number], self._fingerprints[number]

    def _grow(self) -> None:
        size = len(self._filled)
        more = size // 8 + 32
        self._filled = np.concatenate((self._filled, np.zeros(more, np.bool_)))
        self._rows = np.concatenate((self._rows, np.zeros(more, _ROW)))
        self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
        self._free = list(reversed(range(size, size + more)))


def _standardised(scores: Scores, among: NDArray[np.bool_]) -> Scores:
    sample = scores[among]
    if not len(sample) or not (deviation := sample.std()):
        return np.sign(scores)
    standardised: Scores = (scores - sample.mean()) / deviation
    return standardised
