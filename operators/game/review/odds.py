"""The chance of winning through a game, from both sides' state up to each moment.

It is a logistic model on the ratios between the sides. `scripts/fit_review.py` fits its weights.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from math import exp, log

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.hindsight import Side
from quarkmind.model.game.review import Odds
from quarkmind.model.record import Record

SMOOTHING: Mapping[str, int] = {
    "worth": 500,
    "worth_and_unfinished": 500,
    "army": 600,
    "tech": 500,
    "workers": 4,
    "supply": 10,
    "income": 300,
    "mined": 1000,
    "bank": 500,
    "average_bank": 100,
    "lost": 1000,
    "upgrades": 4,
}
"""What is compared, and what is added to both sides first, so that one against none is no rout."""
RACES: tuple[Race, ...] = ("Terran", "Zerg")
"""Protoss is the baseline."""
FEATURES = (*SMOOTHING, *RACES)
MINUTES = (3, 7, 14)
"""Each feature has a weight at each of these times, and moves evenly between them."""


class OddsModel(Record):
    source: str
    games: int
    weights: dict[str, tuple[float, ...]]


@cache
def shipped_model() -> OddsModel:
    return OddsModel.from_json(files(__package__).joinpath("data/odds.json").read_bytes())


def odds_of(own: Side, enemy: Side, race: Race, enemy_race: Race) -> tuple[Odds, ...]:
    """At each of the player's samples. The two sides' odds add up to one."""
    weights = [weight for feature in FEATURES for weight in shipped_model().weights[feature]]
    return tuple(
        Odds(loop=loop, win=logistic(weights, inputs))
        for loop, inputs in model_inputs(own, enemy, race, enemy_race)
    )


def model_inputs(
    own: Side, enemy: Side, race: Race, enemy_race: Race
) -> Iterator[tuple[int, list[float]]]:
    """At each loop with both sides' statistics, an input for each feature at each of `MINUTES`."""
    races = [(race == named) - (enemy_race == named) for named in RACES]
    theirs = dict(_states(enemy))
    for loop, state in _states(own):
        if other := theirs.get(loop):
            ratios = [log((state[q] + c) / (other[q] + c)) for q, c in SMOOTHING.items()]
            shares = _shares(loop / LOOPS_PER_MINUTE, MINUTES)
            yield loop, [value * share for value in (*ratios, *races) for share in shares]


def _states(side: Side) -> Iterator[tuple[int, dict[str, float]]]:
    mined, banked, before = 0.0, 0, 0
    upgraded = [loop for loop, _ in side.upgrades]
    for count, sample in enumerate(side.samples, start=1):
        mined += sample.income * (sample.loop - before) / LOOPS_PER_MINUTE
        banked, before = banked + sample.bank, sample.loop
        state = {
            "worth": sample.worth,
            "worth_and_unfinished": sample.worth + sample.in_progress,
            "mined": mined,
            "average_bank": banked / count,
            "upgrades": bisect_right(upgraded, sample.loop),
        }
        yield sample.loop, sample._asdict() | state


def _shares(minute: float, knots: Sequence[int]) -> list[float]:
    minute = min(max(minute, knots[0]), knots[-1])
    upper = min(bisect_right(knots, minute), len(knots) - 1)
    part = (minute - knots[upper - 1]) / (knots[upper] - knots[upper - 1])
    return [{upper - 1: 1 - part, upper: part}.get(n, 0) for n in range(len(knots))]


def logistic(weights: Sequence[float], inputs: Sequence[float]) -> float:
    score = sum(w * x for w, x in zip(weights, inputs, strict=True))
    return round(1 / (1 + exp(-min(max(score, -30), 30))), 4)
