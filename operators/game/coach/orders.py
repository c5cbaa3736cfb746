"""What a plan is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple, TypeAlias

from quarkmind.model.game.catalog import Item, army_of, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import Fight
from quarkmind.model.record import NEVER
from quarkmind.operators.game.analysis import FrameAnalysis, Intel
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position

_RESPITE = loops(10)
_SAFE_AFTER = loops(20)
_REAL_THREAT = 300
_DEFEAT_LASTS = loops(120)
_REAL_SHARE = 0.15  # of the losses


class Case(NamedTuple):
    """All that a plan may rest on."""

    analysis: FrameAnalysis
    position: Position
    subject: str | None
    """What the moment is about."""

    @property
    def intel(self) -> Intel:
        return self.analysis.intel

    @property
    def embattled(self) -> bool:
        """The player has no hands for anything but the fight."""
        intel, frame = self.intel, self.position.frame
        lately = frame.loop - max(intel.last_battle or NEVER, intel.last_attacked) <= _RESPITE
        return lately or any(fight.workers_lost > 1 for fight in intel.fights)

    def met_army_within(self, span: int) -> bool:
        met = army_of(self.intel.seen).values()
        return any(self.position.frame.loop - loop < span for loop in met)

    @property
    def defeat(self) -> Fight | None:
        """The last fight that mattered, if it was lost and its winners may still be about."""
        fight = self.intel.last_defeat
        return fight if fight and self.position.frame.loop - fight.end <= _DEFEAT_LASTS else None

    @property
    def outgunned(self) -> bool:
        """The enemy has shown the stronger army, by a fight or in sight."""
        seen = value_of(army_of(self.intel.strength))
        return self.defeat is not None or seen > self.position.army_value + _REAL_THREAT

    @property
    def attackers(self) -> Counter[str]:
        """The value that each enemy type is killing, or has just killed. If none is known to, 1
        for each that the fighting has shown."""
        fights = (*self.intel.fights, *filter(None, [self.defeat]))
        killers = sum((Counter(fight.lost_to) for fight in fights), Counter[str]())
        began = min((fight.start for fight in self.intel.fights), default=inf)
        met = (name for name, loop in army_of(self.intel.seen).items() if loop >= began)
        return killers or Counter(met)

    def attacked_from(self, layer: Literal["air", "ground"]) -> bool:
        """Attackers of that layer do a real share of the harm. In a mixed attack, both do."""
        attackers = self.attackers
        flying = sum(value for name, value in attackers.items() if name in PLAYBOOK.flying)
        harm = flying if layer == "air" else attackers.total() - flying
        return harm > _REAL_SHARE * attackers.total()

    @property
    def exposed(self) -> bool:
        """The enemy is at the player's bases, or just was, so greed could lose the game."""
        intel, frame = self.intel, self.position.frame
        return (
            frame.loop - intel.last_attacked <= _SAFE_AFTER
            or frame.threat >= _REAL_THREAT
            or any(fight.lost_at_home for fight in intel.fights)
        )


@dataclass(frozen=True)
class Order:
    """With no item, there is nothing to check."""

    item: Item | None = None
    count: int = 0
    words: Mapping[str, object] = field(default_factory=dict)
    """For the playbook's lines."""

    @property
    def minerals(self) -> int:
        return self.item.minerals * self.count if self.item else 0


Plan: TypeAlias = Callable[[Case], Iterable[Order]]
"""Gives the ways to carry out a play right now, best first, or none."""


def up_to(wanted: int, item: Item, position: Position, **words: object) -> Iterator[Order]:
    """An order for as many as can be started, which only a fresh reading of the bank tells."""
    if position.frame.fresh and (count := min(wanted, position.can_start(item))) > 0:
        yield Order(item, count, words)
