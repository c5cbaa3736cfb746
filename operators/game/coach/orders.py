"""What a plan is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from quarkmind.model.game.catalog import Item
from quarkmind.model.game.moments import Intel
from quarkmind.operators.game.perception.scouting import is_battle
from quarkmind.operators.game.position import Position


class Case(NamedTuple):
    """All that a plan may rest on."""

    position: Position
    intel: Intel
    subject: str | None
    """What the moment is about."""
    unknown_patch: bool

    @property
    def embattled(self) -> bool:
        fight = self.intel.fight
        return fight is not None and (is_battle(fight) or "base_under_attack" in fight.noted)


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
    """An order for as many as can be started, if any can."""
    if (count := min(wanted, position.can_start(item))) > 0:
        yield Order(item, count, words)
