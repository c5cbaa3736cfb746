"""What happens in a server: the records of `chat.events`."""

from typing import Annotated, Literal

from pydantic import Field

from quarkmind.model.character import Character
from quarkmind.model.chat.audience import Audience
from quarkmind.model.chat.moderation import (
    CommandGiven,
    DeleteAnswer,
    DeleteThought,
    Restrict,
    SetStaffChannel,
    Teach,
)
from quarkmind.model.provenance import Edit, Erase, Expired, Source, Sources
from quarkmind.model.record import LONGEST_MESSAGE, Event, Id, Record, Tick

LONGEST_TOPIC = 300
"""In characters. Every message carries its place, so a source cuts a topic to this length."""

MOST_ANCESTORS = 8
LONGEST_QUOTE = 6000
"""A message's context holds at most this many of its ancestors, each cut to this length."""


class Place(Record):
    """A channel, a thread or a direct-message channel."""

    worded = ("name", "topic")
    id: Id
    name: str = ""
    kind: Literal["channel", "thread", "dm"] = "channel"
    parent: str | None = None
    parent_name: str | None = None
    private: bool = False
    """Whether it is closed to ordinary members. Shutting out one role or person does not count."""
    topic: str = ""
    """The channel's description, cut to `LONGEST_TOPIC`. A forum post takes its forum's."""
    age_restricted: bool = False
    inherits: bool = False
    """Whether it is a thread that is private only because its channel is."""

    @property
    def confidential(self) -> bool:
        return self.private or self.age_restricted or self.kind == "dm"

    @property
    def scope(self) -> str:
        """That of what is said here."""
        is_open = self.parent and (self.inherits or not self.private)
        return f"{self.parent}/{self.id}" if is_open else self.id


class Author(Record):
    worded = ("name",)
    id: Id
    name: str
    bot: bool = False
    roles: tuple[str, ...] = ()
    """The id and the name of each role."""
    staff: bool = False
    """Whether they own the server, or may administer it, manage it or manage its messages."""


class Attachment(Record):
    worded = ("name", "image_url")
    name: str
    image_url: str | None = None


class Quoted(Record):
    """An earlier message of the same place, which comes with a new one as its context."""

    worded = ("text", "author", "images")
    id: Id
    at: int
    author: Author
    text: str = Field(max_length=LONGEST_MESSAGE)
    reply_to: str | None = None
    images: tuple[str, ...] = ()
    """The URLs of its images."""
    opener: bool = False
    """Whether it is the post that opened the thread."""

    @property
    def source(self) -> Source:
        return Source(self.id, self.author.id, self.at)


class Message(Event):
    worded = ("text", "author", "attachments")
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
    pinned: bool = False
    context: tuple[Quoted, ...] = ()
    """Earlier messages that history may lack, oldest first: the thread's opening post, and the
    messages that this one replies to, directly or through others."""

    @property
    def source(self) -> Source:
        return Source(self.id, self.author.id, self.at)

    @property
    def drawn_from(self) -> Sources:
        """A copy of it holds those people's words too."""
        return tuple(quoted.source for quoted in self.context)

    @property
    def images(self) -> tuple[str, ...]:
        return tuple(file.image_url for file in self.attachments if file.image_url)


class Notices(Event):
    """All that stands in a channel for a character to answer from: its pins, and its latest posts
    if it is one of the character's `knowledge_channels`. It replaces the channel's last one."""

    type: Literal["notices"] = "notices"
    character: str
    channel: Place
    messages: tuple[Message, ...] = ()


class SaveAnswer(Event):
    """A moderator approves a message as a source. Its context holds the question."""

    type: Literal["save-answer"] = "save-answer"
    character: str
    by: str
    message: Message


class MarkedSolved(Event):
    """A forum post has one of the character's `solved_tags`."""

    type: Literal["marked-solved"] = "marked-solved"
    character: str
    channel: Id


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
"""Live posts go to the platform, and a rehearsal's into its channel. The others go nowhere."""


class Join(Event):
    """Adds a character to a server, or replaces its file there. What it has learned stays."""

    type: Literal["join"] = "join"
    server: str
    character: Character
    user: Id
    mode: Mode
    cast: tuple[str, ...] | None = None
    """If given, every character that is not among these leaves."""
    nickname: str | None = None
    """What the server calls it, if it has a nickname there. A change brings a new `Join`."""
    audiences: tuple[Audience, ...] | None = None
    """Of every channel that it can see now, if its platform tells. So does a change of these."""
    server_name: str = ""


class Leave(Event):
    type: Literal["leave"] = "leave"
    character: str
    kept: bool = False
    """It only stops running, as when its file is missing, so the server does not expire."""


class Pause(Event):
    type: Literal["pause"] = "pause"
    character: str
    paused: bool


class Restored(Event):
    """The store went back to a backup, and so does not know what it did until now."""

    type: Literal["restored"] = "restored"


class Undelivered(Event):
    """The platform did not take an action, or would take no answer to these messages."""

    worded = ("people",)
    type: Literal["undelivered"] = "undelivered"
    decision: str | None
    character: str
    channel: Id
    reason: str
    messages: tuple[str, ...] = ()
    forbidden: bool = False
    """Whether the character lacks a permission there."""
    people: dict[str, str] = {}
    """The names of the messages' authors, by id."""


class Growth(Event):
    """An owner freezes a character's growth, thaws it, or undoes its last evolution."""

    type: Literal["growth"] = "growth"
    character: str
    change: Literal["freeze", "thaw", "rollback"]


class CancelReminder(Event):
    """A person cancels one of their own reminders by command."""

    type: Literal["cancel_reminder"] = "cancel_reminder"
    character: str
    person: Id
    number: int


ChatEvent = Annotated[
    Message
    | Edit
    | Erase
    | Expired
    | Reaction
    | Typing
    | Tick
    | Join
    | Leave
    | Pause
    | Restored
    | Growth
    | Undelivered
    | CancelReminder
    | Restrict
    | SetStaffChannel
    | Teach
    | DeleteThought
    | CommandGiven
    | SaveAnswer
    | DeleteAnswer
    | MarkedSolved
    | Notices,
    Field(discriminator="type"),
]
