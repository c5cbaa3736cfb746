"""One side of a game, with the questions and the words that a review needs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from quarkmind.model.game.catalog import TYPES, Race, army_of, basic, label, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time, loops
from quarkmind.model.game.hindsight import Death, Side
from quarkmind.operators.game.phrases import number
from quarkmind.operators.game.review.leagues import pace
from quarkmind.operators.game.review.openings import proxies, proxy_opening

RAID = 5
"""Workers lost."""
EARLY = 8 * LOOPS_PER_MINUTE

_PROXY_STRIKES_BY = loops(390)
_BASE_PAYS_AFTER = loops(45)
_LEAN = 0.85
_SCOUT_WALKS = loops(15)


class PlayerSide(NamedTuple):
    side: Side
    race: Race
    is_reader: bool

    @property
    def they(self) -> str:
        return "you" if self.is_reader else "they"

    @property
    def them(self) -> str:
        return "you" if self.is_reader else "them"

    @property
    def their(self) -> str:
        return "your" if self.is_reader else "their"

    def army(self, loop: int) -> int:
        """By list price, as the fights have it."""
        return value_of(army_of(self.side.units_before(loop)))

    def workers(self, count: int) -> str:
        return f"{count} {label(basic(self.race, 'worker').name, count)}"

    def workers_lost(self, until: int) -> list[Death]:
        return workers_among(self.side.lost_in(0, until))

    def workers_made(self, until: int) -> int:
        """With those killed, so that a raid does not pass for a choice. A Drone that became a
        building is not among them."""
        sample = self.side.at(until)
        return sample.workers + len(self.workers_lost(sample.loop))

    def cut_workers(self, until: int) -> bool:
        """They made far fewer than steady production gives."""
        steady = (12 + 5.5 * until / LOOPS_PER_MINUTE) * pace(self.side.samples[0].workers)
        return self.workers_made(until) <= 0.75 * steady

    def is_lean(self, other: "PlayerSide", loop: int) -> bool:
        """They had cut workers, and had far fewer than the other side."""
        return self.cut_workers(loop) and self.workers_made(loop) <= _LEAN * other.workers_made(
            loop
        )

    def expansions(self) -> list[int]:
        base = basic(self.race, "base").name
        return [step.loop for step in self.side.build if step.name == base and not step.proxy]

    def bases(self, until: int) -> int:
        return 1 + sum(loop <= until - _BASE_PAYS_AFTER for loop in self.expansions())

    def unscouted(self, since: int, until: int) -> str:
        """That they sent nothing to the other's base in that time, as a predicate."""
        if self.side.scouts is None or until > self.side.commands_until:
            return ""
        sent = [loop for loop in self.side.scouts if loop <= until - _SCOUT_WALKS]
        if not sent:
            return "had sent no scout"
        return f"had sent no scout since {game_time(sent[-1])}" if sent[-1] < since else ""

    def mined(self, until: int) -> int:
        spans = pairwise(sample for sample in self.side.samples if sample.loop <= until)
        return sum(b.income * (b.loop - a.loop) for a, b in spans) // LOOPS_PER_MINUTE

    def proxy(self, loop: int) -> str | None:
        """Their proxy opening as a clause, if it still bears on the game at this loop."""
        opening, placed = proxy_opening(self.side.build), proxies(self.side.build)
        if not opening or not placed[0].loop <= loop <= _PROXY_STRIKES_BY:
            return None
        return f"{self.they} had opened with {opening} at {game_time(placed[0].loop)}"

    def all_in(self, other: "PlayerSide", loop: int) -> str | None:
        """That they had given up economy for an early attack, as a clause."""
        made, theirs = self.workers_made(loop), other.workers_made(loop)
        if self.cut_workers(loop):
            staked = made <= (1.1 if loop <= EARLY / 2 else 0.9) * theirs
        else:  # a Zerg would be ahead in workers by choice
            lean = self.race == "Zerg" != other.race or self.bases(loop) < other.bases(loop)
            staked = lean and made <= _LEAN * theirs
        if loop > EARLY or not staked or (made >= theirs and other.cut_workers(loop)):
            return None
        return (
            self.stake(other, loop) if made < theirs else f"{self.they} had cut workers to attack"
        )

    def stake(self, other: "PlayerSide", loop: int) -> str:
        """How little economy stood behind their attack, as a clause."""
        made, bases = self.workers(self.workers_made(loop)), self.bases(loop)
        dead = max(len(party.workers_lost(loop)) for party in (self, other))
        return (
            f"{self.they} had gone up to only {made} to {other.their} {other.workers_made(loop)}"
            f"{' (counting those killed)' * (dead >= RAID)}, "
            f"on {number(bases)} base{'s' * (bases > 1)}"
        )


def workers_among(deaths: Iterable[Death]) -> list[Death]:
    return [death for death in deaths if death.type in TYPES and TYPES[death.type].role == "worker"]


def army_among(deaths: Iterable[Death]) -> list[Death]:
    return [death for death in deaths if death.type in TYPES and TYPES[death.type].fights]


def price(deaths: Iterable[Death]) -> int:
    return sum(TYPES[death.type].value for death in deaths if death.type in TYPES)


def killers(values: Mapping[str, int]) -> str:
    """The one or two types that did most of the killing. It is empty if none is known."""
    ranked = Counter(values).most_common(2)
    most = ranked[:1] + [(n, value) for n, value in ranked[1:] if value >= sum(values.values()) / 6]
    return " and ".join(label(name, 2) for name, _ in most)


def killers_of(deaths: Iterable[Death]) -> str:
    values: Counter[str] = Counter()
    for death in (death for death in deaths if death.killer):
        values[death.killer] += price([death])
    return killers(values)


def rough(resources: int) -> str:
    return f"{round(resources, -2) if resources >= 1000 else round(resources / 25) * 25:,}"
