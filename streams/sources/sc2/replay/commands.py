"""What a player's commands show: scouting, and Chrono Boost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import dist
from typing import NamedTuple

from quarkmind.model.game.catalog import TYPES, fold
from quarkmind.model.game.clock import loops
from quarkmind.streams.sources.sc2.replay.lobby import Command
from quarkmind.streams.sources.sc2.replay.tracker import Appeared, Place, Tag, TrackerEvent

_MAIN_AND_NATURAL = 35
_SAME_TRIP = loops(5)

_SPEED_UP = 0.5
_BOOST_LOOPS = {2: 320, 4: 448, 5: 448}
"""By major version. In 3 it was a slight and lasting effect, which is not allowed for."""
_SPAWN_RADIUS = 5


def scouting_orders(
    commands: Iterable[Command], home: Place, enemies: Sequence[Place]
) -> list[int]:
    """When something was sent to an enemy's main or natural. Whether it got there is not known."""
    reach = {start: min(_MAIN_AND_NATURAL, dist(home, start) / 3) for start in enemies}
    sent: list[int] = []
    for command in commands:
        there = any(dist(command.place, start) <= radius for start, radius in reach.items())
        if there and (not sent or command.loop - sent[-1] >= _SAME_TRIP):
            sent.append(max(command.loop, 1))
    return sent


class Boosted(NamedTuple):
    type: str
    place: Place
    spells: list[tuple[int, int]]
    """When it was boosted, from and to. They do not overlap."""


class ChronoBoosts:
    """A Protoss player's casts, and the time that they saved."""

    def __init__(
        self, commands: Iterable[Command], events: Iterable[TrackerEvent], player: int, version: int
    ) -> None:
        buildings = {
            event.tag: event
            for event in events
            if type(event) is Appeared and event.owner == player and _can_be_boosted(event.type)
        }
        # The ability's number changes with the patch. It is the one most often aimed at these.
        aimed = [c for c in commands if c.ability and c.target in buildings]
        usual = Counter(command.ability for command in aimed).most_common(1)
        casts = [c for c in aimed if usual and c.ability == usual[0][0]]
        self.casts = tuple(cast.loop for cast in casts)
        spells: defaultdict[Tag, list[tuple[int, int]]] = defaultdict(list)
        for cast in casts if version in _BOOST_LOOPS else ():
            assert cast.target
            earlier, start = spells[cast.target], cast.loop
            if earlier and start <= earlier[-1][1]:  # a second cast only renews the first
                start = earlier.pop()[0]
            earlier.append((start, cast.loop + _BOOST_LOOPS[version]))
        self._boosted = [
            Boosted(fold(buildings[t].type), buildings[t].place, s) for t, s in spells.items()
        ]

    def took(self, producer: str | None, place: Place | None, done: int, work: int) -> int:
        """The loops that `work` took, at a building of this type. Research has no `place`."""
        return min(
            (
                _loops_for(work, done, building.spells)
                for building in self._boosted
                if building.type == producer
                and (place is None or dist(place, building.place) <= _SPAWN_RADIUS)
            ),
            default=work,
        )


def _can_be_boosted(name: str) -> bool:
    item = TYPES.get(fold(name))
    return bool(item and item.is_building and item.role in ("base", "production", "tech"))


def _loops_for(work: float, done: int, spells: Sequence[tuple[int, int]]) -> int:
    """Walk back from the finish, until all the work is accounted for."""
    now = done
    for start, end in reversed(spells):
        if start >= now:
            continue
        plain = max(now - end, 0)
        if work <= plain:
            break
        work, now = work - plain, now - plain
        boosted = (now - start) * (1 + _SPEED_UP)
        if work <= boosted:
            return round(done - now + work / (1 + _SPEED_UP))
        work, now = work - boosted, start
    return round(done - now + work)
