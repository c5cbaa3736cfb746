"""Tables, as the operators of one key see them."""

from collections import OrderedDict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

from quarkmind.model.record import Record
from quarkmind.model.search import SearchTable
from quarkmind.model.table import ScanTable

if TYPE_CHECKING:
    from quarkmind.stores.text_index import TextIndex

Rows: TypeAlias = dict[str, Record | bytes]
"""A row stays JSON until it is first read."""
Undo: TypeAlias = tuple["TableView", str, Record | bytes | None]

INDEXED_ROWS = 150_000
"""The most rows that a table's indexes hold, by default. The one in use is never dropped."""
_EMPTY_INDEX = 300  # its memory, counted in rows
_NEARBY = 16  # rows; most replies are to one of a channel's last few lines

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

    def __init__(self, table: str, name: str = "") -> None:
        self.table = table
        self.name = name
        """The row that was read, unless the whole table was."""

    @property
    def nearby(self) -> list[str]:
        """For a row named `group/number`: it and those before it, which a scan reads next."""
        group, _, number = self.name.rpartition("/")
        if not (group and number.isdecimal() and len(number) <= 20):  # `int` refuses long ones
            return []
        return [f"{group}/{n}" for n in range(max(int(number) - _NEARBY + 1, 0), int(number) + 1)]


class TableView(ScanTable[Any]):
    """One table's rows for the key in hand. Writes are logged so that they can be undone."""

    def __init__(self, name: str, row_type: type[Record], undo: list[Undo]) -> None:
        self.name = name
        self.key = ""
        self.rows: Rows = {}
        self.partial = False
        """Whether the store may have rows that `rows` lacks."""
        self.bulky = row_type.bulky
        self.as_json = row_type.bulky or row_type.wide
        """Whether a row is held parsed only from its writing to the next commit."""
        self._length = 400  # of a typical row's JSON
        self._parse = row_type.from_json
        self._undo = undo
        self._listed: tuple[Rows, list[Record]] | None = None  # rows, with their last `values`

    def get(self, name: str, default: Any = None) -> Any:
        row = self.rows.get(name)
        if row is None:
            if self.partial:
                raise NotLoaded(self.name, name)
            return default
        if type(row) is bytes:
            row = self._parse(row)
            if not self.as_json:
                self.rows[name] = row
        return row

    def __getitem__(self, name: str) -> Any:
        row = self.get(name)
        if row is None:
            raise KeyError(name)
        return row

    def __setitem__(self, name: str, row: Record) -> None:
        self._undo.append((self, name, self.rows.get(name)))
        self.rows[name] = row
        self._listed = None

    def __delitem__(self, name: str) -> None:
        self._undo.append((self, name, self._whole().pop(name)))
        self._listed = None

    def __contains__(self, name: object) -> bool:
        return name in self.rows or name in self._whole()

    def __len__(self) -> int:
        if self.partial:
            raise NotLoaded(self.name)
        return len(self.rows)

    # Sorted, because the order of insertion does not survive a restart. A copy, so that an
    # operator may write while it iterates.
    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._whole()))

    def items(self) -> Any:
        return [(name, self.get(name)) for name in sorted(self._whole())]

    def values(self) -> Any:
        """Every message lists a few small tables, which seldom change, so the list is kept."""
        if self._listed and self._listed[0] is self.rows:
            return self._listed[1].copy()
        rows = self._whole()
        found = [self.get(name) for name in sorted(rows)]
        self._listed = None if self.as_json else (rows, found.copy())
        return found

    def holding(self, ids: Collection[str]) -> list[tuple[str, Any]]:
        found = set()
        for wanted in (f'"{one}"'.encode() for one in ids):
            found |= {
                name
                for name, row in self._whole().items()
                if wanted in (row if type(row) is bytes else row.to_json())  # type: ignore[union-attr]
            }
        return [(name, self.get(name)) for name in sorted(found)]

    def validate(self, name: str) -> None:
        """Replace a row that was just written with what the store would give back for it."""
        if (row := self.rows.get(name)) is not None:
            if not isinstance(row, Record):
                raise TypeError(f"{self.name} holds records, not {type(row).__name__}")
            self.rows[name] = self._parse(row.to_json(checked=False))
            self._listed = None

    def forget(self, key: str) -> None:
        """Drop whatever was derived from this key's rows."""
        self._listed = None

    def note_length(self, length: int) -> None:
        self._length += (length - self._length) // 8

    def weigh(self, rows: Rows) -> int:
        """The memory of one of these rows, estimated at a cost that does not grow with them."""
        if not self.as_json:
            return _PARSED_OVERHEAD + _PARSED_GROWTH * self._length
        sample = [len(row) for row in islice(reversed(rows.values()), 4) if type(row) is bytes]
        return _ROW_OVERHEAD + (sum(sample) // len(sample) if sample else self._length)

    def _whole(self) -> Rows:
        if self.partial:
            raise NotLoaded(self.name)
        return self.rows


class SearchView(TableView, SearchTable[Any]):
    def __init__(self, name: str, row_type: type[Record], undo: list[Undo]) -> None:
        super().__init__(name, row_type, undo)
        self._indexes: OrderedDict[str, dict[str, TextIndex]] = OrderedDict()
        self.most_indexed = INDEXED_ROWS

    def __setitem__(self, name: str, row: Any) -> None:
        super().__setitem__(name, row)
        self._reindex(name, row)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        self._reindex(name, None)

    def index(self, group: str) -> "TextIndex":
        groups = self._indexes.setdefault(self.key, {})
        self._indexes.move_to_end(self.key)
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
        super().forget(key)
        self._indexes.pop(key, None)

    def _reindex(self, name: str, row: Any) -> None:
        group, _, number = name.rpartition("/")
        index = self._indexes.get(self.key, {}).get(group)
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
