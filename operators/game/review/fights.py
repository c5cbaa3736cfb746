"""Adds to each fight what the replay knows: where it was, both sides, and the odds it began with.

The odds are a logistic model on the gaps between the sides. `scripts/fit_review.py` fits it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from math import dist, inf, log

from quarkmind.model.game.catalog import TYPES, Counts, army_of, count_role, value_of
from quarkmind.model.game.fights import Attacker, Force, ReviewedFight, defence_value
from quarkmind.model.game.hindsight import HOME_RADIUS, Ground
from quarkmind.model.game.moments import Centre, Fight
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.review.odds import RACES, OddsModel, logistic
from quarkmind.operators.game.review.player_side import PlayerSide

FEATURES = ("army", "defence", "supply", "levels", "near_start", "near_base", *RACES)

_OWN_SIDE = 0.4  # of the way between the two starts
_FAR = 150
_STATIC = frozenset(
    {name for name, item in TYPES.items() if item.role == "defence"} - {"SensorTower"}
) | {"PlanetaryFortress"}


@cache
def shipped_model() -> OddsModel:
    return OddsModel.from_json(files(__package__).joinpath("data/fights.json").read_bytes())


def review_fights(
    fights: Iterable[Fight], own: PlayerSide, enemy: PlayerSide
) -> tuple[ReviewedFight, ...]:
    """`fights` are as `own` had them. Those of a source with no map are left out."""
    weights = [shipped_model().weights[feature][0] for feature in FEATURES]
    return tuple(
        _reviewed(fight, fight.centre, own, enemy, weights) for fight in fights if fight.centre
    )


def model_inputs(fight: Fight, own: PlayerSide, enemy: PlayerSide) -> list[float]:
    """They rest on the first casualty's place, as the centre would tell who was driven back."""
    return [a - b for a, b in zip(_standing(fight, own), _standing(fight, enemy), strict=True)]


def _standing(fight: Fight, player: PlayerSide) -> list[float]:
    assert fight.place and player.side.start
    force = _force(fight.start, [fight.place], player, {}, {})
    army = force.army_value + 300  # so that one against none is no rout
    return [
        log(army),
        log(1 + defence_value(force.defence) / army),
        log(player.side.at(fight.start - 1).supply + 10),
        sum(force.levels),
        -log(dist(player.side.start, fight.place) + 30),
        -log(min(_to_base(player, fight.start, fight.place), _FAR) + 15),
        *(player.race == race for race in RACES),
    ]


def _reviewed(
    fight: Fight, centre: Centre, own: PlayerSide, enemy: PlayerSide, weights: Sequence[float]
) -> ReviewedFight:
    where, places = _where(fight.start, centre, own, enemy), [fight.place or centre, centre]
    ours = _force(fight.start, places, own, fight.lost, fight.lost_to)
    theirs = _force(fight.start, places, enemy, fight.killed, fight.killed_by)
    return ReviewedFight(
        loop=fight.start,
        end=fight.end,
        where=where,
        centre=centre,
        attacker=_attacker(where, ours, theirs),
        expected=logistic(weights, model_inputs(fight, own, enemy)),
        own=ours,
        enemy=theirs,
    )


def _force(
    start: int, places: Sequence[Centre], player: PlayerSide, lost: Counts, lost_to: Counts
) -> Force:
    side, units = player.side, player.side.units_before(start)
    defence = Counter(
        site.type
        for site in side.sites_before(start)
        if site.type in _STATIC and min(dist(site.place, at) for at in places) <= HOME_RADIUS
    )
    return Force(
        army=army_of(units),
        army_value=value_of(army_of(units)),
        defence=dict(defence),
        detection=any(n in units or n in defence for n in PLAYBOOK.races[player.race].detectors),
        upgrades=tuple(name for loop, name in side.upgrades if loop < start),
        lost=lost,
        lost_value=value_of(lost),
        lost_to=lost_to,
    )


def _to_base(player: PlayerSide, loop: int, place: Centre) -> float:
    bases = (site for site in player.side.sites_before(loop) if TYPES[site.type].role == "base")
    return min((dist(site.place, place) for site in bases), default=inf)


def _where(loop: int, centre: Centre, own: PlayerSide, enemy: PlayerSide) -> Ground:
    """By whose base it was at, or else on whose side of the map."""
    assert own.side.start and enemy.side.start
    ours, theirs = (_to_base(player, loop, centre) for player in (own, enemy))
    if min(ours, theirs) > HOME_RADIUS:
        ours, theirs = dist(own.side.start, centre), dist(enemy.side.start, centre)
        if min(ours, theirs) > _OWN_SIDE * (ours + theirs):
            return "field"
    return "home" if ours < theirs else "away"


def _attacker(where: Ground, own: Force, enemy: Force) -> Attacker:
    """Buildings do not come to a fight: a base that fell, or static defence, was come to."""
    ours = count_role(own.lost, "base") > 0, where == "home", bool(own.defence)
    theirs = count_role(enemy.lost, "base") > 0, where == "away", bool(enemy.defence)
    return "neither" if ours == theirs else "enemy" if ours > theirs else "own"
