"""A processor's rows between two commits: cached by key, staged by record."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from quarkmind.app.views import Rows, SearchView, TableView, Undo
from quarkmind.model.record import Record
from quarkmind.model.search import Searchable
from quarkmind.model.table import StoredRow

Watcher: TypeAlias = Callable[[str, str, Any], None]
"""Told a key, a row's name, and the row or None."""

# Rough sizes in memory, in bytes, for bounding the cache.
_KEY_OVERHEAD = 2000
_ROW_OVERHEAD = 200
_PARSED_ROW = 2500


class State:
    """The rows of recently used keys, and what changed in them since the last commit."""

    def __init__(self, row_types: Mapping[str, type[Record]]) -> None:
        self._undo: list[Undo] = []
        self.views = {
            name: (SearchView if issubclass(row, Searchable) else TableView)(name, row, self._undo)
            for name, row in row_types.items()
        }
        self._keys: OrderedDict[str, dict[str, Rows]] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self._size = 0
        self._touched: set[str] = set()  # since their sizes were taken
        self._key: str | None = None
        self._changed: dict[tuple[str, str, str], bool] = {}  # value: whether the store has it
        self._watchers: dict[str, Watcher] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def load(self, key: str, stored: Iterable[StoredRow]) -> None:
        tables: dict[str, Rows] = {name: {} for name in self.views}
        for row in stored:
            if row.payload is not None:
                tables[row.table][row.name] = row.payload
        self._keys[key] = tables
        self._touched.add(key)

    def select(self, key: str) -> None:
        """Point every view at a loaded key."""
        if key != self._key:
            self._keys.move_to_end(key)
            for name, rows in self._keys[key].items():
                view = self.views[name]
                view.key, view.rows = key, rows
            self._touched.add(key)
            self._key = key

    def watch(self, table: str, watcher: Watcher) -> None:
        """Call `watcher` for each row of `table` that a record has written."""
        self._watchers[table] = watcher

    def keep_staged(self) -> None:
        assert self._key is not None
        for view, name, before in self._undo:
            self._changed.setdefault((view.name, self._key, name), before is not None)
            if view.name in self._watchers:
                self._watchers[view.name](self._key, name, view.get(name))
        self._undo.clear()

    def discard_staged(self) -> None:
        for view, name, before in reversed(self._undo):
            view.forget(view.key)
            if before is None:
                del view.rows[name]
            else:
                view.rows[name] = before
        self._undo.clear()

    def take_changes(self) -> list[StoredRow]:
        """The rows to commit. If the commit fails, this state must be thrown away."""
        changes = []
        for (table, key, name), stored in self._changed.items():
            rows = self._keys[key][table]
            row = rows.get(name)
            if row is not None:
                payload = row if isinstance(row, bytes) else row.to_json()
                if self.views[table].bulky:
                    rows[name] = payload
                changes.append(StoredRow(table, key, name, payload))
            elif stored:
                changes.append(StoredRow(table, key, name, None))
        self._changed.clear()
        return changes

    def shrink(self, budget: int) -> None:
        """Drop the least recently used keys until the rest fit in `budget` bytes.

        Call it only when all is committed. The last key stays, however large it is.
        """
        for key in self._touched:
            size = _KEY_OVERHEAD + sum(map(_weigh, self._keys[key].values()))
            self._size += size - self._sizes.get(key, 0)
            self._sizes[key] = size
        self._touched = set() if self._key is None else {self._key}
        while self._size > budget and len(self._keys) > 1:
            key, _ = self._keys.popitem(last=False)
            self._size -= self._sizes.pop(key)
            self._touched.discard(key)
            for view in self.views.values():
                view.forget(key)
            if key == self._key:
                self._key = None


def _weigh(rows: Rows) -> int:
    """Estimate from the newest few rows, so that a large table costs no more than a small one."""
    sample = [row for row, _ in zip(reversed(rows.values()), range(4), strict=False)]
    weight = sum(len(row) + _ROW_OVERHEAD if type(row) is bytes else _PARSED_ROW for row in sample)
    return weight * len(rows) // len(sample) if sample else 0
