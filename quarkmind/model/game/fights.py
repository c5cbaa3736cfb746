"""A game's fights as its replay shows them, with both sides."""

import re
from typing import Literal, Self, TypeAlias

from quarkmind.model.game.catalog import TYPES, Counts, count_role, value_of
from quarkmind.model.game.hindsight import Ground
from quarkmind.model.game.moments import Centre
from quarkmind.model.record import Record

Attacker: TypeAlias = Literal["own", "enemy", "neither"]

POOR_ODDS, GOOD_ODDS = 0.4, 0.55
WORKER_WORTH = 100
"""Its cost, and what it mines before it is replaced."""

_LEVEL = re.compile(r"(Weapons|Armors)Level(\d)$")


def harm(casualties: Counts) -> int:
    """Their price, with workers at what they are worth."""
    return value_of(casualties) + (WORKER_WORTH - 50) * count_role(casualties, "worker")


def defence_value(defence: Counts) -> int:
    """Most of a Planetary Fortress's price is the base under it."""
    return value_of(defence) - TYPES["CommandCenter"].value * defence.get("PlanetaryFortress", 0)


class Force(Record):
    """One side as a fight began, and what the fight cost it. Values are list prices."""

    army: Counts
    """All of it, wherever it stood."""
    army_value: int
    defence: Counts
    """The static defence at that place."""
    detection: bool
    """A detector that can move, or a building at that place that detects. Scans are not known."""
    upgrades: tuple[str, ...]
    lost: Counts
    lost_value: int
    lost_to: Counts
    """The value that each of the other side's types killed."""

    @property
    def strength(self) -> int:
        return self.army_value + defence_value(self.defence)

    @property
    def workers_lost(self) -> int:
        return count_role(self.lost, "worker")

    @property
    def levels(self) -> tuple[int, int]:
        """The best attack upgrade, and the best armor."""
        found = [match.groups() for name in self.upgrades if (match := _LEVEL.search(name))]
        attack, armor = (
            max((int(level) for kind, level in found if kind == wanted), default=0)
            for wanted in ("Weapons", "Armors")
        )
        return attack, armor


class ReviewedFight(Record):
    loop: int
    end: int
    where: Ground
    centre: Centre
    attacker: Attacker
    """Who came to the other."""
    expected: float
    """The chance of losing less army than the enemy, from what stood at its start."""
    own: Force
    enemy: Force

    @property
    def net_loss(self) -> int:
        return self.own.lost_value - self.enemy.lost_value

    def overlaps(self, start: int, end: int) -> bool:
        return self.end >= start and self.loop <= end

    def flipped(self) -> Self:
        """As the opponent had it."""
        return self.but(
            where={"home": "away", "away": "home"}.get(self.where, self.where),
            attacker={"own": "enemy", "enemy": "own"}.get(self.attacker, self.attacker),
            expected=round(1 - self.expected, 4),
            own=self.enemy,
            enemy=self.own,
        )
