"""Sorts a channel's messages into conversations, with or without reply links."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated

from msgspec import Struct

from quarkmind.model.chat.events import Message, Quoted
from quarkmind.model.record import MINUTE
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import Table
from quarkmind.model.words import STOP_WORDS, contains_any, words
from quarkmind.operators.chat.history.intake import Threaded
from quarkmind.operators.chat.history.lines import Line, weigh
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.stage import Operator, on, stage
from quarkmind.operators.tables.rules import PER_CHANNEL, About, Times

TURN_LIFE = 20 * MINUTE
MOST_TURNS = 40

_MOST_LATEST = 8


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


_NO_TURNS, _NONE_SINCE = Turns(), LatestTurns()
_WITH_WHOM = "whom you lately spoke with"
_TURNS = About(within="turns", of=lambda turn: (turn.author, turn.to), called=_WITH_WHOM)


@dataclass(frozen=True)
class RecentTurns:
    """A message writes only the small row of latest turns, which is now and then merged.

    So a turn may outlive `TURN_LIFE` in a row.
    """

    conversations: Annotated[
        Table[Turns], _TURNS, About(within="names", of=str, called=_WITH_WHOM), PER_CHANNEL, Times()
    ]
    latest_turns: Annotated[Table[LatestTurns], _TURNS, PER_CHANNEL, Times()]

    def of(self, channel: str) -> tuple[Turns, tuple[Turn, ...]]:
        latest = self.latest_turns.get(channel, _NONE_SINCE)
        return self.conversations.get(channel, _NO_TURNS), latest.turns

    def add(
        self, channel: str, earlier: Turns, latest: tuple[Turn, ...], turn: Turn, name: str
    ) -> None:
        """`earlier` and `latest` are what `of` gave, and `name` is the speaker's."""
        names, name = earlier.names, name.casefold()
        if names.get(name) != turn.author and name not in STOP_WORDS:
            names = names | {name: turn.author}
        elif len(latest) < _MOST_LATEST and (not latest or turn.at - latest[0].at < TURN_LIFE):
            self.latest_turns[channel] = LatestTurns((*latest, turn))
            return
        self.conversations[channel] = _merged(earlier.turns, (*latest, turn), names)
        if latest:
            self.latest_turns[channel] = _NONE_SINCE


def newest_first(earlier: Turns, latest: tuple[Turn, ...], at: int) -> Iterator[Turn]:
    """Those that are still current at this time."""
    since = at - TURN_LIFE
    for turn in chain(reversed(latest), reversed(earlier.turns.values())):
        if turn.at > since:
            yield turn


def _merged(earlier: dict[str, Turn], latest: tuple[Turn, ...], names: dict[str, str]) -> Turns:
    """The turns that are recent enough, and the names of their speakers."""
    turns, since = earlier.copy(), latest[-1].at - TURN_LIFE
    for turn in latest:
        pair = f"{turn.author}>{turn.to or ''}"
        turns.pop(pair, None)
        turns[pair] = turn
    turns = {pair: turn for pair, turn in list(turns.items())[-MOST_TURNS:] if turn.at > since}
    speakers = {turn.author for turn in turns.values()}
    return Turns(turns, {name: user for name, user in names.items() if user in speakers})


@stage(emits=Threaded)
def follow_conversations(turns: RecentTurns, history: History, members: Members) -> Operator:
    """Give each message a conversation. The first rule that applies decides.

    1. A reply continues the conversation of its parent.
    2. A message that mentions or names someone continues the last exchange between the two, or
       else what that person last said.
    3. A bot that addresses nobody is answering the message before it.
    4. Anyone else carries on where they last spoke or were addressed.
    5. Otherwise a conversation begins.

    Keyed by server, on its clock. Keeps each channel's last turn between any two people.
    """

    def place(message: Message) -> tuple[Threaded]:
        channel, author, text, at = message.channel.id, message.author, message.text, message.at
        me, reply_to, bot = author.id, message.reply_to, author.bot
        earlier, latest = turns.of(channel)
        known = history.channels.get(channel)
        number = known.count if known else 0

        if reply_to and (parent := _parent(history, members, channel, reply_to)):
            to, conversation = parent
            before = None
        elif reply_to and (quoted := _quoted_parent(message)):
            to, conversation, before = quoted.author.id, number, None
        else:
            to = _addressee(message, earlier, latest)
            before = _turn_with(me, to, newest_first(earlier, latest, at)) if to else None
            before = before or _own_turn(me, bot, newest_first(earlier, latest, at))
            conversation = before.conversation if before else number
        turns.add(channel, earlier, latest, Turn(me, to, at, conversation), author.name)

        images: tuple[str, ...] = ()
        if message.attachments:
            text = " ".join([text, *(f"[{file.name}]" for file in message.attachments)]).strip()
            images = message.images
        line = Line(
            id=message.id,
            at=at,
            number=number,
            author=me,
            name=author.name,
            text=text,
            human=not bot,
            staff=author.staff,
            conversation=conversation,
            reply_to=reply_to,
            to=to,
            follows=(before.author, before.at) if before and before.to == me else None,
            attention={},
            images=images,
            weight=weigh(text, not bot, author.staff),
        )
        return (Threaded(message, line),)

    return on(Message, place)


def _parent(
    history: History, members: Members, channel: str, parent: str
) -> tuple[str | None, int] | None:
    """The author and the conversation of the message replied to."""
    if line := history.find(channel, parent):
        return line.author or None, line.conversation
    for member in members.values():
        state = members.state_in(channel, member)
        if parent in state.joined:
            return member.user if parent in state.own else None, state.joined[parent]
    return None


def _quoted_parent(message: Message) -> Quoted | None:
    return next((quoted for quoted in message.context if quoted.id == message.reply_to), None)


def _addressee(message: Message, earlier: Turns, latest: tuple[Turn, ...]) -> str | None:
    users: Sequence[str] = message.mentions
    if not users:
        folded, names = message.text.casefold(), earlier.names
        if not contains_any(folded, names):  # far quicker than splitting every message
            return None
        speakers = {turn.author for turn in newest_first(earlier, latest, message.at)}
        users = [names[word] for word in words(folded) if names.get(word) in speakers]
    return next((user for user in users if user != message.author.id), None)


def _turn_with(me: str, other: str, turns: Iterable[Turn]) -> Turn | None:
    """The last exchange between the two, or else what the other last said."""
    theirs = None
    for turn in turns:
        if (turn.author, turn.to) in ((me, other), (other, me)):
            return turn
        if theirs is None and turn.author == other:
            theirs = turn
    return theirs


def _own_turn(me: str, bot: bool, turns: Iterable[Turn]) -> Turn | None:
    for turn in turns:
        if bot or turn.author == me or turn.to == me:
            return turn
    return None
