"""Moments that are states which last, as a table."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from quarkmind.model.game.catalog import MAX_SUPPLY
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import Theme, Tier
from quarkmind.operators.game.perception.tables import MomentState
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK, next_tech, next_upgrade
from quarkmind.operators.game.position import (
    NEARLY_MAXED,
    OPENING_SUPPLY,
    WORKERS_PER_GEYSER,
    Position,
)

_NEARLY_ENOUGH_WORKERS = 60
_POOR_MINING = 35  # minerals a minute for each worker; a fresh base gives about 55
_FIRST_LOOK, _TECH_SHOWS, _SCOUTING_UNTIL = loops(100), loops(225), loops(540)
_LOOK_LASTS = loops(180)


class Condition(NamedTuple):
    holds: Callable[[Position, MomentState], bool]
    lasting: int
    """Loops for which it must hold before it is a moment."""
    text: str
    """It may use `Position.words`."""
    tier: Tier | None = "economic"
    theme: Theme | None = None


def workers_stalled(position: Position) -> bool:
    if position.pending(position.worker.name) or position.workers_wanted < 3:
        return False
    frame = position.frame
    if frame.workers >= _NEARLY_ENOUGH_WORKERS or frame.supply_used >= NEARLY_MAXED:
        return False
    # A Zerg with one larva is using them all.
    return position.can_start(position.worker) >= (2 if position.race == "Zerg" else 1)


def _supply_tight(position: Position, _: MomentState) -> bool:
    frame, coming = position.frame, position.supply_coming
    if position.blocked or frame.supply_cap + coming >= MAX_SUPPLY:
        return False
    short = position.supply_room + coming < 0.6 * position.supply_needed
    return short and frame.supply_used >= OPENING_SUPPLY


def _floating(position: Position, _: MomentState) -> bool:
    frame = position.frame
    return frame.supply_used < NEARLY_MAXED and frame.minerals >= max(500, frame.mineral_income / 3)


def _gas_floating(position: Position, _: MomentState) -> bool:
    frame = position.frame
    starved = frame.gas >= max(800, 4 * frame.minerals, frame.gas_income)
    return starved and frame.gas_income > 0 and frame.supply_used < NEARLY_MAXED


def _maxed_out(position: Position, _: MomentState) -> bool:
    return position.frame.supply_used >= MAX_SUPPLY - 5 and position.frame.minerals >= 1500


def _late_expansion(position: Position, state: MomentState) -> bool:
    if position.bases_coming or not position.bases:
        return False
    frame = position.frame
    waited = frame.loop - state.last_expansion
    if position.saturated:
        return waited >= PLAYBOOK.expansion.when_full
    miners = frame.workers - WORKERS_PER_GEYSER * position.geysers
    mined_out = frame.mineral_income < _POOR_MINING * miners
    return mined_out and waited >= PLAYBOOK.expansion.when_mined_out


def _unscouted(position: Position, _: MomentState) -> bool:
    """The opening was never seen, or the last look is too old to tell what they are making."""
    loop, last = position.frame.loop, position.frame.last_scouted
    if last is None or loop > _SCOUTING_UNTIL:
        return False
    if last:
        return loop >= _TECH_SHOWS and loop - last >= _LOOK_LASTS
    # A Reaper is how many Terrans mean to scout.
    return loop >= (_TECH_SHOWS if position.owned("Reaper") else _FIRST_LOOK)


CONDITIONS: Mapping[str, Condition] = {
    "supply_block": Condition(
        lambda p, _: p.blocked and p.frame.supply_cap > 0 and not p.follows_opening,
        0,
        "Supply blocked at {supply}",
        theme="held up",
    ),
    "supply_tight": Condition(_supply_tight, 0, "Supply is about to run out: {supply}"),
    "workers_stalled": Condition(
        lambda p, _: workers_stalled(p),
        loops(14),
        "Worker production has stopped at {workers}",
        theme="held up",
    ),
    "resources_floating": Condition(
        _floating, loops(7), "{minerals} minerals are unspent", theme="held up"
    ),
    "gas_floating": Condition(_gas_floating, loops(40), "{gas} gas is unspent"),
    "maxed_out": Condition(_maxed_out, loops(14), "Maxed out, with {minerals} minerals banked"),
    "late_expansion": Condition(_late_expansion, loops(14), "The next base is overdue"),
    "tech_late": Condition(
        lambda p, _: bool(next_tech(p)), loops(28), "Tech is behind the economy"
    ),
    "upgrades_idle": Condition(
        lambda p, _: p.labs_idle and bool(next_upgrade(p)), loops(28), "Nothing is researching"
    ),
    "unscouted": Condition(_unscouted, 0, "You do not know what they are building", "strategic"),
    "queens_short": Condition(
        lambda p, _: p.queens_wanted > 0, loops(35), "There are fewer Queens than bases"
    ),
}
