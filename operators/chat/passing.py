"""What the chat operators hand one another. None of it is published."""

from quarkmind.model.chat.decisions import AttentionClass, Intent, Need
from quarkmind.model.chat.events import Message
from quarkmind.model.chat.tables import Decision, Line, Seat, Turn
from quarkmind.model.record import Record


class Threaded(Record):
    """A message, placed in a conversation."""

    message: Message
    line: Line
    to: str | None = None
    """Whom it replies to, mentions or names."""
    before: Turn | None = None
    """The turn of the conversation that it follows."""


class Noticed(Record):
    """A message from someone else, as one character takes it."""

    seat: Seat
    message: Message
    line: Line
    attention: AttentionClass
    calls: bool
    """Whether it is owed an answer."""


class Spoke(Record):
    """A character's own message, seen in the channel."""

    seat: Seat
    message: Message
    line: Line


class Wake(Record):
    """Restraint allows a decision: about these messages, or else for this need."""

    seat: Seat
    channel: str
    asked: tuple[Line, ...] = ()
    need: Need | None = None


class Proposal(Record):
    """The mind wants to act."""

    seat: Seat
    decision: Decision
    intent: Intent
