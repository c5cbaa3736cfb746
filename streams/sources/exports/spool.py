"""Puts exported messages in order of time, on disk, so that any amount fits in memory."""

import marshal
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.record import DAY

NO_SERVER = "csv"
"""For a file whose name does not say where it is from."""
_TIMES = range(0, 84_000 * DAY)  # 1970 to about 2200


class NotAnExport(InputError):
    """The file is something else, and not a broken export."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, f"not a DiscordChatExporter export: {cause}")


class Exported(NamedTuple):
    at: int
    id: str
    """Empty if the file has none."""
    server: str
    place: Place
    author: str
    name: str
    bot: bool
    roles: list[str]
    text: str
    mentions: list[tuple[str, str]] | None
    """Each as id and name. None if only the text tells."""
    reply_to: str | None
    attachments: list[str]
    pinned: bool = False
    server_name: str = ""


class Spool:
    """Also reads every file to its end before any message is acted on."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE messages (at INTEGER, id TEXT, file INTEGER, message BLOB)")
        self._db.execute("CREATE INDEX by_id ON messages (id)")
        self._places: dict[str, Place] = {}
        self._files = 0
        self.skipped: list[InputError] = []
        """Why each file of a folder that could not be read was left out."""
        self.authors: Counter[tuple[str, str]] = Counter()
        """The number of messages, by author's id and name."""

    def __len__(self) -> int:
        return self.authors.total()

    def close(self) -> None:
        self._db.close()

    def add(self, path: object, messages: Iterable[Exported]) -> None:
        """Adds all of a file's messages or, if reading them raises, none."""
        places: dict[str, Place] = {}
        authors: Counter[tuple[str, str]] = Counter()
        self._files += 1

        def row(message: Exported) -> tuple[int, str, int, bytes]:
            if message.at not in _TIMES:
                raise InputError(path, "a message's date is not between 1970 and 2200")
            places[message.place.id] = message.place
            authors[message.author, message.name] += 1
            packed = marshal.dumps((*message[:3], message.place.id, *message[4:]))
            return message.at, message.id, self._files, packed

        with _temporary_folder(), self._db:
            self._db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", map(row, messages))
        self._places |= places
        self.authors.update(authors)

    def find(self, message: str) -> Exported | None:
        row = self._db.execute("SELECT * FROM messages WHERE id = ?", (message,)).fetchone()
        return self._message(row) if row else None

    def __iter__(self) -> Iterator[Exported]:
        rows = self._db.execute("SELECT * FROM messages ORDER BY at, length(id), id, rowid")
        for (_, has_id), same_time in groupby(rows, lambda row: (row[0], row[1] != "")):
            if has_id:
                yield from map(self._message, same_time)
            else:
                yield from _numbered((row[2], self._message(row)) for row in same_time)

    def _message(self, row: Any) -> Exported:
        at, name, server, place, *rest = marshal.loads(row[3])
        return Exported(at, name, server, self._places[place], *rest)


@contextmanager
def _temporary_folder() -> Iterator[None]:
    """A full disk is no fault of the file that was being read."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise QuarkMindError(f"the temporary folder: {error}") from None


def _numbered(same_time: Iterable[tuple[int, Exported]]) -> Iterator[Exported]:
    """Give ids to messages of one moment. Where files overlap, a message keeps one id."""
    in_file: Counter[object] = Counter()
    numbered: dict[object, Exported] = {}
    for file, message in same_time:
        where = None if message.server == NO_SERVER else message.place.id
        said = (where, message.name, message.text, *message.attachments)
        in_file[file, said] += 1
        # In order, as Discord's are; the last digits keep apart the files of separate runs.
        number = f"{message.at}{len(numbered):04}{zlib.crc32(repr(said).encode()) % 1000:03}"
        yield numbered.setdefault((said, in_file[file, said]), message._replace(id=number))
