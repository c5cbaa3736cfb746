"""The mind processor's state. Every table is keyed by server."""

from dataclasses import dataclass
from typing import Annotated, Literal

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.chat.experiences import Idle
from quarkmind.model.durable import Pending
from quarkmind.model.knowledge.records import Gap
from quarkmind.model.llm import ModelRequest
from quarkmind.model.mind.growth import Personality, SignalWindow
from quarkmind.model.mind.memory import Memory, MemoryProgress, Person, Relationship
from quarkmind.model.mind.tools import ToolProgress
from quarkmind.model.provenance import Sources, Tombstone
from quarkmind.model.record import Record
from quarkmind.model.search import SearchTable
from quarkmind.model.table import ScanTable, StoredAs, Table

Purpose = Literal["importance", "reflect", "classify"]


class Citation(Record):
    """Passages of one section, as a prompt shows them under one number."""

    title: str
    link: str = ""
    text: str


class Question(Record):
    """A decision that has been put to the model."""

    observation: Observation
    request: ModelRequest
    citations: tuple[Citation, ...] = ()
    """Numbered from 1."""
    covered: bool = False
    """Whether they cover the question, as far as search can tell."""
    needs_source: bool = False
    """Whether an answer without one shows a gap in its knowledge."""
    tools: ToolProgress | None = None


class Search(Record):
    """A decision that waits for its question's vector, and then for passages."""

    observation: Observation


class Job(Record):
    """Background work that has been put to the model. A character has one at a time."""

    request: str
    purpose: Purpose
    memories: tuple[int, ...]
    sources: Sources
    idle: Idle


@dataclass(frozen=True)
class MindTables:
    memories: SearchTable[Memory]  # by character/number
    relationships: Table[Relationship]  # by character/person
    progress: Annotated[Table[MemoryProgress], StoredAs("shelves")]  # by character
    signals: Table[SignalWindow]
    dispositions: Table[Personality]
    jobs: Table[Pending[Job]]
    questions: Table[Pending[Question]]  # by request id
    searches: Table[Pending[Search]]  # by decision
    people: Table[Person]  # by id
    gaps: ScanTable[Gap]  # by message/character
    tombstones: Table[Tombstone]
