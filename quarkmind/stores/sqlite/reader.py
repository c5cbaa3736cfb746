"""The queries with which other processes look into an embedded store."""

from collections.abc import Collection, Iterator

from quarkmind.model.reading import Entry, Position
from quarkmind.model.table import StoredRow
from quarkmind.stores.sqlite.store import SqliteStore


class SqliteReader(SqliteStore):
    def tables(self) -> list[str]:
        return [table for (table,) in self._db.execute("SELECT DISTINCT tbl FROM rows")]

    def dump(self) -> Iterator[StoredRow]:
        """Every row, by key. One statement sees one moment, whatever a runner commits meanwhile."""
        query = "SELECT tbl, key, name, payload FROM rows ORDER BY key, tbl, name"
        with self._explained():
            yield from map(StoredRow._make, self._db.execute(query))

    def page(
        self, topics: Collection[str], key: str | None, start: int, stop: int, size: int
    ) -> list[Entry]:
        query = f"""
            SELECT topic, 0, offset, key, written, payload FROM log
            WHERE offset >= ? AND offset < ? AND topic IN ({", ".join("?" * len(topics))})
            AND key = coalesce(?, key) ORDER BY offset LIMIT ?
        """
        with self._explained():
            found = self._db.execute(query, (start, stop, *topics, key, size))
            return list(map(Entry._make, found))

    def locate(self, topic: str, position: Position) -> int:
        """The offset that a position stands for in a topic."""
        select = "SELECT offset FROM log WHERE topic = ?"
        match position:
            case ("offset", offset):
                return offset
            case ("first", 0):
                return 0
            case ("last", 0):
                return self.end_offset()
            case ("last", _):
                query, otherwise = f"{select} ORDER BY offset DESC LIMIT 1 OFFSET ? - 1", 0
            case ("first", _):
                query, otherwise = f"{select} ORDER BY offset LIMIT 1 OFFSET ?", self.end_offset()
            case _:
                query, otherwise = f"{select} AND written >= ? ORDER BY offset", self.end_offset()
        found = self._db.execute(query, (topic, position.value)).fetchone()
        return int(found[0]) if found else otherwise

    def waiting(self, topic: str, start: int) -> int:
        """How many records of a topic lie at or after an offset, or still in the inbox."""
        query = """
            SELECT (SELECT count(*) FROM log WHERE offset >= :start AND topic = :topic)
                 + (SELECT count(*) FROM inbox WHERE topic = :topic)
        """
        return int(self._db.execute(query, {"topic": topic, "start": start}).fetchone()[0])

    def counts(self, start: int, stop: int) -> dict[str, int]:
        """How many records each topic has between two offsets."""
        query = "SELECT topic, count(*) FROM log WHERE offset >= ? AND offset < ? GROUP BY topic"
        return dict(self._db.execute(query, (start, stop)))
