"""A full-text index in memory, on SQLite's FTS5."""

import sqlite3
from collections.abc import Collection

from quarkmind.model.search import Card, Searchable

MOST_WORDS = 24
MOST_MATCHES = 2000
"""Scoring costs time for each matching row, and the commonest words say least, so they go first."""


class TextIndex:
    def __init__(self) -> None:
        self.cards: dict[int, Card] = {}
        self._changes: dict[int, Searchable | None] = {}  # applied together, at the next search
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(words, scope UNINDEXED, tokenize = 'porter')"
        )

    def __del__(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return len(self.cards) + len(self._changes)

    def put(self, number: int, row: Searchable | None) -> None:
        if row is None and number not in self.cards:
            self._changes.pop(number, None)
        else:
            self._changes[number] = row

    def search(
        self, words: Collection[str], scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        self.apply_changes()
        # Quoted, so that no word is read as FTS5 syntax.
        terms = ['"{}"'.format(word.replace('"', "")) for word in list(words)[:MOST_WORDS]]
        oldest = 0
        if len(terms) * len(self.cards) > MOST_MATCHES:
            terms, oldest = self._rarest(terms)
        if not terms:
            return {}
        within = f"AND scope IN ({', '.join('?' * len(scopes))})" if scopes is not None else ""
        query = f"""
            SELECT rowid, -bm25(texts) AS score FROM texts
            WHERE texts MATCH ? AND rowid >= ? {within}
            ORDER BY score DESC, rowid DESC LIMIT ?
        """
        return dict(self._db.execute(query, (" OR ".join(terms), oldest, *(scopes or ()), most)))

    def apply_changes(self) -> None:
        changes, self._changes = self._changes, {}
        stale = [(number,) for number in changes if self.cards.pop(number, None)]
        fresh = []
        for number, row in changes.items():
            if row:
                words, card = row.catalogued()
                self.cards[number] = card
                fresh.append((number, words, card.scope))
        with self._db:
            self._db.executemany("DELETE FROM texts WHERE rowid = ?", stale)
            self._db.executemany("INSERT INTO texts (rowid, words, scope) VALUES (?, ?, ?)", fresh)

    def _rarest(self, terms: list[str]) -> tuple[list[str], int]:
        """The terms that can be afforded; and the oldest row to score, if none of them is rare."""
        query = """
            SELECT count(*), min(rowid), ?1
            FROM (SELECT rowid FROM texts WHERE texts MATCH ?1 ORDER BY rowid DESC LIMIT ?2)
        """
        found = [self._db.execute(query, (term, MOST_MATCHES)).fetchone() for term in terms]
        kept: list[str] = []
        matches = 0
        for count, oldest, term in sorted(one for one in found if one[0]):
            matches += count
            if matches >= MOST_MATCHES:
                return (kept, 0) if kept else ([term], oldest)
            kept.append(term)
        return kept, 0
