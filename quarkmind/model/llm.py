"""Model calls, as request and reply records."""

from enum import IntEnum
from typing import Literal

from pydantic import JsonValue

from quarkmind.model.provenance import Erase, Sources
from quarkmind.model.record import Event, Record
from quarkmind.model.topic import Topic


class Priority(IntEnum):
    """Lower runs first."""

    CRISIS = 0
    ANSWER = 1
    UNPROMPTED = 2
    BACKGROUND = 3


class PromptPart(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class ModelRequest(Event):
    id: str
    purpose: str
    priority: Priority
    asker: Literal["mind", "game"]
    account: str
    """Who pays: a character's name, or `coach`."""
    prompt: tuple[PromptPart, ...]
    answer_schema: dict[str, JsonValue]
    max_tokens: int
    stock: str
    """What the built-in responder answers when no model is set."""
    expires: int | None = None
    """Wall-clock time after which a live request fails. History never expires."""
    sources: Sources = ()


class Usage(Record):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0
    """In US dollars; 0 where the model's price is unknown."""
    estimated: bool = False


class Failure(Record):
    kind: Literal["expired", "timeout", "provider", "budget", "erased"]
    detail: str


STOCK = "stock"
"""Stands for the model's name in an answer of the built-in responder."""


class ModelReply(Event):
    """The one answer to a request: its text, or a failure."""

    id: str
    purpose: str
    account: str
    model: str | None = None
    """None when no call was made."""
    text: str = ""
    failure: Failure | None = None
    usage: Usage = Usage()

    @staticmethod
    def to(request: ModelRequest, **result: object) -> "ModelReply":
        kind = MindReply if request.asker == "mind" else GameReply
        heading = request.model_dump(include={"at", "id", "purpose", "account"})
        return kind.model_validate(heading | result)


class MindReply(ModelReply):
    """A reply for the mind processor."""


class GameReply(ModelReply):
    """A reply for the game processor."""


REQUESTS = Topic("llm.requests", ModelRequest)
POOL_CONTROL = Topic("llm.control", Erase)
MIND_REPLIES = Topic("mind.replies", MindReply)
GAME_REPLIES = Topic("sc2.replies", GameReply)
