"""Tables as operators see them, and as stores keep them."""

from abc import abstractmethod
from collections.abc import Collection, MutableMapping, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from quarkmind.model.record import Record
from quarkmind.model.struct_row import StructRow

AnyRow: TypeAlias = Record | StructRow
Row = TypeVar("Row", bound=AnyRow)

Table: TypeAlias = MutableMapping[str, Row]
"""The rows that one table holds for the key being processed. It iterates in order of name."""


class StoredAs(NamedTuple):
    """Annotates a field of a tables dataclass whose table is stored under another name."""

    name: str


class ScanTable(MutableMapping[str, Row]):
    """A table with many rows, of which an erasure needs few."""

    @abstractmethod
    def holding(self, ids: Collection[str]) -> list[tuple[str, Row]]:
        """The rows in which any of these ids appears, found without parsing the others."""

    def several(self, names: Sequence[str]) -> list[Row]:
        """These rows, which all exist. A runner that lacks some can fetch them together."""
        return [self[name] for name in names]


class StoredRow(NamedTuple):
    table: str
    key: str
    name: str
    payload: bytes | None
    """The row as JSON, or None for a row to delete."""
