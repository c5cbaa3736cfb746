"""Which characters are in a server."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any
from unicodedata import normalize

from reactivex import compose

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.events import Join, Leave, Mode, Pause, Restored
from quarkmind.model.chat.moderation import Scope
from quarkmind.model.provenance import Sources
from quarkmind.model.record import NEVER, SECOND, Record
from quarkmind.model.table import Table
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import PER_CHANNEL, Exempt, Times


class Restriction(Record):
    """A mute of the server or of a channel with its threads, or a block of a person."""

    scope: Scope
    target: str = ""
    """The channel's or the person's id."""
    by: str
    until: int | None = None


def restriction_name(scope: Scope, target: str | None = "") -> str:
    return f"{scope}/{target}"


class Membership(Record):
    """A character in this server."""

    server: str
    character: Character
    user: str
    mode: Mode
    present: bool = True
    kept: bool = False
    """Whether it is absent only for want of its file or its token."""
    paused: bool = False
    decisions: int = 0
    nickname: str | None = None
    restrictions: dict[str, Restriction] = {}
    """Its mutes and blocks, by `restriction_name`."""
    staff_channel: str | None = None
    restored_at: int = NEVER
    server_name: str = ""

    @property
    def where(self) -> str:
        """The server, for people to read. Commands take its key."""
        return (
            f"{self.server_name} ({self.server})" if self.server_name else f"server {self.server}"
        )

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

    def expiry(self, at: int) -> int | None:
        """For what it asks or posts. Replayed work is done whenever it is reached."""
        return at if self.live else None

    def stock_action(self, name: str, at: int, until: int, **fields: Any) -> Action:
        """One that no model decided on. `name` tells it from the character's others."""
        own = {"id": f"{self.server}/{self.key}/{name}", "character": self.key, "mode": self.mode}
        return Action(at=at, need=None, stock=True, expires=self.expiry(until), **own | fields)

    def blocks(self, person: str) -> bool:
        return bool(self.restrictions) and restriction_name("person", person) in self.restrictions


class ChannelState(Record):
    """What a character has read and written in one channel."""

    read: int = 0
    """The number of the first line that it has not been shown."""
    posted_at: int = NEVER
    asked_at: int = NEVER
    """When it last woke here for a person who addressed it."""
    joined: dict[str, int] = {}
    """The conversation of each message that it lately wrote or replied to."""
    spoken_in: dict[int, int] = {}
    """When it last spoke in each of those conversations."""
    own: tuple[str, ...] = ()
    """Those of them that it wrote."""
    drawn_from: Sources = ()
    """What its last post here was written from."""


_NO_STATE = ChannelState()
_ECHO_WITHIN = 10 * SECOND


@dataclass(frozen=True)
class Members:
    """A server's characters, by key, and what each has read and written in each channel."""

    members: Annotated[Table[Membership], Times(past=("restored_at",), ahead=("until",))]
    channel_states: Annotated[  # by channel/character
        Table[ChannelState],
        PER_CHANNEL,
        Times(past=("at", "posted_at", "asked_at", "spoken_in")),
        Exempt("it holds no words, and its ids are what erases a post that is yet to be echoed"),
    ]

    def __getitem__(self, character: str) -> Membership:
        return self.members[character]

    def __setitem__(self, character: str, member: Membership) -> None:
        self.members[character] = member

    def get(self, character: str) -> Membership | None:
        return self.members.get(character)

    def values(self) -> Collection[Membership]:
        """Those that have left too."""
        return self.members.values()

    def present(self) -> list[Membership]:
        return [member for member in self.members.values() if member.present]

    def state_in(self, channel: str, member: Membership) -> ChannelState:
        return self.channel_states.get(f"{channel}/{member.key}", _NO_STATE)

    def change_state(self, channel: str, member: Membership, **changes: object) -> None:
        self.channel_states[f"{channel}/{member.key}"] = self.state_in(channel, member).but(
            **changes
        )

    def expect_echo(self, channel: str, member: Membership, sources: Sources, at: int) -> None:
        """It posts what no model decided on. That line is traced to these sources, for erasure."""
        state = self.state_in(channel, member)
        unechoed = state.drawn_from if at - state.posted_at < _ECHO_WITHIN else ()
        drawn_from = tuple(dict.fromkeys((*sources, *unechoed)))
        self.change_state(channel, member, posted_at=at, drawn_from=drawn_from)

    def authors_of(self, channel: str, message: str) -> list[Membership]:
        """The present character that lately wrote this message, if one did."""
        return [one for one in self.present() if message in self.state_in(channel, one).own]


@stage()
def track_members(members: Members) -> Operator:
    """Follow joins, departures and pauses.

    Keyed by server. A character that leaves keeps its rows, so it loses nothing if it returns.
    """

    def join(event: Join) -> None:
        for other in members.members.keys() - set(event.cast) if event.cast else ():
            change(other, present=False)
        earlier = members.get(event.character.key)
        members[event.character.key] = Membership(
            server=event.server,
            character=event.character,
            user=event.user,
            mode=event.mode,
            nickname=event.nickname,
            server_name=event.server_name or (earlier.server_name if earlier else ""),
            paused=earlier.paused if earlier else False,
            decisions=earlier.decisions if earlier else 0,
            restrictions=earlier.restrictions if earlier else {},
            staff_channel=earlier.staff_channel if earlier else None,
            restored_at=earlier.restored_at if earlier else NEVER,
        )

    def change(character: str, **changes: object) -> None:
        if member := members.get(character):
            members[character] = member.but(**changes)

    def restore(event: Restored) -> None:
        for character in members.members:
            change(character, restored_at=event.at)

    return compose(
        before(Join, join),
        before(Leave, lambda event: change(event.character, present=False, kept=event.kept)),
        on(Restored, restore),
        before(Pause, lambda event: change(event.character, paused=event.paused)),
    )
