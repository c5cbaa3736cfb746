"""How a fight is going, and who is ahead, as far as the player can tell."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from quarkmind.model.game.catalog import Counts, army_of, count_role, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Fight, Theme, Tier
from quarkmind.operators.game.analysis import FrameAnalysis, Intel


class Turn(NamedTuple):
    tier: Tier | None
    theme: Theme | None
    happened: Callable[[Fight, FrameAnalysis], bool]
    text: str


def _big(fight: Fight, _: FrameAnalysis) -> bool:
    armies = value_of(army_of(fight.lost)) + value_of(army_of(fight.killed))
    return armies >= max(400, fight.army_before / 5)


def losing_now(fight: Fight, analysis: FrameAnalysis) -> bool:
    """The army is losing two for one away from home, and most of it can still be saved.

    Both sides must still be dying: one volley of splash damage is over before anyone could react,
    and an army that kills nothing is already running.
    """
    recent_losses, army = analysis.recent_losses, value_of(army_of(analysis.frame.units))
    lost, killed = (
        sum(losses.lost for losses in recent_losses),
        sum(losses.killed for losses in recent_losses),
    )
    return (
        sum(losses.lost for losses in recent_losses[-2:]) >= 500
        and all(losses.lost for losses in recent_losses[-3:])
        and any(losses.killed for losses in recent_losses[-2:])
        and max(army / 10, 2 * killed) <= lost <= army / 2
        and fight.value_lost >= 1.5 * fight.value_killed
        and not any(losses.razed for losses in recent_losses)
        and 2 * sum(losses.at_home for losses in recent_losses) < lost + killed
    )


def _base_trade(_: Fight, analysis: FrameAnalysis) -> bool:
    """It takes two fights: one at each side's base."""
    fights = analysis.intel.fights
    lost = sum(_economy(fight.lost) for fight in fights if fight.at_home)
    razed = sum(_economy(fight.killed) for fight in fights if not fight.at_home)
    razing = sum(losses.razed for losses in analysis.recent_losses) >= 200
    # One base of four is an exchange of blows, and no reason to hide a worker.
    return razing and min(lost, razed) >= max(600, value_of(analysis.frame.buildings) / 4)


def _economy(casualties: Counts) -> int:
    return value_of(casualties) - value_of(army_of(casualties))


TURNS: Mapping[str, Turn] = {
    "base_under_attack": Turn(
        "crisis",
        "under attack",
        lambda fight, _: fight.lost_at_home >= 200,
        "Your base is under attack",
    ),
    "battle_started": Turn("crisis", "fighting", _big, "A battle has begun"),
    "battle_going_badly": Turn("crisis", "fighting", losing_now, "The battle is going against you"),
    "base_trade": Turn(
        "crisis", "under attack", _base_trade, "Each side is tearing down the other's base"
    ),
}


class Factor(NamedTuple):
    weight: float
    measure: Callable[[Counts], int]
    par: Callable[[float], float]
    """What an ordinary enemy has made by this minute. The fog is taken to hide that much."""


def _tech(counts: Counts) -> int:
    return sum(count_role(counts, role) for role in ("production", "tech", "addon"))


FACTORS: Mapping[str, Factor] = {
    "economy": Factor(0.3, lambda c: count_role(c, "worker"), lambda m: min(12 + 3 * m, 44)),
    "army": Factor(0.4, lambda c: value_of(army_of(c)), lambda m: 300 * max(m - 2, 0)),
    "tech": Factor(0.15, _tech, lambda m: min(0.7 * m, 8)),
    "bases": Factor(0.15, lambda c: count_role(c, "base"), lambda m: min(1 + m / 8, 3)),
}


def dominance(frame: Frame, intel: Intel) -> float:
    owned, minute, total = frame.units | frame.buildings, frame.loop / LOOPS_PER_MINUTE, 0.0
    for weight, measure, par in FACTORS.values():
        ours = measure(owned)
        theirs = max(measure(intel.strength), par(minute) - measure(intel.killed))
        total += weight * (ours - theirs) / (ours + theirs or 1)
    return round(total, 4)
