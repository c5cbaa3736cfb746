"""Takes out of the embedded log what is old, and what people asked to have erased."""

import json
import sqlite3
from collections.abc import Collection

from quarkmind.model.record import DAY

LOG_RETENTION = 7 * DAY


def expire(db: sqlite3.Connection, now: int, processed_to: int) -> None:
    query = "SELECT offset FROM log WHERE written >= ? ORDER BY offset LIMIT 1"
    (recent,) = db.execute(query, (now - LOG_RETENTION,)).fetchone() or (processed_to,)
    db.execute("DELETE FROM log WHERE offset < ?", (min(recent, processed_to),))


def scrub(db: sqlite3.Connection, people: Collection[str], before: int) -> None:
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
