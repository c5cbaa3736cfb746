"""The topics of the chat world, and what chat tells the mind on `chat.experiences`."""

from typing import Annotated, Literal

from pydantic import Field

from quarkmind.model.character import CharacterCore
from quarkmind.model.chat.decisions import (
    Action,
    Attention,
    ClockSkew,
    Intent,
    NeedChange,
    Observation,
    Refusal,
)
from quarkmind.model.chat.events import ChatEvent, Growth, Reaction
from quarkmind.model.chat.moderation import DeleteThought, Teach
from quarkmind.model.llm import replies_in
from quarkmind.model.provenance import (
    AlsoErased,
    Edit,
    Erase,
    Expired,
    Outdated,
    Rewind,
    Source,
    Sources,
)
from quarkmind.model.record import Event, Tick
from quarkmind.model.topic import Topic


class Exchange(Event):
    """A line of one of a character's conversations, to be remembered."""

    worded = ("text", "name")
    type: Literal["exchange"] = "exchange"
    character: str
    channel: str
    private: bool
    scope: str = ""
    """By default, its channel alone."""
    source: Source
    name: str
    text: str
    role: Literal["own", "addressed", "overheard"]
    staff: bool = False
    reply_to: str | None = None
    drawn_from: Sources = ()
    memory_limit: int


class Idle(Event):
    """Nothing has been asked of a character for a while, so it has time to think."""

    type: Literal["idle"] = "idle"
    server: str
    persona: CharacterCore
    live: bool
    alike: tuple[tuple[str, ...], ...] = ()
    """Sets of channels that have the same readers."""

    def expiry(self, patience: int) -> int | None:
        return self.at + patience if self.live else None


Experience = Annotated[
    Exchange
    | Idle
    | Edit
    | Erase
    | Growth
    | Reaction
    | Tick
    | Expired
    | Rewind
    | Teach
    | DeleteThought,
    Field(discriminator="type"),
]


EVENTS = Topic("chat.events", ChatEvent)
ATTENTION = Topic("chat.attention", Attention)
OBSERVATIONS = Topic("chat.observations", Observation)
EXPERIENCES = Topic("chat.experiences", Experience)
INTENTS = Topic("chat.intents", Intent)
ACTIONS = Topic("chat.actions", Action)
NEEDS = Topic("chat.needs", NeedChange)
REFUSALS = Topic("chat.refusals", Refusal)
ERASURES = Topic("chat.erasures", Annotated[AlsoErased | Outdated, Field(discriminator="type")])
SKEWS = Topic("chat.skews", ClockSkew)


CHAT_REPLIES = replies_in("chat.replies")
