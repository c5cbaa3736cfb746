"""Who is ahead, from -1 to 1, as far as the player can tell. A bank counts for nothing."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from quarkmind.model.game.catalog import Counts, army_of, count_role, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.frame import Frame
from quarkmind.operators.game.analysis import Intel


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
