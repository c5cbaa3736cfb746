"""What the mind publishes about growth and tool calls, and its topics. All are keyed by server."""

from typing import Literal

from pydantic import JsonValue

from quarkmind.model.llm import replies_in
from quarkmind.model.provenance import Erase, Sources
from quarkmind.model.record import Event, Record
from quarkmind.model.topic import Topic

Weights = dict[str, float]
EvolutionKind = Literal[
    "dominant_auxiliary_swap",
    "dominant_replacement",
    "auxiliary_replacement",
    "structural_reorganisation",
    "rollback",
]


class EraseInChat(Erase):
    """What the mind has found of an erasure that chat could not. It goes back to `chat.events`."""


class DispositionWeights(Record):
    dominant: str
    auxiliary: str
    weights: Weights


class Evidence(Record):
    """An insight behind an evolution."""

    worded = ("text",)
    at: int
    text: str
    sources: Sources


class Evolution(Event):
    character: str
    kind: EvolutionKind
    term: str
    before: DispositionWeights
    after: DispositionWeights
    evidence: tuple[Evidence, ...] = ()
    undone: bool = False


class Signal(Event):
    worded = ("reason",)
    character: str
    kind: Literal["signal", "dampened"]
    term: str
    reason: str
    heuristic: bool = False
    sources: Sources = ()


class ToolSpec(Record):
    """A tool, as a prompt describes it."""

    name: str
    description: str
    parameters: dict[str, JsonValue]
    """A JSON schema."""


class ToolList(Record):
    """The reply to a request for descriptions. It leaves out the tools that cannot be reached."""

    tools: tuple[ToolSpec, ...] = ()


class ToolUse(Event):
    """One call that a model asked for, and what came of it."""

    worded = ("arguments", "result")
    decision: str
    character: str
    step: int
    tool: str
    arguments: dict[str, JsonValue]
    outcome: Literal["done", "failed", "withheld"] = "done"
    result: str = ""
    sources: Sources = ()


TOOL_USES = Topic("mind.tools", ToolUse)


class Temperament(Record):
    """What growth has done to behaviour, as factors on the settings of the character's file."""

    social: float = 1
    curiosity: float = 1
    expression: float = 1
    """How fast each need builds."""
    speaking: float = 1
    """How readily a need makes it speak."""
    reacting: float = 1
    length: float = 1


AS_WRITTEN = Temperament()


class TemperamentChange(Event):
    character: str
    temperament: Temperament


_FACTORS = {
    "social": "need for company",
    "curiosity": "curiosity",
    "expression": "need to share",
    "speaking": "readiness to speak",
    "reacting": "readiness to react",
    "length": "length",
}


def describe_temperament(temperament: Temperament) -> str:
    moved = [f"{_FACTORS[name]} ×{factor:g}" for name, factor in temperament if factor != 1]
    return ", ".join(moved) or "as its file has it"


SIGNALS = Topic("mind.signals", Signal)
EVOLUTIONS = Topic("mind.evolutions", Evolution)
TEMPERAMENTS = Topic("mind.temperaments", TemperamentChange)


MIND_REPLIES = replies_in("mind.replies")
