"""What the chat processor keeps for the help desk, and of the posts that are in a library."""

from typing import ClassVar, Literal

from quarkmind.model.chat.events import Place
from quarkmind.model.durable import Due
from quarkmind.model.provenance import Sources
from quarkmind.model.record import Record

TAKEN_UP, SOLVED = LEFT_TO_PEOPLE = ("someone took the question up", "its author solved it")
"""The reasons for a silence where it was not needed."""


class HelpQuestion(Record):
    """It holds ids only. The words are in history."""

    at: int
    author: str
    messages: tuple[str, ...]
    """The question, and what its author added while it waited."""
    state: Literal["waiting", "offered", "taken"] = "waiting"
    """`offered`: its wait is over. `taken`: someone else has taken it up."""
    answers: tuple[str, ...] = ()
    """The latest messages that people gave in answer."""


class HelpChannel(Record):
    """The latest questions in a channel or a thread, until each is solved."""

    wide: ClassVar[bool] = True

    questions: tuple[HelpQuestion, ...]


class HelpDue(Due):
    """The timer of a question that is left to people."""

    type: Literal["help"] = "help"
    character: str
    channel: str
    message: str


class Notice(Record):
    """A pin, a post in a read-only channel or a solved question, that a library holds."""

    wide: ClassVar[bool] = True

    kind: Literal["pin", "post", "solved"]
    character: str
    place: Place
    scope: str
    origin: str
    heading: str = ""
    link: str
    checksum: int = 0
    sources: Sources
