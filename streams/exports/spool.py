"""Puts exported messages in order of time, on disk, so that any amount fits in memory."""

import marshal
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError


class Exported(NamedTuple):
    at: int
    id: str
    server: str
    place: Place
    author: str
    name: str
    bot: bool
    roles: list[str]
    text: str
    mentions: list[tuple[str, str]]
    """Each as id and name."""
    reply_to: str | None
    attachments: list[str]


class Spool:
    """Also reads every file to its end before any message is acted on."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE messages (at INTEGER, id TEXT, message BLOB)")
        self._places: dict[str, Place] = {}
        self.authors: Counter[tuple[str, str]] = Counter()
        """The number of messages, by author's id and name."""

    def __len__(self) -> int:
        return self.authors.total()

    def close(self) -> None:
        self._db.close()

    def add(self, messages: Iterable[Exported]) -> None:
        try:
            self._db.executemany("INSERT INTO messages VALUES (?, ?, ?)", map(self._row, messages))
        except sqlite3.OperationalError as error:
            raise InputError("the temporary folder", str(error)) from None

    def __iter__(self) -> Iterator[Exported]:
        query = "SELECT message FROM messages ORDER BY at, length(id), id, rowid"
        for (blob,) in self._db.execute(query):
            at, name, server, place, *rest = marshal.loads(blob)
            yield Exported(at, name, server, self._places[place], *rest)

    def _row(self, message: Exported) -> tuple[int, str, bytes]:
        self._places[message.place.id] = message.place
        self.authors[message.author, message.name] += 1
        return message.at, message.id, marshal.dumps((*message[:3], message.place.id, *message[4:]))
