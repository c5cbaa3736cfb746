"""Tables that can be searched by their words."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol, TypeVar

from quarkmind.model.record import Record
from quarkmind.model.table import ScanTable


class IndexEntry(NamedTuple):
    """What the index knows of a row, so that ranking need not read the row itself."""

    scope: str
    channel: str
    at: int
    speaker: str
    length: int
    importance: float
    asks: bool


class Searchable(Record):
    """A row named `SHELF/NUMBER`. Each shelf has an index of its own."""

    @abstractmethod
    def index_entry(self) -> tuple[str, IndexEntry]:
        """The words to find it by, and its card."""


class Index(Protocol):
    @property
    def cards(self) -> Mapping[int, IndexEntry]: ...

    def search(
        self, words: Collection[str], scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        """The numbers of the rows in these scopes that match best, with their BM25 scores."""


Row = TypeVar("Row", bound=Searchable)


class SearchTable(ScanTable[Row]):
    @abstractmethod
    def index(self, shelf: str) -> Index:
        """Built from the rows on first use, and never stored."""
