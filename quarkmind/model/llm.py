"""Model calls, as request and reply records."""

from enum import IntEnum
from functools import cache
from typing import Literal, Self, TypeAlias

from pydantic import JsonValue, create_model

from quarkmind.model.call_settings import LlmSettings
from quarkmind.model.character import Budget
from quarkmind.model.provenance import Erase, Expired, Sources
from quarkmind.model.record import Event, Record
from quarkmind.model.topic import Topic

CHARACTERS_PER_TOKEN = 4
"""For budgets and estimates, where no tokenizer is at hand."""


class Priority(IntEnum):
    """Lower runs first."""

    CRISIS = 0
    ANSWER = 1
    UNPROMPTED = 2
    BACKGROUND = 3


class PromptPart(Record):
    worded = ("content", "images")
    role: Literal["system", "user", "assistant"]
    content: str
    images: tuple[str, ...] = ()
    """URLs, shown only to a model that can see."""


class ToolCall(Record):
    """What a request asks of MCP servers, in place of a model."""

    worded = ("arguments",)
    tools: tuple[str, ...]
    """As `SERVER.TOOL`: the one to call, or those to describe."""
    arguments: dict[str, JsonValue] = {}
    once: bool = False
    """Whether it may have side effects, and so must never be made twice."""
    seconds: float = 20
    longest: int = 4000
    per_day: int = 0


class ModelRequest(Event):
    worded = ("prompt", "stock", "tool")
    id: str
    purpose: str
    priority: Priority
    asker: str = ""
    """The processor that the reply goes to. `Asking.ask` fills it in."""
    account: str
    """Who pays: a character's name, or `coach`."""
    budget: Budget = Budget()
    model: str | None = None
    """Overrides the pool's model."""
    settings: LlmSettings | None = None
    """Override the pool's settings."""
    prompt: tuple[PromptPart, ...]
    """A leading system part is marked for the provider's cache, so it should seldom change."""
    answer_schema: dict[str, JsonValue]
    """Hosted providers compile and cache each distinct schema, so it should seldom change."""
    local_schema: dict[str, JsonValue] | None = None
    """A narrower schema for local models, such as one that lists the ids to choose from."""
    tell_schema: bool = False
    """Whether the prompt leaves the answer's form to the schema, so that a model must see that."""
    max_tokens: int
    """For the answer. A model that thinks first is given more."""
    quick: bool = False
    """Whether a model should think as little as it can, unless the owner has set an effort."""
    stock: str
    """What the built-in responder answers when no model is set."""
    expires: int | None = None
    """Wall-clock time after which a live request fails. History never expires."""
    sources: Sources = ()
    tool: ToolCall | None = None

    @property
    def prompt_length(self) -> int:
        return sum(len(part.content) for part in self.prompt)


class Usage(Record):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0
    """In US dollars: as the provider reports it, or else by the model's known or assumed price."""
    estimated: bool = False
    cached_tokens: int = 0
    """Those of the prompt's tokens that the provider read from its cache."""
    reasoning_tokens: int = 0
    """Those of the completion's tokens that went on thinking, where the provider says so."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def plus(self, other: "Usage") -> "Usage":
        sums = {name: value + getattr(other, name) for name, value in self}
        return self.but(**sums | {"estimated": self.estimated or other.estimated})


FailureKind: TypeAlias = Literal[
    "expired",
    "timeout",
    "provider",
    "unusable",  # the model is unknown or out of reach, or its key or account is refused
    "refused",  # by the model or its provider's content filter
    "truncated",
    "budget",
    "erased",
    "malformed",
]


class Failure(Record):
    kind: FailureKind
    detail: str


EXPIRED = Failure(kind="expired", detail="its time ran out before the model answered")
ERASED = Failure(kind="erased", detail="it drew on words that were since erased")
NO_MODEL = Failure(kind="unusable", detail="no model is set")

ASK = "ask"
"""The purpose of a request that `ask_model` has written."""

EMBED = "embed"
"""The purpose of a request for vectors: one for each part of its prompt."""

SEARCH = "search"
"""The purpose of a request for what to search a library for."""

REPAIR = "repair"
"""The purpose of the request that follows a malformed decision."""

TOOL, LIST_TOOLS = "tool", "list tools"
"""The purposes of requests to call an MCP tool, and to describe some."""

STOCK = "stock"
"""Stands for the model's name in an answer of the built-in responder."""


_ECHOED = ("at", "id", "purpose", "account", "sources")


class ModelReply(Event):
    """The one answer to a request: its text, or a failure."""

    worded = ("text",)
    id: str
    purpose: str
    account: str
    model: str | None = None
    """None when no call was made."""
    text: str = ""
    failure: Failure | None = None
    usage: Usage = Usage()
    sources: Sources = ()

    @classmethod
    def to(cls, request: ModelRequest, **result: object) -> Self:
        heading = {name: getattr(request, name) for name in _ECHOED}
        return cls.model_validate(heading | result)


@cache
def replies_in(topic: str) -> Topic:
    """A processor's topic of replies. It has a type of its own, by which the pool addresses it."""
    return Topic(topic, create_model("ModelReply", __base__=ModelReply, __module__=__name__))


REQUESTS = Topic("llm.requests", ModelRequest)
ANSWERS = replies_in("llm.answers")
"""The replies for all processors of users' own, so that a pool needs none of their code."""
POOL_CONTROL = Topic("llm.control", Erase | Expired)
