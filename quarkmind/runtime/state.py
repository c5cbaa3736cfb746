"""A processor's rows between two commits: cached by key, staged by run."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

from quarkmind.model.durable import Deadline
from quarkmind.model.search import Searchable
from quarkmind.model.table import DELETED, WINDOW_MARKS, AnyRow, Declared, StoredRow, Windowing
from quarkmind.operators.tables.declarations import check_row
from quarkmind.runtime.views import (
    INDEXED_ROW_BYTES,
    DeadlineView,
    Rows,
    Schedules,
    SearchView,
    Selection,
    TableView,
)

Watcher: TypeAlias = Callable[[str, str, Any], None]
"""Told a key, a row's name, and the row or None."""

_KEY_OVERHEAD = 2000  # bytes, roughly
_TAIL = 8  # the last rows written to a bulky table, which are those read most often
_WRITES_UNWEIGHED = 64  # to one key; weighing it after each would cost more than the writes
_CANDIDATES = 32  # the idlest keys, of which the most wasteful is cut short
_BUSIER = 20  # a key's history is worth an idler key's place, if it is used this much more often


@dataclass(slots=True)
class _Cached:
    tables: dict[str, Rows]
    partial: set[str]
    """The tables of which the store may have more rows."""
    used: int
    """When, counted in changes of key."""
    size: int = 0
    writes: int = 0
    """Since its size was taken."""
    listed: dict[str, Any] = field(default_factory=dict)
    schedules: Schedules = field(default_factory=Schedules)


def _view_of(row: type[AnyRow]) -> type[TableView]:
    if issubclass(row, Searchable):
        return SearchView
    return DeadlineView if issubclass(row, Deadline) else TableView


class State:
    """The rows of recently used keys, and what changed in them since the last commit.

    Bulky tables are most of the bytes and few of the reads, so a key can be here without them. A
    read that needs the rest of one raises `NotLoaded`, and the runner answers with `fill`.
    """

    def __init__(self, row_types: Mapping[str, type[AnyRow]]) -> None:
        selected = self._selected = Selection()
        self.undo = selected.undo
        """The writes that are staged, each with the row that it replaced."""
        self.views = {name: _view_of(row)(name, row, selected) for name, row in row_types.items()}
        marks = [view for name, view in self.views.items() if name.endswith(WINDOW_MARKS)]
        self.windowing = Windowing(marks[0]) if marks else None
        for view in self.views.values():
            if self.windowing:
                view.windowing = self.windowing
        self.bulky = [name for name, row in row_types.items() if row.bulky]
        self.slight = [name for name, row in row_types.items() if not row.bulky]
        self._keys: OrderedDict[str, _Cached] = OrderedDict()
        self._size = 0
        self._spare: OrderedDict[str, int] = OrderedDict()  # by key: what trimming would free
        self._uses = 0
        self._to_weigh: dict[str, None] = {}
        self._changed: dict[tuple[str, str, str], bool] = {}  # value: whether the store may have it
        self._watchers: dict[str, Watcher] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def load(self, key: str, stored: Iterable[StoredRow], without: Collection[str] = ()) -> None:
        """Take in a key's rows: those of every table but the bulky ones in `without`."""
        tables: dict[str, Rows] = {name: {} for name in self.views}
        for table, _, name, payload in stored:
            tables[table][name] = payload
        self._keys[key] = _Cached(tables, set(without), self._uses)
        self._to_weigh[key] = None

    def lacking(self, key: str) -> list[str]:
        """The tables of a loaded key that are not whole."""
        return sorted(self._keys[key].partial)

    def fill(self, key: str, table: str, stored: Rows, whole: bool = True) -> None:
        """Add all of a table's stored rows, or some. Those that are here already are the newer."""
        cached = self._keys[key]
        for name, row in cached.tables[table].items():
            stored.pop(name, None)
            stored[name] = row
        cached.tables[table] = stored
        if whole:
            cached.partial.discard(table)
        self._to_weigh[key] = None

    def select(self, key: str) -> None:
        """Point every view at a loaded key."""
        cached, selected = self._keys[key], self._selected
        if cached.tables is not selected.tables:
            self._keys.move_to_end(key)
            if key in self._spare:
                self._spare.move_to_end(key)
            cached.used = self._uses = self._uses + 1
            selected.key, selected.tables = key, cached.tables
            selected.partial, selected.listed = cached.partial, cached.listed
            selected.schedules = cached.schedules

    def watch(self, table: str, watcher: Watcher) -> None:
        """Call `watcher` for each row of `table` that a record has written."""
        self._watchers[table] = watcher

    def validate_staged(self, declared: Mapping[str, Declared[Any]], since: int) -> None:
        """Raise if a row just written would not read back from the store, or defeats a rule."""
        writes = self.undo[since:]
        if len(writes) > 1:
            writes = [*{(write[0].name, write[1]): write for write in writes}.values()]
        for view, name, _ in writes:
            row = view.validate(name)
            if (table := declared[view.name]).rules:
                check_row(table, name, row)

    def staged_since(self, count: int) -> list[tuple[str, str, object]]:
        """The table, name and present row of each write after the first `count`."""
        written = dict.fromkeys((view.name, name) for view, name, _ in self.undo[count:])
        return [(table, name, self._selected.tables[table].get(name)) for table, name in written]

    def staged_additions(self, since: int) -> list[tuple[str, str]]:
        """The table and name of each row that those writes have added."""
        new = ((view.name, name) for view, name, before in self.undo[since:] if before is None)
        return [(table, name) for table, name in new if name in self._selected.tables[table]]

    def keep_staged(self) -> None:
        if not (undo := self.undo):
            return
        key, watchers = self._selected.key, self._watchers
        cached = self._keys[key]
        cached.writes += len(undo)
        if cached.writes > _WRITES_UNWEIGHED:
            self._to_weigh[key] = None
        changed, written = self._changed, dict[tuple[str, str, str], object]()
        for view, name, before in undo:
            written.setdefault((view.name, key, name), before)
        undo.clear()
        for place, first in written.items():
            table, _, name = place
            if place not in changed:
                changed[place] = first is not None or table in cached.partial
            if table in watchers:
                watchers[table](key, name, self.views[table].get(name))

    def discard_staged(self, since: int) -> None:
        selected, undone = self._selected, self.undo[since:]
        for view, name, before in reversed(undone):
            view.forget(selected.key)
            selected.listed.pop(view.name, None)
            if before is None:
                del selected.tables[view.name][name]
            else:
                selected.tables[view.name][name] = before
        for view, name, _ in undone:
            view.restored(name)
        del self.undo[since:]

    def take_changes(self) -> list[StoredRow]:
        """The rows to commit. If the commit fails, this state must be thrown away."""
        changes, keys, views = [], self._keys, self.views
        for (table, key, name), stored in self._changed.items():
            rows, view = keys[key].tables[table], views[table]
            row = rows.get(name)
            if row is not None:
                payload = row if type(row) is bytes else row.to_json()  # type: ignore[union-attr]
                if view.as_json:
                    del rows[name]  # to the end, where trimming spares it
                    rows[name] = payload
                else:
                    view.length += (len(payload) - view.length) // 8
                changes.append(StoredRow(table, key, name, payload))
            elif stored:
                changes.append(StoredRow(table, key, name, DELETED))
        self._changed.clear()
        return changes

    def limit_indexes(self, budget: int) -> None:
        """Keep search indexes within about this many bytes."""
        for view in self.views.values():
            if isinstance(view, SearchView):
                view.most_indexed = budget // INDEXED_ROW_BYTES

    def trim(self, budget: int) -> None:
        """Fit in `budget` bytes: cut bulky tables short, then drop keys, the least recent first.

        A key that loses rows must not run again until its changes are committed. The last key
        stays whole, however large it is.
        """
        self._weigh()
        while self._size > budget and len(self._keys) > 1:
            if self._spare and self._idlest(self._spare) * _BUSIER > self._idlest(self._keys):
                self._cut_short(max(islice(self._spare, _CANDIDATES), key=self._waste))
            else:
                self._drop_oldest()

    def _idlest(self, keys: Iterable[str]) -> int:
        """For how long the first of these has not been used."""
        return self._uses - self._keys[next(iter(keys))].used

    def _weigh(self) -> None:
        for key in self._to_weigh:
            cached, size, spare = self._keys[key], _KEY_OVERHEAD, 0
            for table, rows in cached.tables.items():
                if rows:
                    view = self.views[table]
                    weight = view.weigh(rows)
                    size += weight * len(rows)
                    spare += weight * max(len(rows) - _TAIL, 0) if view.bulky else 0
            self._size += size - cached.size
            cached.size, cached.writes = size, 0
            if spare:
                self._spare[key] = spare
            else:
                self._spare.pop(key, None)
        self._to_weigh.clear()

    def _waste(self, key: str) -> int:
        return self._spare[key] * (self._uses - self._keys[key].used)

    def _cut_short(self, key: str) -> None:
        """By the oldest third, so that keys which are equally busy all keep their latest rows."""
        cached, spare = self._keys[key], self._spare[key]
        had = left = 0
        for table in self.bulky:
            if len(rows := cached.tables[table]) > _TAIL:
                kept = max(len(rows) * 2 // 3, _TAIL)
                cached.tables[table] = dict(islice(rows.items(), len(rows) - kept, None))
                cached.partial.add(table)
                had, left = had + len(rows) - _TAIL, left + kept - _TAIL
        self._spare[key] = spare * left // max(had, 1)
        freed = spare - self._spare[key]
        cached.size -= freed
        self._size -= freed
        if freed == spare:
            del self._spare[key]

    def _drop_oldest(self) -> None:
        key, cached = self._keys.popitem(last=False)
        self._size -= cached.size
        self._spare.pop(key, None)
        for view in self.views.values():
            view.forget(key)
