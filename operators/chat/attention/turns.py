"""Who lately spoke to whom in each channel."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Annotated

from msgspec import Struct

from quarkmind.model.record import MINUTE
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import Table
from quarkmind.model.words import STOP_WORDS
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
        return self.conversations.get(channel, _NO_TURNS), self.latest_turns.get(
            channel, _NONE_SINCE
        ).turns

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
