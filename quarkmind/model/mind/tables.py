"""The mind processor's state. Every table is keyed by server."""

from dataclasses import dataclass

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.llm import ModelRequest
from quarkmind.model.provenance import Tombstone
from quarkmind.model.record import Record
from quarkmind.model.table import Table


class Question(Record):
    """A decision that has been put to the model."""

    observation: Observation
    request: ModelRequest


@dataclass(frozen=True)
class MindTables:
    questions: Table[Question]  # by request id
    tombstones: Table[Tombstone]
