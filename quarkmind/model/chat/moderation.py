"""What moderators tell a character."""

from typing import Literal

from pydantic import Field

from quarkmind.model.provenance import Source
from quarkmind.model.record import Event

LONGEST_FACT = 400
MOST_FACTS = 200
MOST_RESTRICTIONS = 500
"""Both for one character in one server."""

Scope = Literal["server", "channel", "person"]


class Restrict(Event):
    """Imposes a restriction, in place of any on the same target, or lifts it."""

    type: Literal["restrict"] = "restrict"
    character: str
    by: str
    scope: Scope
    target: str = ""
    length: int | None = Field(None, gt=0)
    """In milliseconds. None means until further notice."""
    lift: bool = False

    @property
    def until(self) -> int | None:
        return self.at + self.length if self.length else None


class SetStaffChannel(Event):
    type: Literal["staff-channel"] = "staff-channel"
    character: str
    by: str
    channel: str | None


class Teach(Event):
    """A fact that outranks whatever else the character remembers."""

    worded = ("text", "name")
    type: Literal["teach"] = "teach"
    character: str
    by: str
    name: str
    """The teacher's."""
    text: str = Field(min_length=1, max_length=LONGEST_FACT)
    scope: str = ""
    """That of the memory that it corrects. By default it may be recalled anywhere."""

    @property
    def source(self) -> Source:
        """It has an id of its own, so that it is erased as a message would be."""
        return Source(f"taught:{self.by}:{self.at}", self.by, self.at)


class DeleteThought(Event):
    """Deletes an observation or an insight. Words that someone said take an `Erase`."""

    type: Literal["delete-thought"] = "delete-thought"
    character: str
    by: str
    number: int


class DeleteAnswer(Event):
    type: Literal["delete-answer"] = "delete-answer"
    character: str
    by: str
    message: str


class CommandGiven(Event):
    """Who gave a moderator's command. It holds ids and numbers, and nobody's words."""

    type: Literal["command"] = "command"
    character: str
    by: str
    channel: str
    command: str
    detail: str = ""
    allowed: bool = True
    read_only: bool = False
