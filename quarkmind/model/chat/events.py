"""What happens in a server: the records of `chat.events`."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from quarkmind.model.character import Character
from quarkmind.model.provenance import Erase, Source
from quarkmind.model.record import Event, Record, Tick

LONGEST_MESSAGE = 20_000
"""In characters. Discord allows 4,000, and exports expand mentions into names."""

HISTORY = "history:"
"""Starts the key of fed and replayed chat, which never mixes with a live server's."""

Id = Annotated[str, StringConstraints(pattern=r"^[\w:.-]+$", max_length=100)]


class Place(Record):
    """A channel, a thread or a direct-message channel."""

    id: Id
    name: str = ""
    kind: Literal["channel", "thread", "dm"] = "channel"
    parent: str | None = None
    parent_name: str | None = None
    private: bool = False
    """Whether some members of the server cannot read it."""

    @property
    def confidential(self) -> bool:
        """What is said here is recalled only here."""
        return self.private or self.kind == "dm"


class Author(Record):
    id: Id
    name: str
    bot: bool = False
    roles: tuple[str, ...] = ()
    """The id and the name of each role."""


class Attachment(Record):
    name: str
    image_url: str | None = None


class Message(Event):
    type: Literal["message"] = "message"
    id: Id
    channel: Place
    author: Author
    text: str = Field(max_length=LONGEST_MESSAGE)
    mentions: tuple[str, ...] = ()
    reply_to: str | None = None
    attachments: tuple[Attachment, ...] = ()
    seen_by: str | None = None
    """The character whose gateway brought it. None means that every character sees it."""
    ingested: int | None = None
    """When a live message came in, which is the time it has for the server's clock."""

    @property
    def source(self) -> Source:
        return Source(self.id, self.author.id, self.at)


class Edit(Event):
    type: Literal["edit"] = "edit"
    id: Id
    channel: Id
    author: Id
    text: str = Field(max_length=LONGEST_MESSAGE)


class Reaction(Event):
    type: Literal["reaction"] = "reaction"
    message: Id
    channel: Id
    user: Id
    emoji: str


class Typing(Event):
    type: Literal["typing"] = "typing"
    channel: Id
    user: Id


Mode = Literal["live", "shadow", "rehearsal", "as"]
"""Live posts go to Discord, and a rehearsal's into its own channel. The others go nowhere."""


class Join(Event):
    """Adds a character to a server, or replaces its file there. What it has learned stays."""

    type: Literal["join"] = "join"
    server: str
    character: Character
    user: Id
    mode: Mode
    cast: tuple[str, ...] | None = None
    """If given, every character that is not among these leaves."""


class Leave(Event):
    type: Literal["leave"] = "leave"
    character: str


class Pause(Event):
    type: Literal["pause"] = "pause"
    character: str
    paused: bool


class Undelivered(Event):
    """Discord did not take an action."""

    type: Literal["undelivered"] = "undelivered"
    decision: str
    character: str
    channel: Id
    reason: str


class Growth(Event):
    """An owner freezes a character's growth, thaws it, or undoes its last evolution."""

    type: Literal["growth"] = "growth"
    character: str
    change: Literal["freeze", "thaw", "rollback"]


ChatEvent = Annotated[
    Message | Edit | Erase | Reaction | Typing | Tick | Join | Leave | Pause | Growth | Undelivered,
    Field(discriminator="type"),
]
