"""Cuts casualties into fights, by time and place. Everything else reads these fights."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import dist

from quarkmind.model.game.catalog import Counts, army_of, count_role, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import Casualty, Frame
from quarkmind.model.game.hindsight import Point
from quarkmind.model.game.moments import Centre, Fight

LULLS = ((loops(60), loops(3)), (0, loops(10)))
"""A fight's age, and the time without a casualty that ends it from then on.

Otherwise a siege would join minutes of a game into one event.
"""
REACH = 25
"""From a fight's centre, within which a casualty belongs to it."""
WORKERS_WORTH_NOTING = 3


def is_battle(fight: Fight) -> bool:
    return "battle_started" in fight.noted


def is_over(fight: Fight, loop: int) -> bool:
    return loop - fight.end > next(lull for age, lull in LULLS if fight.end - fight.start >= age)


def raider(fight: Fight) -> str | None:
    """The type that killed most workers. An enemy worker counts only if nothing else was there."""
    fighters = army_of(fight.raiders) or fight.raiders
    return max(sorted(fighters), key=fighters.__getitem__, default=None)


def with_casualties(fights: Sequence[Fight], frame: Frame) -> list[Fight]:
    """Each joins the nearest fight, or begins one. The fight that was joined last comes last."""
    going = list(fights)
    for casualties, add in ((frame.kills, _with_kill), (frame.losses, _with_loss)):
        for casualty in casualties:
            away = [_distance(fight, casualty) for fight in going]
            if away and min(away) <= REACH:
                fight = going.pop(away.index(min(away)))
            else:
                fight = _begun(frame, casualty)
            going.append(add(_joined(fight, casualty, frame.loop), casualty, frame))
    return going


def _distance(fight: Fight, casualty: Casualty) -> float:
    if fight.centre and casualty.place:
        return dist(fight.centre, casualty.place)
    return 0 if fight.at_home == casualty.at_home else REACH + 1


def _begun(frame: Frame, casualty: Casualty) -> Fight:
    army = army_of(Counter(frame.units) + Counter(loss.type for loss in frame.losses))
    return Fight(start=frame.loop, end=frame.loop, army_before=value_of(army), place=casualty.place)


def _joined(fight: Fight, casualty: Casualty, loop: int) -> Fight:
    value = _value(casualty)
    pull = value / max(fight.value_lost + fight.value_killed + value, 1)
    return fight.but(
        end=loop,
        centre=_towards(fight.centre, casualty.place, pull),
        value_at_home=fight.value_at_home + value * casualty.at_home,
    )


def _towards(centre: Centre | None, place: Point | None, pull: float) -> Centre | None:
    if centre is None or place is None:
        return centre or place
    x, y = (round(old + pull * (new - old), 2) for old, new in zip(centre, place, strict=True))
    return x, y


def _with_kill(fight: Fight, kill: Casualty, _: Frame) -> Fight:
    return fight.but(
        killed=_plus(fight.killed, {kill.type: 1}),
        killed_by=_plus(fight.killed_by, {kill.by: _value(kill)} if kill.by else {}),
    )


def _with_loss(fight: Fight, loss: Casualty, frame: Frame) -> Fight:
    # A running game names no killer, only who was within reach.
    suspects = (loss.by,) if loss.by else frame.attackers
    if count_role({loss.type: 1}, "worker"):
        fight = fight.but(
            raiders=_plus(fight.raiders, dict.fromkeys(suspects, 1)),
            first_worker_lost=fight.first_worker_lost or frame.loop,
            last_worker_lost=frame.loop,
        )
    return fight.but(
        lost=_plus(fight.lost, {loss.type: 1}),
        lost_to=_plus(fight.lost_to, {name: _value(loss) // len(suspects) for name in suspects}),
        lost_at_home=fight.lost_at_home + _value(loss) * loss.at_home,
    )


def _value(casualty: Casualty) -> int:
    return value_of({casualty.type: 1})


def _plus(counts: Counts, more: Mapping[str, int]) -> Counts:
    return counts | {name: counts.get(name, 0) + count for name, count in more.items()}
