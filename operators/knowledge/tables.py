"""The knowledge processor's state. Every table is keyed by library."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from quarkmind.model.durable import Pending
from quarkmind.model.knowledge.records import Edition, EmbedWith, Passage
from quarkmind.model.record import Record
from quarkmind.model.search import SearchTable
from quarkmind.model.table import Table
from quarkmind.operators.tables.rules import Exempt

PASSAGES = "passage"
"""The group of every passage's row, and the name of the one row of the small tables."""


class Document(Record):
    bulky: ClassVar[bool] = True

    edition: Edition | None = None
    first: int
    count: int
    """Its passages have this many numbers, from `first`."""

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + self.count)


class Numbering(Record):
    next: int = 0


class Embedding(Record):
    """How far a library's passages have been given vectors. They are taken in order of number."""

    choice: EmbedWith
    done_to: int = 0
    stale_to: int = 0
    """Passages before this number may have the vectors of another model."""
    requests: int = 0


class EmbeddingBatch(Record):
    passages: tuple[int, ...]


@dataclass(frozen=True)
class KnowledgeTables:
    passages: Annotated[  # by passage/number
        SearchTable[Passage], Exempt("a post is withdrawn by its server's row in chat.notices")
    ]
    documents: Table[Document]  # by name
    numbering: Table[Numbering]
    embedding: Table[Embedding]
    embedding_batches: Table[Pending[EmbeddingBatch]]  # by request; one at a time
