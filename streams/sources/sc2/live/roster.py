"""Follows the player's units by tag, and tells which of their deaths are losses."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from math import dist
from typing import NamedTuple

from quarkmind.model.game.catalog import COCOONS, LARVA, TYPES

SHELLS = COCOONS | {"Egg", LARVA}

_REACH = 15  # nothing shoots from further
_STEP = 5  # more than a unit walks between two frames
_MADE_OF: Mapping[str, tuple[tuple[str, ...], int]] = {
    "Archon": (("HighTemplar", "DarkTemplar"), 2),
    "BanelingCocoon": (("Zergling",), 1),
} | {
    name: (("Drone",), 1)
    for name, item in TYPES.items()
    if item.race == "Zerg" and item.is_building and not item.morph_of
}
"""What appears under a new tag, and the units that it uses up."""


class Seen(NamedTuple):
    type: str
    place: tuple[float, float]
    progress: float
    building: bool
    health: float
    """With its shields."""
    hit: bool = False
    """Its health has fallen from one frame to the next at some time."""


class Roster:
    """A unit in a transport or a refinery vanishes from observations, and is alive all the same.

    The game names no killer, and reports a morph, a merge or a cancellation as a death too. So a
    death is a loss unless one of those explains it: the killer may well be out of sight.
    """

    def __init__(self) -> None:
        self.units: dict[int, Seen] = {}

    def update(
        self,
        present: Mapping[int, Seen],
        carried: Mapping[int, tuple[float, float]],
        dead: Collection[int],
        enemies: Collection[Seen],
    ) -> list[Seen]:
        """Take in one observation, and return what was lost since the one before."""
        absent = [tag for tag in self.units if tag not in present and tag not in carried]
        for tag, new in present.items():
            if tag not in self.units:
                for used in self._used_for(new, absent):
                    del self.units[used]
                    absent.remove(used)
        fallen = [self.units.pop(tag) for tag in dead if tag in self.units]
        for tag in absent:
            if tag in self.units and self.units[tag].type in SHELLS:
                del self.units[tag]
        for tag, place in carried.items():
            if tag in self.units:
                self.units[tag] = self.units[tag]._replace(place=place)
        for tag, now in present.items():
            before = self.units.get(tag, now)
            self.units[tag] = now._replace(hit=before.hit or now.health < before.health)
        return [one for one in fallen if _was_killed(one, enemies)]

    def _used_for(self, new: Seen, absent: Iterable[int]) -> list[int]:
        types, count = _MADE_OF.get(new.type, ((), 0))
        away = {
            t: dist(self.units[t].place, new.place) for t in absent if self.units[t].type in types
        }
        return sorted((tag for tag in away if away[tag] <= _STEP), key=away.__getitem__)[:count]


def within_reach(one: Seen, enemies: Iterable[Seen]) -> Iterator[Seen]:
    return (enemy for enemy in enemies if dist(one.place, enemy.place) <= _REACH)


def _was_killed(one: Seen, enemies: Iterable[Seen]) -> bool:
    can_be_given_up = one.type == "Bunker" or (one.building and one.progress < 1)
    return not can_be_given_up or one.hit or any(within_reach(one, enemies))
