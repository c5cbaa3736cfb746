"""What the mind's operators hand one another. None of it is published."""

from dataclasses import dataclass

from quarkmind.model.chat.experiences import Idle
from quarkmind.model.mind.memory import Memory
from quarkmind.model.mind.tables import Job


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
