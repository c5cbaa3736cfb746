"""Scripted players: the opponents, and a student who heeds advice with a given probability."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from random import Random

from quarkmind.model.game.advice import Advice
from quarkmind.model.game.catalog import MAX_SUPPLY, TYPES
from quarkmind.practice.field import ROAD
from quarkmind.practice.side import Side


@dataclass(frozen=True)
class Habits:
    """`players.toml` explains the fields."""

    workers: int
    bases: int
    barracks: int
    army_for_base: int
    attack_at: int
    attention: float
    foresight: int
    attention_to_supply: float | None = None


_DATA = tomllib.loads(files(__package__).joinpath("players.toml").read_text(encoding="utf-8"))
OPPONENTS = {name: Habits(**row) for name, row in _DATA["opponents"].items()}
STUDENT = Habits(**_DATA["student"])


@dataclass
class _Errand:
    item: str
    left: int
    until: int


class Scripted:
    """Follows its habits whenever it thinks of them. Advice that it heeds comes before them."""

    def __init__(self, side: Side, habits: Habits, random: Random, heed: float = 0) -> None:
        self._side, self._habits, self._heed = side, habits, heed
        self._random = random
        self._ear = Random(random.random())  # of its own, so that hearing changes no other draw
        self._errands: list[_Errand] = []

    def hear(self, advice: Advice) -> None:
        if advice.play == "scout" and self._ear.random() < self._heed:
            self._side.scout = 0
        elif (check := advice.check) and self._ear.random() < self._heed:
            self._errands.append(_Errand(check.subject, check.count, advice.loop + check.window))

    def act(self, loop: int) -> None:
        side, habits = self._side, self._habits
        for errand in self._errands:
            errand.left -= side.start(errand.item, loop, errand.left)
        self._errands = [errand for errand in self._errands if errand.left and errand.until > loop]
        saving = sum(TYPES[errand.item].minerals * errand.left for errand in self._errands)
        for name, count, attention in self._chores():
            thought_of = self._random.random() < attention
            spare = int((side.minerals - saving) // TYPES[name].minerals)
            if thought_of and min(count, spare) > 0:
                side.start(name, loop, min(count, spare))
        if (army := side.army_value) >= habits.attack_at:
            side.goal = ROAD
        elif army < habits.attack_at / 3:
            side.goal = 0

    def _chores(self) -> Iterator[tuple[str, int, float]]:
        """What it would start, how many, and how likely it is to think of that."""
        side, habits, attention = self._side, self._habits, self._habits.attention
        tight = side.supply_cap - side.supply_used <= habits.foresight * side.bases
        depot = tight and side.supply_cap < MAX_SUPPLY and not side.pending("SupplyDepot")
        yield "SupplyDepot", depot * side.bases, habits.attention_to_supply or attention
        workers = min(habits.workers, 22 * side.bases) - side.workers - side.pending("SCV")
        yield "SCV", workers, attention
        ready = (
            side.workers >= 16 * side.bases and side.army_value >= habits.army_for_base * side.bases
        )
        expand = ready and side.owned("CommandCenter") == side.bases < habits.bases
        yield "CommandCenter", expand, attention
        yield "Marine", side.finished("Barracks"), attention
        yield "Barracks", side.owned("Barracks") < habits.barracks * side.bases, attention
