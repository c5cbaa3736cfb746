"""One side of a game, with the questions and the words that a cause needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from quarkmind.model.game.catalog import TYPES, Race, basic, label
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time, loops
from quarkmind.model.game.hindsight import Death, Side
from quarkmind.model.game.review import CauseKind
from quarkmind.operators.game.phrases import number
from quarkmind.operators.game.review.leagues import pace
from quarkmind.operators.game.review.openings import proxies, proxy_opening

RAID = 5
"""Workers lost."""
WORKER_WORTH = 100
"""Its cost, and what it mines before it is replaced."""
EARLY = 8 * LOOPS_PER_MINUTE

_PROXY_STRIKES_BY = loops(390)
_BASE_PAYS_AFTER = loops(45)


class Finding(NamedTuple):
    kind: CauseKind
    what: str
    """What happened, as a clause."""
    why: str
    """What led up to it."""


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

    def workers(self, count: int) -> str:
        return f"{count} {label(basic(self.race, 'worker').name, count)}"

    def workers_lost(self, until: int) -> list[Death]:
        return workers_among(self.side.lost_in(0, until))

    def workers_made(self, until: int) -> int:
        """So that an earlier raid does not pass for a choice."""
        sample = self.side.at(until)
        return sample.workers + len(self.workers_lost(sample.loop))

    def cut_workers(self, until: int) -> bool:
        """They made far fewer than steady production gives."""
        steady = (12 + 5.5 * until / LOOPS_PER_MINUTE) * pace(self.side.samples[0].workers)
        return self.workers_made(until) <= 0.75 * steady

    def expansions(self) -> list[int]:
        base = basic(self.race, "base").name
        return [step.loop for step in self.side.build if step.name == base and not step.proxy]

    def bases(self, until: int) -> int:
        return 1 + sum(loop <= until - _BASE_PAYS_AFTER for loop in self.expansions())

    def mined(self, until: int) -> int:
        spans = pairwise(sample for sample in self.side.samples if sample.loop <= until)
        return sum(b.income * (b.loop - a.loop) for a, b in spans) // LOOPS_PER_MINUTE

    def proxy(self, loop: int) -> str | None:
        """Their proxy opening as a clause, if it still bears on the game at this loop."""
        opening, placed = proxy_opening(self.side.build), proxies(self.side.build)
        if not opening or not placed[0].loop <= loop <= _PROXY_STRIKES_BY:
            return None
        return f"{self.they} had opened with {opening} at {game_time(placed[0].loop)}"

    def stake(self, other: "PlayerSide", loop: int) -> str:
        """How little economy stood behind their attack, as a clause."""
        made, bases = self.workers(self.workers_made(loop)), self.bases(loop)
        return (
            f"{self.they} had made only {made} to {other.their} {other.workers_made(loop)}, "
            f"on {number(bases)} base{'s' * (bases > 1)}"
        )


def workers_among(deaths: Iterable[Death]) -> list[Death]:
    return [death for death in deaths if death.type in TYPES and TYPES[death.type].role == "worker"]


def army_among(deaths: Iterable[Death]) -> list[Death]:
    return [death for death in deaths if death.type in TYPES and TYPES[death.type].fights]


def price(deaths: Iterable[Death]) -> int:
    return sum(TYPES[death.type].value for death in deaths if death.type in TYPES)


def harm(deaths: Sequence[Death]) -> int:
    """Their price, with workers at what they are worth."""
    workers = workers_among(deaths)
    return price(deaths) - price(workers) + WORKER_WORTH * len(workers)


def price_by(deaths: Iterable[Death], key: Callable[[Death], str]) -> Counter[str]:
    prices: Counter[str] = Counter()
    for death in deaths:
        prices[key(death)] += price([death])
    return prices


def killers(deaths: Iterable[Death]) -> str:
    """The one or two types that did most of the killing. It is empty if none is known."""
    prices = price_by((death for death in deaths if death.killer), lambda death: death.killer)
    ranked = prices.most_common(2)
    most = ranked[:1] + [(name, cost) for name, cost in ranked[1:] if cost >= prices.total() / 6]
    return " and ".join(label(name, 2) for name, _ in most)


def rough(resources: int) -> str:
    return f"{round(resources, -2) if resources >= 1000 else round(resources / 25) * 25:,}"
