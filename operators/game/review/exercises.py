"""What can be drilled, and which drills answer each cause and cost."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from quarkmind.model.game.measures import Measure
from quarkmind.model.game.review import CauseKind, CostKind, Root


class Exercise(NamedTuple):
    text: str
    step: int
    """The least improvement that is worth asking for. Targets past 100 are multiples of it."""
    family: str
    """Two drills of one family would ask for the same thing twice."""
    enough: float = inf
    """More than this is no better, whatever the best players do."""
    tolerable: float = inf
    """For a loss: no target allows more, however bad the last game was."""
    strictest: int | None = None
    """For a loss: no target allows less. By default it is one step."""
    only_as_remedy: bool = False
    """Nearly every lost game looks bad by it, whatever lost it."""


def _remedy(text: str, tolerable: int) -> Exercise:
    return Exercise(text, 100, "fights", tolerable=tolerable, only_as_remedy=True)


EXERCISES: Mapping[Measure, Exercise] = {
    "spending_quotient": Exercise(
        "Spend as you mine: a spending quotient of {target} by {by}", 5, "spending"
    ),
    "spending_overall": Exercise(
        "Spend as you mine: a spending quotient of {target} over the game",
        5,
        "spending",
        only_as_remedy=True,
    ),
    "workers": Exercise("{target} workers by {by}", 3, "workers"),
    "workers_late": Exercise("{target} workers by {by}", 5, "workers"),
    "most_workers": Exercise(
        "Keep making workers until you have {target}", 4, "workers", 75, only_as_remedy=True
    ),
    "bases": Exercise("Start base number {target} by {by}", 1, "workers"),
    "army": Exercise("An army worth {target:,} by {by}", 200, "army"),
    "supply": Exercise("{target} supply by {by}", 5, "army"),
    "upgrades": Exercise("Finish upgrade number {target} by {by}", 1, "upgrades"),
    "scouting": Exercise("Scout their base {times} by {by}", 1, "scouting", enough=3),
    "workers_lost": Exercise(
        "Lose at most {target} workers before {by}", 2, "defence", tolerable=12
    ),
    "worst_raid": Exercise(
        "Pull workers early: lose at most {target} to any one attack",
        2,
        "defence",
        tolerable=10,
        only_as_remedy=True,
    ),
    "worst_fight": _remedy(
        "Match their army, or pull out sooner: "
        "lose at most {target:,} more than you kill in a fight",
        3000,
    ),
    "worst_rush": _remedy(
        "Hold a rush: scout, arm, and lose at most {target:,} more than you kill to early attacks",
        1000,
    ),
    "worst_attack": _remedy(
        "Pick your fights: lose at most {target:,} more than you kill by going out to a larger "
        "army or into static defence",
        1000,
    ),
    "lost_unseen": _remedy(
        "Have detection in time: lose at most {target:,} at once to units that you cannot see", 500
    ),
    "lost_to_air": _remedy(
        "Have anti-air in time: lose at most {target:,} at once to air that you cannot match", 1000
    ),
    "levels_behind": Exercise(
        "Keep up in attack and armor: go into no fight more than {target} level{s} behind",
        1,
        "upgrades",
        tolerable=1,
        strictest=0,
        only_as_remedy=True,
    ),
    "screens": Exercise(
        "Look round your bases and army: {target} screens a minute to {by}", 2, "habits"
    ),
    "control_groups": Exercise(
        "Use {target} control group{s} five times or more by {by}", 1, "habits", enough=5
    ),
    "injects": Exercise("{target} injects by {by}", 2, "mechanics"),
    "creep_tumors": Exercise("{target} Creep Tumors by {by}", 3, "mechanics"),
    "chrono_boosts": Exercise("{target} Chrono Boosts by {by}", 2, "mechanics"),
    "mules": Exercise("{target} MULEs by {by}", 2, "mechanics"),
}
"""What a player can set out to do. APM tracks skill too, but clicking more wins nothing."""

_SPENDING: tuple[Measure, ...] = ("spending_quotient", "spending_overall")
_WORKERS: tuple[Measure, ...] = ("workers", "workers_late", "most_workers")

REMEDIES: Mapping[Root, tuple[Measure, ...]] = {
    "no_detection": ("lost_unseen",),
    "no_anti_air": ("lost_to_air",),
    "unscouted": ("worst_rush", "scouting"),
    "greed": ("worst_rush", "army", "supply", "scouting"),
    "army_away": ("worst_raid",),
    "undefended": ("worst_raid",),
    "slow_pull": ("worst_raid",),
    "static_defence": ("worst_attack",),
    "poor_odds": ("worst_attack",),
    "gamble": (*_WORKERS, "worst_attack"),
    "upgrades": ("levels_behind",),
    "unspent": _SPENDING,
    "workers": _WORKERS,
    "expansion": ("bases", *_WORKERS),
    "mining": (*_WORKERS, "spending_overall"),
    "earlier_raids": ("worst_raid",),
    "earlier_fights": ("worst_fight", "army", "supply"),
}
"""For each root of a loss, the most fitting first. The blamed fight's own measures follow them."""

OWN_SIDE_REMEDIES: Mapping[CauseKind, tuple[Measure, ...]] = {
    "all_in": ("army",),
    "raid": ("worst_raid",),
    "economy": _WORKERS,
    "unspent": _SPENDING,
}
"""For a game with no replay, whose cause has no root."""

COST_REMEDIES: Mapping[CostKind, tuple[Measure, ...]] = {
    "blocks": ("supply",),
    "worker_gaps": _WORKERS,
    "bank": _SPENDING,
    "workers_lost": ("worst_raid", "workers_lost", "scouting"),
    "fight": ("worst_fight", "army", "supply"),
}
"""Blocks and banks do not track skill, so they are drilled through what they hold back."""
