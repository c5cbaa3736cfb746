"""The chat processor's state. Every table is keyed by server."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal
from unicodedata import normalize

from msgspec import Meta, Struct

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import AttentionClass, Need
from quarkmind.model.chat.events import Message, Mode, Place
from quarkmind.model.chat.help_desk import HelpChannel, HelpDue, Notice
from quarkmind.model.chat.moderation import (
    CommandLog,
    Restriction,
    RestrictionEnds,
    restriction_name,
)
from quarkmind.model.chat.reminders import Reminder
from quarkmind.model.durable import Burst, Cooldown, Due, Panes, Pending, Time, Timer, Uses
from quarkmind.model.provenance import Source, Sources, Tombstone
from quarkmind.model.record import NEVER, SECOND, Record
from quarkmind.model.spend import Spend
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import ScanTable, StoredAs, Table
from quarkmind.model.temperament import Tempered

NO_WEIGHT = 0.0
"""A line leaves out only this very object as a default, and not an equal one."""


class Membership(Record):
    """A character in this server."""

    server: str
    character: Character
    user: str
    mode: Mode
    present: bool = True
    paused: bool = False
    decisions: int = 0
    nickname: str | None = None
    restrictions: dict[str, Restriction] = {}
    """Its mutes and blocks, by `restriction_name`."""
    staff_channel: str | None = None

    @cached_property
    def key(self) -> str:
        return self.character.key

    @cached_property
    def names(self) -> tuple[str, ...]:
        """All that it answers to, case-folded, and with accents both composed and apart."""
        names = filter(None, (self.character.name, self.nickname, *self.character.aliases))
        forms = (
            form for name in names for form in (normalize("NFC", name), normalize("NFD", name))
        )
        return tuple(dict.fromkeys(map(str.casefold, forms)))

    @property
    def heartbeat(self) -> int:
        return int(self.character.needs.heartbeat_seconds * SECOND)

    @property
    def live(self) -> bool:
        return self.mode in ("live", "shadow")

    def blocks(self, person: str) -> bool:
        return bool(self.restrictions) and restriction_name("person", person) in self.restrictions


class Line(StructRow, frozen=True, kw_only=True, omit_defaults=True):
    """A message in local history."""

    bulky: ClassVar[bool] = True

    id: str
    at: int
    number: int
    """Its place in the channel, from 0."""
    author: str
    name: str
    text: str
    human: bool
    staff: bool = False
    conversation: int
    """The number of the message that began its conversation."""
    reply_to: str | None = None
    to: str | None = None
    """Whom it replies to, mentions or names."""
    follows: tuple[str, int] | None = None
    """Who spoke to its author in the turn before it, and when."""
    attention: dict[str, AttentionClass]
    """By character, for those who could see it. Empty once the message is erased."""
    images: tuple[str, ...] = ()
    drawn_from: Sources = ()
    """For a character's own line: what it was written from. It is erased with any of them."""
    weight: Annotated[float, Meta(ge=0, le=1000)] = NO_WEIGHT
    """How much it would matter to someone who was away."""
    heard: int = 0
    """For a copy that awaits an answer: when it came in, which a backfill makes late."""
    tools: tuple[str, ...] = ()
    """For such a copy: the tools that may be used for its author."""
    retries: int = 0
    """How often its answer has been asked for again, after an erasure."""

    @property
    def source(self) -> Source:
        return Source(self.id, self.author, self.at)

    @property
    def sources(self) -> Sources:
        return self.source, *self.drawn_from

    def blank(self) -> "Line":
        """What stays of it in the ring when it is erased."""
        return NO_LINE.but(
            id=self.id, at=self.at, number=self.number, conversation=self.conversation
        )


NO_LINE = Line(
    id="", at=0, number=0, author="", name="", text="", human=False, conversation=0, attention={}
)


class Channel(StructRow, frozen=True, kw_only=True):
    place: Place
    count: int = 0
    first: tuple[int, str]
    newest: tuple[int, str]
    """The time and id of the earliest and of the latest message seen."""
    highest: str = ""
    """The highest id seen, as a number. Echoed posts do not count."""
    human_at: int = NEVER
    bot_turns: int = 0
    typing_until: int = NEVER


class Turn(Struct, frozen=True, array_like=True, gc=False):
    author: str
    to: str | None
    at: int
    conversation: int


class Turns(StructRow, frozen=True):
    """Who lately spoke to whom in a channel, but for its `LatestTurns`. It holds 20 minutes."""

    turns: dict[str, Turn] = {}
    """The last from each author to each addressee, oldest first."""
    names: dict[str, str] = {}
    """The speakers' ids, by case-folded name."""


class LatestTurns(StructRow, frozen=True):
    """The few turns since a channel's `Turns` were written, oldest first."""

    turns: tuple[Turn, ...] = ()


class ChannelState(Record):
    """What a character has read and written in one channel."""

    read: int = 0
    """The number of the first line that it has not been shown."""
    posted_at: int = NEVER
    asked_at: int = NEVER
    """When it last woke here for a message."""
    joined: dict[str, int] = {}
    """The conversation of each message that it lately wrote or replied to."""
    spoken_in: dict[int, int] = {}
    """When it last spoke in each of those conversations."""
    own: tuple[str, ...] = ()
    """Those of them that it wrote."""
    drawn_from: Sources = ()
    """What its last post here was written from."""


class Decision(Record):
    """A decision that the mind has been asked for."""

    id: str
    character: str
    channel: str
    asked: tuple[Line, ...]
    need: Need | None
    """What moved it, if nobody asked."""
    help_desk: bool = False
    targets: tuple[str, ...]
    expires: int | None

    @property
    def name(self) -> str:
        return f"{self.channel}/{self.character}"


class Needs(Record):
    """Levels as they stood at a time. Later levels follow from the time elapsed."""

    at: int
    levels: dict[Need, float]
    topics: dict[str, int] = {}
    """When each interest last came up."""
    days: dict[int, dict[Need, float]] = {}
    """The levels at the first change of each recent day, by days since the epoch."""


class Lines(Record):
    """Copies of lines that history does not hold, or soon will not."""

    wide: ClassVar[bool] = True

    lines: tuple[Line, ...] = ()


class Quotes(Lines):
    """The messages that came as the context of a channel's others. They have no number."""

    opener: str | None = None
    """The id of the one that opened the thread."""


class KeyLines(Panes[Lines]):
    """A channel's decisions, dates and links, with a pane for each day."""

    wide: ClassVar[bool] = True


class SummaryPart(Record):
    """A model's summary of a stretch of a channel. It is erased with any of its sources."""

    at: int
    """The time of the stretch's last line."""
    end: int
    """The number after that line's."""
    text: str = ""
    sources: Sources


class Summary(Record):
    """The rolling summary of a channel, for one character."""

    wide: ClassVar[bool] = True

    parts: tuple[SummaryPart, ...] = ()
    end: int = 0
    """The number of the first line that no model has been asked about."""


class SummaryRequest(Record):
    id: str
    character: str
    channel: str
    part: SummaryPart

    @property
    def name(self) -> str:
        return f"{self.channel}/{self.character}"


class Early(Record):
    """Mentions and DMs that came before any character was there to hear them."""

    wide: ClassVar[bool] = True

    messages: tuple[Message, ...] = ()


class LastObjection(Record):
    """Why a character last could not speak unprompted, so that the refusal is recorded once."""

    reason: str


class Heartbeat(Due):
    """The server's timer for unprompted posts."""

    type: Literal["heartbeat"] = "heartbeat"


class IdleCheck(Due):
    """A character's timer for background work."""

    type: Literal["idle"] = "idle"
    character: str


class RetentionDue(Due):
    """The timer for a key's expiry."""

    type: Literal["retention"] = "retention"
    state: Literal["in use", "departed", "over"] = "in use"


@dataclass(frozen=True)
class ChatTables:
    clock: Table[Time]
    deadlines: Table[Timer[Heartbeat | IdleCheck | HelpDue | RetentionDue | RestrictionEnds]]
    tombstones: Table[Tombstone]
    early: Table[Early]
    history: ScanTable[Line]  # by channel/slot
    notices: ScanTable[Notice]  # by message/character
    cooldowns: Table[Cooldown]  # by purpose/character
    reminders: Table[Timer[Reminder]]  # by person/character/number

    # By channel
    channels: Table[Channel]
    conversations: Table[Turns]
    latest_turns: Table[LatestTurns]
    quotes: Table[Quotes]
    key_lines: Table[KeyLines]

    # By character
    members: Annotated[Table[Membership], StoredAs("seats")]
    needs: Table[Needs]
    answers: Annotated[Table[Uses], StoredAs("allowances")]
    temperaments: Table[Tempered]
    objections: Table[LastObjection]
    commands: Table[CommandLog]
    spend: Table[Panes[Spend]]
    summary_requests: Table[Pending[SummaryRequest]]

    # By channel/character
    channel_states: Annotated[Table[ChannelState], StoredAs("focus")]
    help: Table[HelpChannel]
    bursts: Table[Burst[Line]]  # copies, so that a flood cannot push them out of history
    decisions: Table[Pending[Decision]]
    summaries: Table[Summary]
