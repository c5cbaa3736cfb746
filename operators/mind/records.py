"""What the mind's operators hand one another. None of it is published."""

from dataclasses import dataclass

from quarkmind.model.chat.decisions import Observation
from quarkmind.model.chat.experiences import Idle
from quarkmind.model.knowledge.records import Found
from quarkmind.model.mind.memory import Memory
from quarkmind.model.mind.tables import Job


@dataclass(slots=True)
class Briefed:
    """An observation, with what its character's library has on it if that was searched."""

    observation: Observation
    found: Found | None = None


@dataclass(slots=True)
class Unanswered:
    """The character's knowledge did not answer what this observation asked."""

    observation: Observation
    reason: str


@dataclass(slots=True)
class Answered:
    """The model has answered a job about these memories, given by number."""

    job: Job
    memories: dict[int, Memory]
    text: str
    heuristic: bool


@dataclass(slots=True)
class Classified:
    idle: Idle
    number: int
    insight: Memory
    term: str
    heuristic: bool
