"""Who lately spoke to whom in each channel."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from quarkmind.model.chat.tables import LatestTurns, Turn, Turns
from quarkmind.model.record import MINUTE
from quarkmind.model.table import Table
from quarkmind.model.words import STOP_WORDS

TURN_LIFE = 20 * MINUTE
MOST_TURNS = 40

_MOST_LATEST = 8
_NO_TURNS, _NONE_SINCE = Turns(), LatestTurns()


@dataclass(frozen=True)
class RecentTurns:
    """A message writes only the small row of latest turns, which is now and then merged.

    So a turn may outlive `TURN_LIFE` in a row.
    """

    earlier: Table[Turns]
    latest: Table[LatestTurns]

    def of(self, channel: str) -> tuple[Turns, tuple[Turn, ...]]:
        return self.earlier.get(channel, _NO_TURNS), self.latest.get(channel, _NONE_SINCE).turns

    def add(
        self, channel: str, earlier: Turns, latest: tuple[Turn, ...], turn: Turn, name: str
    ) -> None:
        """`earlier` and `latest` are what `of` gave, and `name` is the speaker's."""
        names, name = earlier.names, name.casefold()
        if names.get(name) != turn.author and name not in STOP_WORDS:
            names = names | {name: turn.author}
        elif len(latest) < _MOST_LATEST and (not latest or turn.at - latest[0].at < TURN_LIFE):
            self.latest[channel] = LatestTurns((*latest, turn))
            return
        self.earlier[channel] = _merged(earlier.turns, (*latest, turn), names)
        if latest:
            self.latest[channel] = _NONE_SINCE

    def forget(self, people: set[str]) -> None:
        def stays(turn: Turn) -> bool:
            return turn.author not in people and turn.to not in people

        for channel, row in self.earlier.items():
            turns = {pair: turn for pair, turn in row.turns.items() if stays(turn)}
            names = {name: user for name, user in row.names.items() if user not in people}
            self.earlier[channel] = Turns(turns, names)
        for channel, since in self.latest.items():
            self.latest[channel] = LatestTurns(tuple(filter(stays, since.turns)))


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
