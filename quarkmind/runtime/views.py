"""Tables, as the operators of one key see them."""

from collections import OrderedDict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from pydantic import ValidationError

from quarkmind.model.record import FOREVER, NEVER
from quarkmind.model.search import SearchTable
from quarkmind.model.table import NOTHING_DUE, AnyRow, ScanTable
from quarkmind.runtime.schedule import Schedule

if TYPE_CHECKING:
    from quarkmind.stores.text_index import TextIndex

Rows: TypeAlias = dict[str, AnyRow | bytes]
"""A row stays JSON until it is first read."""
Undo: TypeAlias = tuple["TableView", str, AnyRow | bytes | None]

INDEXED_ROWS = 150_000
"""The most rows that a table's indexes hold, by default. The one in use is never dropped."""
_EMPTY_INDEX = 300  # its memory, counted in rows
_NEARBY = 4  # rows; most replies are to a line in one of a channel's last few blocks

# Rough sizes in memory, in bytes, for bounding the cache.
INDEXED_ROW_BYTES = 600
_ROW_OVERHEAD = 170
_PARSED_OVERHEAD = 700
_PARSED_GROWTH = 3  # for each byte of JSON


class NotLoaded(BaseException):
    """A record needs rows that are only in the store. It is undone, to run again with them.

    Like a cancellation it is no `Exception`, so it passes through operators and ends no
    subscription.
    """

    def __init__(self, table: str, names: Sequence[str] = ()) -> None:
        self.table = table
        self.names = names
        """The rows that will probably do. With none, it takes the whole table."""


def nearby(name: str) -> list[str]:
    """For a row named `group/number`: it and those before it, which a scan reads next."""
    group, _, number = name.rpartition("/")
    if not (group and number.isdecimal() and len(number) <= 20):  # `int` refuses long ones
        return []
    return [f"{group}/{n}" for n in range(max(int(number) - _NEARBY + 1, 0), int(number) + 1)]


class Schedules(dict[str, Schedule]):
    """One key's, of the tables that have been asked what falls due."""

    quiet_until = NEVER
    """No row of any table falls due before this, unless it waits for the runner."""


@dataclass(slots=True)
class Selection:
    """The key being processed. A processor's views share it, so one change moves them all."""

    key: str = ""
    tables: dict[str, Rows] = field(default_factory=dict)
    partial: Collection[str] = ()
    """The tables of which the store may have more rows."""
    listed: dict[str, list[AnyRow]] = field(default_factory=dict)
    """Of the tables that have not changed since they were last listed."""
    schedules: Schedules = field(default_factory=Schedules)
    timed: list["TableView"] = field(default_factory=list)
    """The views whose rows a record's time makes due."""
    undo: list[Undo] = field(default_factory=list)


class TableView(ScanTable[Any]):
    """One table's rows for the selected key. Writes are logged so that they can be undone."""

    def __init__(self, name: str, row_type: type[AnyRow], selection: Selection) -> None:
        self.name = name
        self.bulky = row_type.bulky
        self.as_json = row_type.bulky or row_type.wide
        """Whether a row is held parsed only from its writing to the next commit."""
        self.length = 400
        """Of a typical row's JSON."""
        self._row_type = row_type
        self._parse = row_type.from_json
        self._selected = selection

    @classmethod
    def over(cls, name: str, row_type: type[AnyRow], rows: Rows) -> Self:
        """A view of one key's rows, outside a runner."""
        return cls(name, row_type, Selection(tables={name: rows}))

    def get(self, name: str, default: Any = None) -> Any:
        rows = self._selected.tables[self.name]
        row = rows.get(name)
        if row is None:
            if self.name in self._selected.partial:
                raise NotLoaded(self.name, nearby(name))
            return default
        if type(row) is bytes:
            row = self._parse(row)
            if not self.as_json:
                rows[name] = row
        return row

    def __getitem__(self, name: str) -> Any:
        row = self.get(name)
        if row is None:
            raise KeyError(name)
        return row

    def several(self, names: Sequence[str]) -> list[Any]:
        rows, parse = self._selected.tables[self.name], self._parse
        if self.name in self._selected.partial and (lacking := [n for n in names if n not in rows]):
            raise NotLoaded(self.name, lacking)
        return [parse(row) if type(row := rows[name]) is bytes else row for name in names]

    def __setitem__(self, name: str, row: AnyRow) -> None:
        selected = self._selected
        rows = selected.tables[self.name]
        selected.undo.append((self, name, rows.get(name)))
        rows[name] = row
        if self.name in selected.listed:
            del selected.listed[self.name]

    def __delitem__(self, name: str) -> None:
        self._selected.undo.append((self, name, self._whole().pop(name)))
        self._selected.listed.pop(self.name, None)

    def __contains__(self, name: object) -> bool:
        return name in self._selected.tables[self.name] or name in self._whole()

    def __len__(self) -> int:
        selected = self._selected
        if self.name in selected.partial:
            raise NotLoaded(self.name)
        return len(selected.tables[self.name])

    # Sorted, because the order of insertion does not survive a restart. A copy, so that an
    # operator may write while it iterates.
    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._whole()))

    def items(self) -> Any:
        return [(name, self.get(name)) for name in sorted(self._whole())]

    def values(self) -> Any:
        """Every message asks a few tables that seldom change, so the answer is kept."""
        if (rows := self._selected.listed.get(self.name)) is None:
            rows = [self.get(name) for name in sorted(self._whole())]
            if not self.as_json:
                self._selected.listed[self.name] = rows
        return rows.copy()

    def first_due(self) -> tuple[int, str]:
        return NOTHING_DUE

    def nothing_due_by(self, time: int) -> bool:
        selected = self._selected
        if time >= (schedules := selected.schedules).quiet_until:
            firsts = [view.first_due()[0] for view in selected.timed]
            schedules.quiet_until = min(firsts, default=FOREVER)
        return time < schedules.quiet_until

    def holding(self, ids: Collection[str]) -> list[tuple[str, Any]]:
        wanted, rows = {one.encode() for one in ids}, self._whole().items() if ids else ()
        stored = ((name, row if isinstance(row, bytes) else row.to_json()) for name, row in rows)
        if len(wanted) == 1:  # a search is several times quicker than a split
            quoted = b'"%s"' % wanted.pop()
            found = [name for name, row in stored if quoted in row]
        else:
            found = [name for name, row in stored if not wanted.isdisjoint(row.split(b'"'))]
        return [(name, self.get(name)) for name in sorted(found)]

    def validate(self, name: str) -> AnyRow | bytes | None:
        """Replace a row that was just written with what the store would give back for it."""
        rows = self._selected.tables[self.name]
        if (row := rows.get(name)) is not None:
            if type(row) is not self._row_type and not isinstance(row, AnyRow):
                raise TypeError(f"{self.name} holds records, not {type(row).__name__}")
            if not isinstance(name, str):
                raise TypeError(f"{self.name}: a row's name, which `by` gives, must be a str")
            try:
                row = rows[name] = self._parse(row.to_json(checked=False))
            except ValidationError as error:
                error.add_note(f"in a row of {self.name}")
                raise
            self._selected.listed.pop(self.name, None)
        return row

    def forget(self, key: str) -> None:
        """Drop whatever the view has derived from this key's rows."""

    def restored(self, name: str) -> None:
        """A write to this row has been undone."""

    def weigh(self, rows: Rows) -> int:
        """The memory of one of these rows, estimated at a cost that does not grow with them."""
        if not self.as_json:
            return _PARSED_OVERHEAD + _PARSED_GROWTH * self.length
        # The oldest, as the newest blocks of a table may be half empty.
        sample = [len(row) for row in islice(rows.values(), 4) if type(row) is bytes]
        return _ROW_OVERHEAD + (sum(sample) // len(sample) if sample else self.length)

    def _whole(self) -> Rows:
        if self.name in self._selected.partial:
            raise NotLoaded(self.name)
        return self._selected.tables[self.name]


class DeadlineView(TableView):
    """A table whose rows fall due."""

    def __init__(self, name: str, row_type: Any, selection: Selection) -> None:
        super().__init__(name, row_type, selection)
        self._by_records = not row_type.waits_for_runner
        if self._by_records:
            selection.timed.append(self)

    def __setitem__(self, name: str, row: Any) -> None:
        super().__setitem__(name, row)
        self._schedule(name, int(row.at))

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        if (schedule := self._selected.schedules.get(self.name)) is not None:
            schedule.discard(name)

    def restored(self, name: str) -> None:
        if row := self.get(name):
            self._schedule(name, row.at)
        elif (schedule := self._selected.schedules.get(self.name)) is not None:
            schedule.discard(name)

    def _schedule(self, name: str, at: int) -> None:
        schedules = self._selected.schedules
        if (schedule := schedules.get(self.name)) is not None:
            schedule.set(name, at)
        if at < schedules.quiet_until and self._by_records:
            schedules.quiet_until = at

    def first_due(self) -> tuple[int, str]:
        if (schedule := self._selected.schedules.get(self.name)) is None:
            schedule = Schedule({name: row.at for name, row in self.items()})
            self._selected.schedules[self.name] = schedule
        return schedule.first() or NOTHING_DUE


class SearchView(TableView, SearchTable[Any]):
    def __init__(self, name: str, row_type: type[AnyRow], selection: Selection) -> None:
        super().__init__(name, row_type, selection)
        self._indexes: OrderedDict[str, dict[str, TextIndex]] = OrderedDict()
        self.most_indexed = INDEXED_ROWS

    def __setitem__(self, name: str, row: Any) -> None:
        super().__setitem__(name, row)
        self._reindex(name, row)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        self._reindex(name, None)

    def index(self, group: str) -> "TextIndex":
        groups = self._indexes.setdefault(self._selected.key, {})
        self._indexes.move_to_end(self._selected.key)
        if group not in groups:
            from quarkmind.stores.text_index import TextIndex  # numpy is slow to import

            rows = self._whole()
            index = groups[group] = TextIndex()
            for count, name in enumerate(rows):
                its_group, _, number = name.rpartition("/")
                if its_group == group:
                    index.put(int(number), self.get(name))
                if count % 1000 == 0:  # so that few rows are parsed at a time
                    index.apply_changes()
            self._shed_indexes()
        return groups[group]

    def forget(self, key: str) -> None:
        self._indexes.pop(key, None)

    def _reindex(self, name: str, row: Any) -> None:
        group, _, number = name.rpartition("/")
        index = self._indexes.get(self._selected.key, {}).get(group)
        if index is not None:
            index.put(int(number), row)

    def _shed_indexes(self) -> None:
        sizes = [sum(len(i) + _EMPTY_INDEX for i in one.values()) for one in self._indexes.values()]
        total = sum(sizes)
        for size in sizes[:-1]:
            if total <= self.most_indexed:
                return
            self._indexes.popitem(last=False)
            total -= size
