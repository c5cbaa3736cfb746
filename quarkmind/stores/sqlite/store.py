"""The embedded store: tables, the topic log and reading positions, in one SQLite file."""

import json
import logging
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

from quarkmind.model.errors import InputError
from quarkmind.model.record import DAY, FORMAT_VERSION
from quarkmind.model.table import Keyed, Row, StoredRow, Table, declaration_of
from quarkmind.model.topic import Entry, Envelope
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

Changes: TypeAlias = Callable[[int, str, Iterable[StoredRow]], Collection[StoredRow]]
"""The writes that bring one key's rows up from a format."""

FILE_NAME = "quarkmind.sqlite"
_SCHEMA = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
LOG_RETENTION = 7 * DAY


class SqliteStore:
    """With no home, the store lives in a temporary file and keeps no log."""

    def __init__(self, home: Path | None) -> None:
        self.path = home / FILE_NAME if home else None
        if self.path and not self.path.exists():
            with suppress(OSError):  # connecting says why
                self.path.touch(0o600)  # it holds people's words
        with self._explained():
            self._db = sqlite3.connect(self.path or "", isolation_level=None, timeout=30)
            self._db.execute("PRAGMA secure_delete = ON")
            if home:
                self._db.execute("PRAGMA journal_mode = WAL")
            self._check_format()

    def close(self) -> None:
        self._db.close()

    def rows(self, table: Table[Row], key: str | None = None) -> Iterator[Keyed[Row]]:
        """The rows of a declared table, for one key or for all."""
        declared = declaration_of(table)
        return declared.read(self.stored([declared.name], key))

    def stored(self, tables: Iterable[str], key: str | None = None) -> Iterator[StoredRow]:
        """The rows of these tables, for one key or for all."""
        query = "SELECT tbl, key, name, payload FROM rows WHERE tbl = ?"
        with self._explained():
            for table in tables:
                if key is None:
                    yield from map(StoredRow._make, self._db.execute(query, (table,)))
                else:
                    found = self._db.execute(f"{query} AND key = ?", (table, key))
                    yield from map(StoredRow._make, found)

    def stored_row(self, table: str, key: str, name: str) -> bytes | None:
        query = "SELECT payload FROM rows WHERE tbl = ? AND key = ? AND name = ?"
        found = self._db.execute(query, (table, key, name)).fetchone()
        return found[0] if found else None

    def post(self, envelopes: Iterable[Envelope]) -> None:
        """Leave records for the runner. Any process may."""
        with self._transaction() as db:
            db.executemany(
                "INSERT INTO inbox (topic, key, payload) VALUES (?, ?, ?)",
                ((envelope.topic.name, envelope.key, envelope.payload) for envelope in envelopes),
            )

    def inbox(self, after: int = 0) -> list[tuple[int, str, str, bytes]]:
        return self._db.execute("SELECT * FROM inbox WHERE id > ? ORDER BY id", (after,)).fetchall()

    def positions(self) -> dict[tuple[str, str], int]:
        found = self._db.execute("SELECT reader, topic, next FROM positions")
        return {(reader, topic): offset for reader, topic, offset in found}

    def end_offset(self) -> int:
        last = self._db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'log'").fetchone()
        return int(last[0]) + 1 if last else 1

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        marks = ", ".join("?" * len(topics))
        query = f"""
            SELECT topic, 0, offset, key, written, payload FROM log
            WHERE offset >= ? AND topic IN ({marks}) ORDER BY offset
        """
        with self._explained():
            yield from map(Entry._make, self._db.execute(query, (start, *topics)))

    def commit(
        self,
        rows: Collection[StoredRow],
        records: Iterable[tuple[int, Envelope]] = (),
        positions: Mapping[tuple[str, str], int] | None = None,
        inbox_taken: int = 0,
    ) -> None:
        """Write rows, records with their offsets, and positions: all of them or none."""
        written = wall_clock()
        with self._transaction() as db:
            _write_rows(db, rows)
            db.execute("DELETE FROM inbox WHERE id <= ?", (inbox_taken,))
            if self.path:
                db.executemany(
                    "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)",
                    ((n, r.topic.name, r.key, r.value.at, written, r.payload) for n, r in records),
                )
                db.executemany(
                    "INSERT OR REPLACE INTO positions VALUES (?, ?, ?)",
                    ((*reader, offset) for reader, offset in (positions or {}).items()),
                )

    def expire_log(self, processed_to: int) -> None:
        with self._transaction() as db:
            _expire(db, wall_clock(), processed_to)

    def scrub(self, people: Collection[str], before: int) -> None:
        """Take these people out of the log, and all deleted data out of the files."""
        with self._transaction() as db:
            _scrub(db, people, before)
        self._compact()

    def rewrite_log(self, entries: Collection[Entry]) -> None:
        """Give these records new payloads, and take their old ones out of the files."""
        if entries:
            with self._transaction() as db:
                changes = ((entry.payload, entry.offset) for entry in entries)
                db.executemany("UPDATE log SET payload = ? WHERE offset = ?", changes)
            self._compact()

    def _compact(self) -> None:
        with self._explained():
            self._db.execute("VACUUM")  # moving rows between pages leaves copies behind
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def keys(self, table: str) -> list[str]:
        found = self._db.execute("SELECT DISTINCT key FROM rows WHERE tbl = ?", (table,))
        return [key for (key,) in found]

    @property
    def format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def upgrade(self, tables: Collection[str], changes: Changes) -> None:
        """Bring an older store to the current format in one transaction, a key at a time."""
        if (before := self.format) < FORMAT_VERSION:
            with self._transaction() as db:
                self._rewrite(tables, changes)
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            log.warning(
                "%s was upgraded from format %d to %d. Earlier releases no longer open it.",
                *(self.path, before, FORMAT_VERSION),
            )

    def _rewrite(self, tables: Collection[str], changes: Changes) -> None:
        for key in {key for table in tables for key in self.keys(table)}:
            _write_rows(self._db, changes(self.format, key, self.stored(tables, key)))

    def _check_format(self) -> None:
        if 0 < self.format <= FORMAT_VERSION:
            return
        with self._transaction() as db:
            version = self.format
            if version == 0:
                for statement in _SCHEMA.split(";"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            elif version > FORMAT_VERSION:
                cause = f"it has format {version}, and this release reads up to {FORMAT_VERSION}"
                raise InputError(self.path, f"{cause}. Upgrade QuarkMind.")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise InputError(self.path or "the temporary store", str(error)) from error


def _write_rows(db: sqlite3.Connection, rows: Collection[StoredRow]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)",
        (row for row in rows if row.payload),
    )
    db.executemany(
        "DELETE FROM rows WHERE tbl = ? AND key = ? AND name = ?",
        (row[:3] for row in rows if not row.payload),
    )


def _expire(db: sqlite3.Connection, now: int, processed_to: int) -> None:
    query = "SELECT offset FROM log WHERE written >= ? ORDER BY offset LIMIT 1"
    (recent,) = db.execute(query, (now - LOG_RETENTION,)).fetchone() or (processed_to,)
    db.execute("DELETE FROM log WHERE offset < ?", (min(recent, processed_to),))


def _scrub(db: sqlite3.Connection, people: Collection[str], before: int) -> None:
    """Delete the records that name these people or a reply drawn from their words.

    Every record that holds people's text lists its authors, so their ids find them all.
    """
    ids = set(people)
    for person in people:
        query = "SELECT payload FROM log WHERE instr(payload, ?) AND instr(payload, 'drawn_from')"
        records = (json.loads(payload) for (payload,) in db.execute(query, (_quoted(person),)))
        ids |= {record["source"][0] for record in records if record.get("drawn_from")}

    def names_one(payload: bytes) -> bool:
        # Splitting at quotes gives every string; a dead letter's end in a backslash.
        return not wanted.isdisjoint(payload.replace(b"\\", b"").split(b'"'))

    wanted = {one.encode() for one in ids}
    db.create_function("names_one", 1, names_one, deterministic=True)
    db.execute("DELETE FROM log WHERE offset < ? AND names_one(payload)", (before,))


def _quoted(value: str) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()
