"""Going back to a home's backup, without doing again or undoing what must stay done."""

import logging
from contextlib import closing, suppress
from pathlib import Path

from quarkmind.model.chat.events import Pause, Restored
from quarkmind.model.chat.moderation import DeleteThought, Restrict
from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.errors import InputError
from quarkmind.model.provenance import Edit, Erase, Expired
from quarkmind.model.record import Record
from quarkmind.model.spend import SPEND, TALLY_TABLE
from quarkmind.model.table import DELETED, Declared, StoredRow, declaration_of
from quarkmind.model.topic import Envelope, is_live
from quarkmind.operators.chat.reminders.book import ReminderBook
from quarkmind.runtime.topology import TOPICS
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.forgetting import FORGOTTEN, OPT_OUTS, erasures_for
from quarkmind.services.chat.lookups import MEMBERS
from quarkmind.stores.sqlite.reader import SqliteReader, back_up
from quarkmind.stores.sqlite.store import FILE_NAME
from quarkmind.streams.chat import CHAT
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)


class Copied(Record):
    """Marks a home as a copy that has not yet run a bot."""

    origin: str
    offset: int
    """The end of the log that the two share."""
    caught_up: bool = False


_MARK = Declared("home.copied", Copied), "all", "copied"
_STAY_DONE = (FORGOTTEN.name, OPT_OUTS.name, SPEND.name, TALLY_TABLE)
_TOO_OLD = "The log of %s no longer reaches back to the backup: repeat older deletions and blocks."
_LEDGERS = ".sent"
_REMINDERS = declaration_of(CHAT.declared(ReminderBook).reminders).name
_STAY_IN_FORCE = (Erase, Expired, Edit, DeleteThought, Restrict, Pause)


def copy_home(home: Path, folder: Path) -> tuple[int, Path | None]:
    """Returns the copy's size, and the home that it replaces if that lies beside it."""
    size = back_up(home, folder)
    replaced = Path(f"{folder.absolute()}.replaced")
    with closing(SqliteReader(folder)) as copy:
        stored = copy.stored_row(_MARK[0].name, *_MARK[1:])
        mark = Copied(origin=str(home.absolute()), offset=copy.end_offset())
        mark = Copied.from_json(stored) if stored else mark
        # `mv` puts a home inside the one that an earlier restore has replaced.
        carried = [_carry_over(one, copy, mark) for one in (replaced, replaced / folder.name)]
        found = any(carried)
        mark = mark.but(caught_up=found or mark.caught_up)
        copy.commit([StoredRow(_MARK[0].name, *_MARK[1:], mark.to_json())])
    return size, replaced if found else None


async def resume_from_copy(backend: Backend, home: Path) -> None:
    """Before a copy runs a bot: what was said until now is heard, and not answered again."""
    if not (mark := await backend.row(*_MARK)):
        return
    with closing(SqliteReader(home)) as copy:
        others = (Path(f"{mark.origin}.replaced"), Path(mark.origin))
        if not (mark.caught_up or any(_carry_over(other, copy, mark) for other in others)):
            log.warning("this home is a backup, and lacks any opt-out or erasure made since")
    keys = filter(is_live, await backend.keys(CHAT))
    await backend.publish(Envelope(EVENTS, key, Restored(at=wall_clock())) for key in keys)
    await backend.delete_row(*_MARK)


def _carry_over(other: Path, copy: SqliteReader, mark: Copied) -> bool:
    """Take opt-outs, erasures, moderators' orders, spending and the record of posts and tool calls
    from the home that went on after the copy. False if that cannot be read."""
    file = other / FILE_NAME
    if not file.is_file() or (copy.path and file.samefile(copy.path)):
        return False
    with suppress(InputError), closing(SqliteReader(other)) as later:
        tables = [name for name in later.tables() if name in _STAY_DONE or name.endswith(_LEDGERS)]
        rows = set(later.stored(tables)) - set(copy.stored(tables))
        since = ((e.key, EVENTS.parse(e.payload)) for e in later.read([EVENTS.name], mark.offset))
        orders = [Envelope(EVENTS, k, one) for k, one in since if isinstance(one, _STAY_IN_FORCE)]
        keys = {key for table in copy.tables() if _is_chats(table) for key in copy.keys(table)}
        forgotten = {r.name: FORGOTTEN.parse(r.payload) for r in rows if r.table == FORGOTTEN.name}
        opted_out = {row.name for row in later.rows(OPT_OUTS)}
        copy.post([*orders, *erasures_for(keys, forgotten, opted_out)])
        copy.commit([*rows, *_reminders_since(copy, later, mark)])
        if mark.offset < next((e.offset for e in later.read(TOPICS)), mark.offset) - 1:
            log.warning(_TOO_OLD, other)
        return True
    return False


def _reminders_since(copy: SqliteReader, later: SqliteReader, mark: Copied) -> list[StoredRow]:
    """The later home's, in place of the copy's, if their logs show that it went on from there."""
    last, same = (next(home.read(TOPICS, mark.offset - 1), None) for home in (copy, later))
    if not (last and same and (last.offset, last.written) == (same.offset, same.written)):
        return []
    members = {(row.key, row.name) for row in copy.stored([declaration_of(MEMBERS).name])}
    rows = {row[:3]: row._replace(payload=DELETED) for row in copy.stored([_REMINDERS])}
    rows |= {row[:3]: row for row in later.stored([_REMINDERS])}
    return [row for row in rows.values() if (row.key, row.name.split("/")[1]) in members]


def _is_chats(table: str) -> bool:
    return table.startswith(f"{CHAT.name}.")
