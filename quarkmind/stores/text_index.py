"""A full-text index in memory, on SQLite's FTS5."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping

from quarkmind.model.search import IndexEntry, Searchable

MOST_WORDS = 60
MOST_MATCHES = 1000
"""Scoring costs time for each matching row, and the commonest words say least, so they go first."""
_NEWEST_OF_A_COMMON_WORD = 100


class TextIndex:
    def __init__(self) -> None:
        self._cards: dict[int, IndexEntry] = {}
        self._words: dict[int, str] = {}
        self._rows_with: Counter[str] = Counter()  # by word, unstemmed, which is near enough
        self._changes: dict[int, Searchable | None] = {}  # applied together, when next needed
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(words, content = '', tokenize = 'porter')"
        )

    def __del__(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return len(self._cards) + len(self._changes)

    @property
    def cards(self) -> Mapping[int, IndexEntry]:
        self.apply_changes()
        return self._cards

    def put(self, number: int, row: Searchable | None) -> None:
        if row is None and number not in self._cards:
            self._changes.pop(number, None)
        else:
            self._changes[number] = row

    def search(
        self, words: Collection[str], scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        cards, (affordable, limit) = self.cards, self._affordable(words)
        if not affordable:
            return {}
        # Quoted, so that no word is read as FTS5 syntax.
        terms = " OR ".join('"{}"'.format(word.replace('"', "")) for word in affordable)
        query = (
            "SELECT -bm25(texts), rowid FROM texts WHERE texts MATCH ? ORDER BY rowid DESC LIMIT ?"
        )
        found = self._db.execute(query, (terms, limit)).fetchall()
        if scopes is not None:
            found = [row for row in found if cards[row[1]].scope in scopes]
        return {number: score for score, number in sorted(found, reverse=True)[:most]}

    def apply_changes(self) -> None:
        changes, self._changes = self._changes, {}
        stale, fresh = [], []
        for number, row in changes.items():
            before, words = self._words.pop(number, None), None
            if row is None:
                del self._cards[number]
            else:
                words, self._cards[number] = row.index_entry()
                self._words[number] = words
            if before is not None and before != words:
                stale.append((number, before))
                self._rows_with.subtract(set(before.split()))
            if words is not None and before != words:
                fresh.append((number, words))
                self._rows_with.update(set(words.split()))
        if stale or fresh:
            with self._db:
                delete = "INSERT INTO texts (texts, rowid, words) VALUES ('delete', ?, ?)"
                self._db.executemany(delete, stale)
                self._db.executemany("INSERT INTO texts (rowid, words) VALUES (?, ?)", fresh)
        if len(stale) > 100:
            self._rows_with = +self._rows_with  # drops the words that no row has any more

    def _affordable(self, words: Collection[str]) -> tuple[list[str], int]:
        """The rarest words, and how many of the newest rows with any of them to score."""
        kept: list[str] = []
        matches = 0
        for word in sorted(list(words)[:MOST_WORDS], key=self._rows_with.__getitem__):
            if matches + self._rows_with[word] > MOST_MATCHES:
                if matches == 0:
                    return [*kept, word], _NEWEST_OF_A_COMMON_WORD
                break
            matches += self._rows_with[word]
            kept.append(word)
        return kept, 2 * MOST_MATCHES
