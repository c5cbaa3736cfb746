"""Tables as they are declared, as operators see them, and as stores keep them."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, MutableMapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

from quarkmind.model.record import FOREVER, Record
from quarkmind.model.struct_row import StructRow

AnyRow: TypeAlias = Record | StructRow
Row = TypeVar("Row", bound=AnyRow)

Table: TypeAlias = MutableMapping[str, Row]
"""The rows that one table holds for the key being processed. It iterates in order of name."""

WINDOW_MARKS = "window-marks"
"""The table that has the watermark of each table of windows. No field can take this name."""
NOTHING_DUE = (FOREVER, "")

DELETED = b""
"""The payload that deletes a stored row."""


def owner_of(table: str) -> str:
    """The processor that a stored table belongs to, such as `chat` for `chat.needs`."""
    return table.rpartition(".")[0]


@dataclass
class Windowing:
    """What a processor's tables of windows share with its engine."""

    marks: Table[Any]
    """Its table of `WINDOW_MARKS`."""
    horizon: int = FOREVER
    """A time past this is far ahead of the runner's."""
    guard: Callable[[str, Any], AbstractContextManager[object]] | None = None
    """Given a table and a window that closes, it keeps the later stages' failure to that window."""


class ScanTable(MutableMapping[str, Row]):
    """A table with many rows, of which an erasure or a tick needs few."""

    name: str
    """As it is stored, such as `chat.needs`."""
    windowing: "Windowing"
    """For a table of `Windows`."""

    @abstractmethod
    def holding(self, ids: Collection[str]) -> list[tuple[str, Row]]:
        """The rows in which any of these ids appears, found without parsing the others."""

    @abstractmethod
    def first_due(self) -> tuple[int, str]:
        """The time and name of the row that falls due first, without a look at each."""

    @abstractmethod
    def nothing_due_by(self, time: int) -> bool:
        """Whether a record of this time makes no row due, in any of its key's tables."""

    def several(self, names: Sequence[str]) -> list[Row]:
        """These rows, which all exist. A runner that lacks some can fetch them together."""
        return [self[name] for name in names]


class StoredRow(NamedTuple):
    table: str
    key: str
    name: str
    payload: bytes
    """The row as JSON, or `DELETED`."""


class Keyed(NamedTuple, Generic[Row]):
    """A row that was read from a store."""

    key: str
    name: str
    value: Row


@dataclass(frozen=True)
class Declared(MutableMapping[str, Row]):
    """Stands for a table outside a runner, so that a store can be asked for its rows, typed."""

    name: str
    """As it is stored, such as `chat.needs`."""
    row_type: type[Row]
    rules: tuple[Any, ...] = ()

    def parse(self, payload: bytes) -> Row:
        return cast(Row, self.row_type.from_json(payload))

    def read(self, stored: Iterable[StoredRow]) -> Iterator[Keyed[Row]]:
        return (Keyed(row.key, row.name, self.parse(row.payload)) for row in stored)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f"{self.name} has no rows yet: read it while handling a record")

    __getitem__ = __setitem__ = __delitem__ = __iter__ = __len__ = _refuse


def scanned(table: Table[Row]) -> ScanTable[Row]:
    """Every table that an operator is given is one, while it handles a record."""
    return cast(ScanTable[Row], table)


def declaration_of(table: Table[Row]) -> Declared[Row]:
    """For a field of what `Processor.declared` gives."""
    assert isinstance(table, Declared)
    return table
