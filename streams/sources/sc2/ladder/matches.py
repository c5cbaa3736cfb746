"""Turns looks at the client into records: a match has been found, and its clock has moved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.ladder import CLIENT, ChosenBuild, ClockReading, Entrant, MatchFound
from quarkmind.model.topic import Envelope
from quarkmind.streams.sources.sc2.ladder.client_api import Playing

_BETWEEN_READINGS = loops(0.9)
_JITTER = loops(2)  # a clock that goes back further belongs to another game


class Wishes(NamedTuple):
    """What the player asked for. Without drills or builds, there is only the briefing."""

    coach: CoachName | None = None
    drills: bool = False
    builds: tuple[ChosenBuild, ...] = ()


Identify = Callable[[Sequence[Entrant]], tuple[str, int] | None]
"""Gives the player's account handle, and which of the entrants they are."""


@dataclass
class _Current:
    id: str
    handle: str | None
    names: list[str]
    loop: int


class MatchTracker:
    def __init__(self, identify: Identify, wishes: Wishes) -> None:
        self._identify, self._wishes = identify, wishes
        self._current: _Current | None = None

    @property
    def match(self) -> str | None:
        """The id of the latest one."""
        return self._current.id if self._current else None

    def found(self, playing: Playing, at: int) -> Envelope | None:
        """The record of a new match, unless the player only watches it."""
        names, current = [one.name for one in playing.players], self._current
        if current and current.names == names and playing.loop >= current.loop - _JITTER:
            return None
        handle, seat = self._identify(playing.players) or (None, 0)
        self._current = _Current(f"ladder-{at}", handle, names, playing.loop)
        found = MatchFound(
            at=at,
            game=self._current.id,
            loop=playing.loop,
            player=playing.players[seat],
            opponent=playing.players[1 - seat],
            coach=self._wishes.coach,
            drill_prompts=self._wishes.drills,
            builds=self._wishes.builds,
        )
        return Envelope(CLIENT, handle, found) if handle else None

    def reading(self, loop: int | None, at: int, heard: Sequence[str]) -> Envelope | None:
        """A record about once a game second, and whenever prompts have been heard."""
        if (current := self._current) is None:
            return None
        moved = loop is not None and loop >= current.loop + _BETWEEN_READINGS
        if loop is not None and moved:
            current.loop = loop
        if not (current.handle and (moved or heard)):
            return None
        reading = ClockReading(at=at, game=current.id, loop=current.loop, heard=tuple(heard))
        return Envelope(CLIENT, current.handle, reading)
