"""The one migration, which SQLite, Redis and state exports all go through."""

from collections import defaultdict
from collections.abc import Iterable

from pydantic_core import from_json, to_json

from quarkmind.model.table import StoredRow
from quarkmind.runtime.migration import chat, game, mind
from quarkmind.runtime.migration.rows import Rows

_STEPS = (chat, mind, game)

TABLES = [table for step in _STEPS for table in step.TABLES]
"""All that the migration reads or writes."""


def changes(key: str, stored: Iterable[StoredRow]) -> list[StoredRow]:
    """The writes and deletions that bring one key's rows from format 1 to the current one."""
    before = {row[:3]: row.payload or b"" for row in stored if row.table in TABLES}
    rows: Rows = defaultdict(dict)
    for (table, _, name), payload in before.items():
        rows[table][name] = from_json(payload)
    for step in _STEPS:
        step.upgrade(key, rows)
    after = {(t, key, name): to_json(row) for t in rows for name, row in rows[t].items()}
    return [
        StoredRow(*place, after.get(place))
        for place in before | after
        if before.get(place) != after.get(place)
    ]


def upgraded(key: str, stored: Iterable[StoredRow]) -> list[StoredRow]:
    """All of one key's rows in the current format, given all of them in format 1."""
    rows = {row[:3]: row for row in stored}
    rows |= {row[:3]: row for row in changes(key, rows.values())}
    return sorted(row for row in rows.values() if row.payload is not None)
