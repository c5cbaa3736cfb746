"""What the chat operators hand one another. None of it is published, so none is validated."""

from dataclasses import dataclass

from quarkmind.model.chat.decisions import AttentionClass, Intent, Need
from quarkmind.model.chat.events import Message
from quarkmind.model.chat.tables import Decision, Line, Membership
from quarkmind.model.llm import Failure


@dataclass(slots=True)
class Threaded:
    """A message, placed in a conversation."""

    message: Message
    line: Line


@dataclass(slots=True)
class KeyLine:
    """A line that is worth keeping after it has left history."""

    at: int
    channel: str
    line: Line


@dataclass(slots=True)
class Noticed:
    """A message from someone else, as one character takes it."""

    member: Membership
    message: Message
    line: Line
    attention: AttentionClass
    calls: bool
    """Whether it is owed an answer."""


@dataclass(slots=True)
class Spoke:
    """A character's own message, seen in the channel."""

    member: Membership
    message: Message
    line: Line


@dataclass(slots=True)
class Call:
    """A message that is owed an answer; or, with no line, more from one who is owed one."""

    member: Membership
    channel: str
    line: Line | None

    @property
    def name(self) -> str:
        return f"{self.channel}/{self.member.key}"


@dataclass(slots=True)
class Wake:
    """Restraint allows a decision: about these messages, or else for this need."""

    member: Membership
    channel: str
    asked: tuple[Line, ...] = ()
    need: Need | None = None
    help_desk: bool = False


@dataclass(slots=True)
class Proposal:
    """The mind wants to act."""

    member: Membership
    decision: Decision
    intent: Intent


@dataclass(slots=True)
class Unanswered:
    """These messages will get no answer, through no choice of the character's."""

    member: Membership
    channel: str
    asked: tuple[Line, ...]
    expires: int | None = None


@dataclass(slots=True)
class Unheard:
    """A message that may be for a character whose join has not come yet."""

    message: Message


@dataclass(slots=True)
class Lifted:
    """A mute or a block has ended."""

    member: Membership


@dataclass(slots=True)
class ModelFailed:
    member: Membership
    failure: Failure


@dataclass(slots=True)
class Forbidden:
    """The character lacks a permission in a channel."""

    at: int
    character: str
    channel: str
    reason: str
