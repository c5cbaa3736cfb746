"""Chooses what to drill, and how much to ask for."""

from collections.abc import Mapping, Sequence
from math import inf
from statistics import median
from typing import NamedTuple

from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.frame import Player
from quarkmind.model.game.measures import MEASURES, Measure
from quarkmind.model.game.review import Cause, CauseKind, CostKind, PastGame
from quarkmind.operators.game.review.leagues import bands_for, pace, shipped_tables

MOST_DRILLS = 3
_RECENT = 5  # games that show the player's present level
_RUINS = 0.55  # of the league's median
_OF_THE_GAP = 1 / 3  # to the next league's level, which one drill asks for

# A measure is drilled only on this much evidence that it tracks skill.
_WINNER_BETTER, _WITH_LEAGUE, _ENOUGH = 0.63, 0.33, 100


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
    only_as_remedy: bool = False
    """Nearly every lost game looks bad by it, whatever lost it."""


EXERCISES: Mapping[Measure, Exercise] = {
    "spending_quotient": Exercise(
        "Spend as you mine: a spending quotient of {target} by {by}", 3, "spending"
    ),
    "workers": Exercise("{target} workers by {by}", 2, "workers"),
    "workers_late": Exercise("{target} workers by {by}", 3, "workers"),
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
    "worst_fight": Exercise(
        "Retreat sooner: lose at most {target:,} more than you kill at a stretch",
        100,
        "fights",
        tolerable=3000,
        only_as_remedy=True,
    ),
    "injects": Exercise("{target} injects by {by}", 2, "mechanics"),
    "creep_tumors": Exercise("{target} Creep Tumors by {by}", 3, "mechanics"),
    "chrono_boosts": Exercise("{target} Chrono Boosts by {by}", 2, "mechanics"),
    "mules": Exercise("{target} MULEs by {by}", 2, "mechanics"),
}
"""What a player can set out to do. APM tracks skill too, but clicking more wins nothing."""

REMEDIES: Mapping[CauseKind, tuple[Measure, ...]] = {
    "raid": ("worst_raid", "workers_lost"),
    "all_in": ("scouting", "army"),
    "tech": ("scouting", "worst_raid"),
    "fight": ("worst_fight", "army", "supply"),
    "base_trade": ("worst_raid", "workers_lost", "worst_fight"),
    "failed_attack": ("workers", "workers_late"),
    "economy": ("workers", "workers_late", "bases"),
    "unspent": ("spending_quotient",),
}
"""For each cause of a loss, the most fitting first."""

_LATE_REMEDIES: Mapping[CauseKind, tuple[int, tuple[Measure, ...]]] = {
    "economy": (5, ("workers_late",)),
    "fight": (8, ("worst_fight",)),
    "raid": (8, ("worst_raid", "worst_fight")),
    "base_trade": (8, ("worst_raid", "worst_fight")),
    "tech": (8, ("worst_raid", "worst_fight")),
}
"""For a game that turned after this minute, when a measure of its opening would miss the cause."""

COST_REMEDIES: Mapping[CostKind, tuple[Measure, ...]] = {
    "blocks": ("supply",),
    "worker_gaps": ("workers", "workers_late"),
    "bank": ("spending_quotient",),
    "workers_lost": ("worst_raid", "workers_lost", "scouting"),
    "fight": ("worst_fight", "army", "supply"),
}
"""Blocks and banks do not track skill, so they are drilled through what they hold back."""


class Target(NamedTuple):
    measure: Measure
    value: int
    shortfall: float
    """How far the player is from the next league, in spreads between players."""
    follows_cause: bool = False
    follows_cost: bool = False

    @property
    def family(self) -> str:
        return EXERCISES[self.measure].family


def tracks_skill(measure: Measure) -> bool:
    found = shipped_tables().evidence.get(measure)
    return found is not None and (
        (found.winner_better >= _WINNER_BETTER and found.games >= _ENOUGH)
        or (found.with_league >= _WITH_LEAGUE and found.players >= _ENOUGH)
    )


def choose_targets(
    player: Player, trend: Sequence[PastGame], top_cost: CostKind | None = None
) -> list[Target]:
    """The remedies for a loss's cause and for the top cost, then where the player is furthest
    from the next league.

    The last of `trend` is the game just played.
    """
    played = trend[-1]
    for_cause = _remedies_for(played.cause) if played.cause and played.result == "loss" else ()
    for_cost = COST_REMEDIES[top_cost] if top_cost else ()
    remedies = {*for_cause, *for_cost}
    possible = [
        target
        for measure in EXERCISES
        if tracks_skill(measure) and player.race in MEASURES[measure].races
        if measure in remedies or not EXERCISES[measure].only_as_remedy
        if (target := _target(measure, player, trend, needed=measure in remedies))
    ]
    possible.sort(key=lambda target: target.shortfall, reverse=True)
    chosen: dict[Measure, Target] = {}

    def is_free(target: Target) -> bool:
        return all(one.family != target.family for one in chosen.values())

    if target := _most_fitting(possible, for_cause):
        chosen[target.measure] = target._replace(follows_cause=True)
    free = [*chosen.values(), *filter(is_free, possible)]
    if target := _most_fitting(free, for_cost) or _most_fitting(possible, for_cost):
        chosen[target.measure] = target._replace(follows_cost=True)
    for target in possible:
        if is_free(target) and (target.shortfall > 0 or not chosen):
            chosen[target.measure] = target
    return list(chosen.values())[:MOST_DRILLS]


def _remedies_for(cause: Cause) -> tuple[Measure, ...]:
    minute, late = _LATE_REMEDIES.get(cause.kind, (inf, ()))
    return late if cause.loop > minute * LOOPS_PER_MINUTE else REMEDIES.get(cause.kind, ())


def _most_fitting(targets: Sequence[Target], remedies: Sequence[Measure]) -> Target | None:
    return min(
        (target for target in targets if target.measure in remedies),
        key=lambda target: (target.shortfall < 0, remedies.index(target.measure)),
        default=None,
    )


def _target(
    measure: Measure, player: Player, trend: Sequence[PastGame], needed: bool
) -> Target | None:
    """A step past both the last game and the usual level, unless the race cannot go further."""
    exercise, definition = EXERCISES[measure], MEASURES[measure]
    table, (peers, above) = shipped_tables().races[player.race], bands_for(player)
    aim = (above or peers).medians.get(measure, table.everyone.medians.get(measure))
    if aim is None:
        return None
    scale = pace(trend[-1].starting_workers) if definition.follows_start else 1
    values = [game.measures[measure] for game in trend if measure in game.measures]
    goal = min(aim * scale, exercise.enough)
    if not values:  # the games so far ended too soon, so ask for what is usual
        usual = min(peers.medians.get(measure, aim) * scale, exercise.enough)
        return Target(measure, _rounded(usual, exercise.step), 0) if needed else None
    last = values[-1]
    if definition.more_is_better:
        # A game that was in ruins by the measure's time says nothing of the player's level.
        least = _RUINS * peers.medians.get(measure, aim) * scale * definition.follows_start
        start = max(last, median(values[-_RECENT:]), least)
        gap, reach = goal - start, round(min(table.best[measure] * scale, exercise.enough))
        value = min(_rounded(start + max(exercise.step, gap * _OF_THE_GAP), exercise.step), reach)
    else:  # the usual loss is often none, which would leave nothing to ask after a bad game
        gap = last - goal
        halfway = min(last - max(exercise.step, gap / 2), exercise.tolerable)
        value = max(_rounded(halfway, exercise.step), exercise.step)
    better = value != last and definition.meets(value, last)
    return Target(measure, value, gap / max(table.spread[measure], 1)) if better else None


def _rounded(value: float, step: int) -> int:
    return round(value / step) * step if value > 100 else round(value)
