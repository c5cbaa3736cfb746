"""Tables as operators see them, and as stores keep them."""

from abc import abstractmethod
from collections.abc import Collection, MutableMapping
from typing import NamedTuple, TypeAlias, TypeVar

from quarkmind.model.record import Record

Row = TypeVar("Row", bound=Record)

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


class StoredRow(NamedTuple):
    table: str
    key: str
    name: str
    payload: bytes | None
    """The row as JSON, or None for a row to delete."""
