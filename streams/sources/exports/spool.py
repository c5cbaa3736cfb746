"""Puts exported messages in order of time, on disk, so that any amount fits in memory."""

import marshal
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError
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


class Spool:
    """Also reads every file to its end before any message is acted on."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE messages (at INTEGER, id TEXT, file INTEGER, message BLOB)")
        self._places: dict[str, Place] = {}
        self._files: list[object] = []
        self.skipped: list[Path] = []
        self.authors: Counter[tuple[str, str]] = Counter()
        """The number of messages, by author's id and name."""

    def __len__(self) -> int:
        return self.authors.total()

    def close(self) -> None:
        self._db.close()

    def add(self, path: object, messages: Iterable[Exported]) -> None:
        self._files.append(path)
        rows = map(partial(self._row, len(self._files) - 1), messages)
        try:
            self._db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise InputError("the temporary folder", str(error)) from None

    def __iter__(self) -> Iterator[Exported]:
        rows = self._db.execute("SELECT * FROM messages ORDER BY at, length(id), id, rowid")
        for (_, has_id), same_time in groupby(rows, lambda row: (row[0], row[1] != "")):
            if has_id:
                yield from map(self._message, same_time)
            else:
                yield from _numbered((row[2], self._message(row)) for row in same_time)

    def _row(self, file: int, message: Exported) -> tuple[int, str, int, bytes]:
        if message.at not in _TIMES:
            raise InputError(self._files[file], "a message's date is not between 1970 and 2200")
        self._places[message.place.id] = message.place
        self.authors[message.author, message.name] += 1
        return (
            message.at,
            message.id,
            file,
            marshal.dumps((*message[:3], message.place.id, *message[4:])),
        )

    def _message(self, row: Any) -> Exported:
        at, name, server, place, *rest = marshal.loads(row[3])
        return Exported(at, name, server, self._places[place], *rest)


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
