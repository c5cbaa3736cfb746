"""The opponent's measures, taken as the player's are, from frames made of a replay's account."""

from bisect import bisect_right
from collections.abc import Iterator

from quarkmind.model.game.catalog import basic, fold
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.measures import Measures
from quarkmind.operators.game.review.measures import final_measures
from quarkmind.operators.game.review.player_side import PlayerSide
from quarkmind.operators.game.review.scorecard import with_frame

_NOT_IN_THOSE_FRAMES = ("idle_production", "workers_lost")


def opponent_measures(opponent: PlayerSide) -> Measures:
    """Those of economy and habits, and none of fights."""
    card = None
    for frame in _frames(opponent):
        card = with_frame(card, frame, opponent.race, long_stall=False)
    measures = final_measures(card, opponent.race, opponent.side, {}) if card else {}
    return {name: value for name, value in measures.items() if name not in _NOT_IN_THOSE_FRAMES}


def _frames(opponent: PlayerSide) -> Iterator[Frame]:
    side, base = opponent.side, basic(opponent.race, "base").name
    bases = [0, *(step.loop for step in side.build if fold(step.name) == base)]
    for sample in side.samples:
        loop = sample.loop
        looks = None if side.scouts is None else [0, *(at for at in side.scouts if at <= loop)]
        yield Frame(
            at=0,
            game="",
            loop=loop,
            workers=sample.workers,
            supply_used=sample.supply,
            supply_cap=sample.supply_cap,
            minerals=sample.bank,
            gas=0,
            mineral_income=sample.income,
            units=side.units_before(loop + 1),
            buildings={},
            started={base: bisect_right(bases, loop)},
            upgrades=tuple(name for done, name in side.upgrades if done <= loop),
            last_scouted=looks[-1] if looks and loop <= side.commands_until else None,
        )
