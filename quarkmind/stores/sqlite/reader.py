"""How other processes look into an embedded store, and copy it while it is in use."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from quarkmind.model.errors import InputError
from quarkmind.model.record import FORMAT_VERSION
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Entry, Position
from quarkmind.stores.sqlite.store import FILE_NAME, Changes, SqliteStore


class SqliteReader(SqliteStore):
    _copied_at: int | None = None

    def read_upgraded(self, tables: Collection[str], changes: Changes) -> None:
        """See an older store's rows as they would be upgraded, and leave the store as it is.

        Call it before each read, since another process may write to the store, or upgrade it.
        """
        with self._explained():
            (version,) = self._db.execute("PRAGMA data_version").fetchone()
            if version == self._copied_at:
                return
            self._copied_at = version
            self._db.execute("DROP TABLE IF EXISTS temp.rows")
            if self.format < FORMAT_VERSION:
                with self._db:
                    self._db.execute("BEGIN")
                    self._db.execute(
                        "CREATE TEMP TABLE rows AS SELECT * FROM main.rows"
                    )  # hides it
                    self._db.execute("CREATE UNIQUE INDEX temp.by_name ON rows (tbl, key, name)")
                    self._rewrite(tables, changes)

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


def back_up(home: Path, folder: Path) -> int:
    """Make `folder` a home with the rows, log and positions of one moment. Returns its bytes.

    The source is only read, so one of an older format stays so. The copy appears whole or not at
    all, and only its owner can read it.
    """
    source, copy = home / FILE_NAME, folder / FILE_NAME
    if not source.is_file():
        raise InputError(home, "nothing is kept there")
    if copy.exists():
        raise InputError(folder, "it holds a home already; name a new folder")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            (draft := Path(scratch, FILE_NAME)).touch(0o600)
            with (
                closing(sqlite3.connect(source, timeout=30)) as original,
                closing(sqlite3.connect(draft)) as target,
            ):
                original.backup(target)  # one read transaction, which holds up no writer
                (verdict,) = target.execute("PRAGMA quick_check").fetchone()
            if verdict != "ok":
                raise InputError(source, f"it is damaged: {verdict[:200]}")
            draft.replace(copy)
    except OSError as error:
        raise InputError(folder, f"cannot be written: {error.strerror}") from None
    except sqlite3.Error as error:
        raise InputError(source, f"cannot be copied: {error}") from None
    return copy.stat().st_size
