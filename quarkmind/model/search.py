"""Tables that can be searched by their words, and by meaning."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Protocol, TypeVar

from msgspec import Struct

from quarkmind.model.record import Record
from quarkmind.model.table import ScanTable


class IndexEntry(Struct, frozen=True, gc=False):
    """What the index knows of a row, so that ranking need not read the row itself."""

    scope: str
    channel: str
    at: int = 0
    message: str = ""
    author: str = ""
    speaker: str = ""
    """The author's name at the time."""
    length: int = 0
    importance: float = 0
    asks: bool = False
    tells: bool = False


class Searchable(Record):
    """A row named `GROUP/NUMBER`. Each group has an index of its own."""

    @abstractmethod
    def index_entry(self) -> tuple[list[str], IndexEntry]:
        """The terms to find it by, and its entry."""

    def embedding(self) -> bytes:
        """A signed byte for each dimension, if it has a vector."""
        return b""


class Index(Protocol):
    """Its answers depend on the rows alone, never on the order in which they came and went."""

    @property
    def entries(self) -> Mapping[int, IndexEntry]: ...

    @property
    def scopes(self) -> Iterable[str]:
        """Those of all its rows, and perhaps of some that have gone."""

    def rarity(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency. It is highest for a term that no row has."""

    def search(
        self, query: Mapping[str, float], scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        """The rows in these scopes that best match these weighted terms, with their BM25 scores."""

    def search_both(
        self, query: Mapping[str, float], vector: bytes, scopes: Collection[str] | None, most: int
    ) -> dict[int, float]:
        """The same by terms and meaning together. Scores are standard deviations above the mean."""

    def scores(self, query: Mapping[str, float], numbers: Iterable[int]) -> list[float]:
        """The BM25 scores of these rows."""

    def similarity(self, number: int, vector: bytes) -> float | None:
        """The cosine with a row's vector, if it has one."""


Row = TypeVar("Row", bound=Searchable)


class SearchTable(ScanTable[Row]):
    @abstractmethod
    def index(self, group: str) -> Index:
        """Built from the rows on first use, and never stored."""
