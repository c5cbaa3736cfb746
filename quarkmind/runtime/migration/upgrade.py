"""The one migration, which SQLite, Redis and state exports all go through.

The tables' old names are in this folder and nowhere else.
"""

from collections import defaultdict
from collections.abc import Iterable

from pydantic_core import from_json, to_json

from quarkmind.model.table import DELETED, StoredRow
from quarkmind.runtime.migration import format_1, format_2

TABLES = sorted({*format_2.TABLES, "chat.clock", "mind.signals", "game.compliance"})
"""All that the migration reads. The last three are for format 1 alone."""

_STEPS = {1: format_1.upgrade, 2: format_2.upgrade}


def changes(version: int, key: str, stored: Iterable[StoredRow]) -> list[StoredRow]:
    """The writes and deletions that bring one key's rows from this format to the current one."""
    steps = [step for start, step in _STEPS.items() if start >= version]
    old = {row[:3]: row.payload for row in stored if steps and row.table in TABLES}
    rows: format_2.Rows = defaultdict(dict)
    for (table, _, name), payload in old.items():
        rows[table][name] = from_json(payload)
    for step in steps:
        step(rows)
    new = {(t, key, name): to_json(row) for t in rows for name, row in rows[t].items()}
    return [
        StoredRow(*place, new.get(place, DELETED))
        for place in old | new
        if old.get(place) != new.get(place)
    ]


def upgraded(version: int, key: str, stored: Iterable[StoredRow]) -> list[StoredRow]:
    """All of one key's rows in the current format, given all of them in this one."""
    rows = {row[:3]: row for row in stored}
    rows |= {row[:3]: row for row in changes(version, key, rows.values())}
    return sorted(row for row in rows.values() if row.payload)
