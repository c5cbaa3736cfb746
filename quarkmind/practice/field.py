"""The road between the two bases: travel, fog, and combat by army value."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from random import Random

from quarkmind.model.game.advice import Place
from quarkmind.model.game.catalog import TYPES, value_of
from quarkmind.model.game.frame import Casualty
from quarkmind.practice.side import Side

ROAD = 28
"""In steps, of which a squad walks one a frame: 40 seconds from base to base."""
PLACES: Mapping[Place, int] = {"home": 0, "centre": ROAD // 2, "enemy_base": ROAD}

_RANGE, _SIGHT, _SIGHT_FROM_HOME = 2, 4, 8
_DAMAGE = 0.07  # of a squad's value, each step
_HOME_GROUND = 1.25
_WORKER_IN_A_FIGHT = 10  # in army value
_BUILDING_TOUGHNESS = 2


def march(side: Side, enemy: Side) -> None:
    """A squad stops to fight what is ahead of it, and can always fall back."""
    moved: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for at, squad in side.squads.items():
        forward = at < side.goal and not _near(enemy, ROAD - at, _RANGE)
        if +squad:
            moved[at + forward - (at > side.goal)] += squad
    side.squads = moved
    if side.scout is not None:
        side.scout = side.scout + 1 if side.scout < ROAD else None


def firepower(side: Side, enemy: Side) -> float:
    engaged = {
        at: s for at, s in side.squads.items() if _near(enemy, ROAD - at, _RANGE) or at == ROAD
    }
    power = sum(value_of(s) * (_HOME_GROUND if at == 0 else 1) for at, s in engaged.items())
    return _DAMAGE * (power + _WORKER_IN_A_FIGHT * side.workers * bool(_near(enemy, ROAD, 0)))


def suffer(side: Side, enemy: Side, damage: float, random: Random) -> Iterator[Casualty]:
    """The army falls first, its cheapest units foremost. Then the workers, then the buildings."""
    side.wounds = side.wounds + damage * random.uniform(0.7, 1.3) if damage else 0
    if side.scout == ROAD and _near(enemy, 0, 0) and side.workers:
        side.workers, side.scout = side.workers - 1, None
        yield Casualty(type="SCV", at_home=False)
    while side.wounds and (target := _target(side, enemy)):
        name, at = target
        item = TYPES[name]
        toughness = item.value * (_BUILDING_TOUGHNESS if item.is_building else 1)
        if side.wounds < toughness:
            return
        side.wounds -= toughness
        if item.role == "worker":
            side.workers -= 1
        else:
            (side.buildings if item.is_building else side.squads[at])[name] -= 1
        yield Casualty(type=name, at_home=at <= _RANGE)


def in_sight(side: Side, enemy: Side) -> Counter[str]:
    """All that the fog lets through."""
    eyes = [at for at, squad in side.squads.items() if +squad]
    eyes += [] if side.scout is None else [side.scout]
    seen: Counter[str] = Counter()
    for at, squad in enemy.squads.items():
        if ROAD - at <= _SIGHT_FROM_HOME or any(abs(ROAD - at - eye) <= _SIGHT for eye in eyes):
            seen += squad
    if any(eye >= ROAD - _RANGE for eye in eyes):
        seen += enemy.buildings + Counter(SCV=enemy.workers)
    return seen


def threat_from(side: Side) -> int:
    """The value of this side's army that its enemy can see from home."""
    return value_of(_near(side, ROAD, _SIGHT_FROM_HOME))


def _near(side: Side, place: int, within: int) -> Counter[str]:
    return sum((s for at, s in side.squads.items() if abs(at - place) <= within), Counter())


def _target(side: Side, enemy: Side) -> tuple[str, int] | None:
    engaged = [
        (name, at)
        for at, squad in side.squads.items()
        if _near(enemy, ROAD - at, _RANGE)
        for name in +squad
    ]
    if not engaged and _near(enemy, ROAD, 0):
        engaged = [("SCV", 0)] if side.workers else [(name, 0) for name in +side.buildings]
    return min(engaged, key=lambda one: (TYPES[one[0]].value, one), default=None)
