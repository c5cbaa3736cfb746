"""What chat tells the mind, apart from asking it to decide: the records of `chat.experiences`."""

from typing import Annotated, Literal

from pydantic import Field

from quarkmind.model.character import Persona
from quarkmind.model.chat.events import Growth, Reaction
from quarkmind.model.chat.moderation import DeleteThought, Teach
from quarkmind.model.provenance import Edit, Erase, Expired, Rewind, Source, Sources
from quarkmind.model.record import Event, Tick


class Exchange(Event):
    """A line of one of a character's conversations, to be remembered."""

    type: Literal["exchange"] = "exchange"
    character: str
    channel: str
    private: bool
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
    persona: Persona
    live: bool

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
