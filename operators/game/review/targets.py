"""Chooses what to drill, and how much to ask for."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.measures import MEASURES, Measure, Measures
from quarkmind.model.game.review import Drill, Review
from quarkmind.model.record import Record
from quarkmind.operators.game.review.exercises import (
    COST_REMEDIES,
    EXERCISES,
    OWN_SIDE_REMEDIES,
    REMEDIES,
)
from quarkmind.operators.game.review.fight_measures import fight_measures
from quarkmind.operators.game.review.leagues import bands_for, pace, shipped_tables
from quarkmind.operators.game.review.player_side import RAID

MOST_DRILLS = 3
_RECENT = 5  # games that show the player's present level
_RUINS = 0.55  # of the league's median
_OF_THE_GAP = 1 / 3  # to the next league's level, which one drill asks for
_MACRO = ("workers", "army", "spending")  # the families that go into every fight
_OF_ANY_FIGHT: tuple[Measure, ...] = ("worst_fight", "worst_raid")
_OUTRANKING = (
    "worst_rush",
    "lost_unseen",
    "lost_to_air",
)  # they lose a game whatever else is right
_BEFORE_THE_FIGHT = ("earlier_raids", "earlier_fights")
# A measure bears on a turn if it was taken this long before it, or this soon after.
_BEFORE, _AFTER = 4 * LOOPS_PER_MINUTE, LOOPS_PER_MINUTE

# A measure is drilled only on this much evidence that it tracks skill.
_WINNER_BETTER, _WITH_LEAGUE, _ENOUGH = 0.63, 0.3, 100


class Target(Record):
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


def choose_targets(review: Review, focus: Drill | None = None) -> list[Target]:
    """The focus or a loss's remedy, the top cost's remedy, and then where the player is furthest
    from the next league. Each is a target that this game missed.

    `focus` is the first of the drills that were open.
    """
    cause = review.cause if review.result == "loss" else None
    named = cause and cause.root not in _BEFORE_THE_FIGHT and cause.fight
    blamed = fight_measures(review, named) if named else {}
    possible = {
        measure: target
        for measure in EXERCISES
        if tracks_skill(measure) and (target := _target(measure, review, blamed, focus))
    }
    for_cause = _for_cause(review, blamed, possible)
    costs = COST_REMEDIES[kind] if review.costs and (kind := review.costs[0].kind) else ()
    for_cost = [possible[name] for name in costs if name in possible]
    chosen: dict[Measure, Target] = {}

    def is_free(target: Target) -> bool:
        return all(one.family != target.family for one in chosen.values())

    def take(targets: Sequence[Target], **purpose: bool) -> None:
        if target := next((t for t in targets if t.measure in chosen or is_free(t)), None):
            chosen[target.measure] = chosen.get(target.measure, target).but(**purpose)

    if focus and (kept := possible.get(focus.measure)) and _goes_on(focus, kept, review, for_cause):
        take([kept])
    take(for_cause, follows_cause=True)
    take(for_cost, follows_cost=True)
    rest = (one for one in possible.values() if not EXERCISES[one.measure].only_as_remedy)
    for target in sorted(rest, key=lambda target: target.shortfall, reverse=True):
        if is_free(target) and (target.shortfall > 0 or not chosen):
            chosen[target.measure] = target
    return list(chosen.values())[:MOST_DRILLS]


def _goes_on(focus: Drill, kept: Target, review: Review, for_cause: list[Target]) -> bool:
    """It stays until the player has met both it and the next league's level, unless a loss that
    it has no bearing on outranks it."""
    if for_cause and for_cause[0].measure in _OUTRANKING:
        return kept == for_cause[0]
    if for_cause[:1] == [kept]:
        return True
    met = MEASURES[focus.measure].meets(review.scorecard.measures[focus.measure], focus.target)
    if met and (kept.shortfall <= 0 or EXERCISES[focus.measure].only_as_remedy):
        return False
    return (
        not for_cause
        or kept in for_cause
        or (kept.family in _MACRO and _was_behind(focus.measure, review))
    )


def _for_cause(
    review: Review, blamed: Measures, possible: Mapping[Measure, Target]
) -> list[Target]:
    """The targets that what lost the game itself missed, the most fitting first."""
    cause = review.cause
    if cause is None or review.result != "loss":
        return []

    def failed(measure: Measure) -> bool:
        if measure in blamed:
            return blamed[measure] > possible[measure].value
        known = measure in review.opponent_measures
        return _was_behind(measure, review) if known else _bears(measure, review)

    def missed(measures: Iterable[Measure]) -> list[Target]:
        return [
            possible[measure] for measure in measures if measure in possible and failed(measure)
        ]

    named = missed(
        REMEDIES.get(cause.root, ()) if cause.root else OWN_SIDE_REMEDIES.get(cause.kind, ())
    )
    if named and named[0].family == "workers":  # at the time when the player is furthest behind
        named.sort(key=lambda target: (target.family != "workers", -target.shortfall))
    after_a_slide = cause.fight is None or cause.fight >= cause.end > cause.loop
    return named + ([] if named and after_a_slide else missed(_OF_ANY_FIGHT if blamed else ()))


def _bears(measure: Measure, review: Review) -> bool:
    by, cause = MEASURES[measure].by, review.cause
    raids = (fight for fight in review.scorecard.fights if fight.workers_lost >= RAID)
    # Just after a raid, a count of workers tells of the raid and not of production.
    if EXERCISES[measure].family == "workers" and any(0 <= by - f.start <= _AFTER for f in raids):
        return False
    return cause is not None and (not by or cause.loop - _BEFORE <= by <= cause.end + _AFTER)


def _was_behind(measure: Measure, review: Review) -> bool:
    """The opponent did better at it, at a time that bears on the turn."""
    own, theirs = review.scorecard.measures.get(measure), review.opponent_measures.get(measure)
    if own is None or theirs is None:
        return False
    return not MEASURES[measure].meets(own, theirs) and _bears(measure, review)


def _target(
    measure: Measure, review: Review, blamed: Measures, focus: Drill | None
) -> Target | None:
    """A step past both this game and the usual level, unless the race cannot go further."""
    exercise, definition, player = EXERCISES[measure], MEASURES[measure], review.setup.player
    table, (peers, above) = shipped_tables().races[player.race], bands_for(player)
    aim = (above or peers).medians.get(measure, table.everyone.medians.get(measure))
    last = review.scorecard.measures.get(measure)
    if aim is None or last is None:
        return None
    scale = pace(review.scorecard.starting_workers) if definition.follows_start else 1
    goal = min(aim * scale, exercise.enough)
    if definition.more_is_better:
        # A game that was in ruins by the measure's time says nothing of the player's level.
        least = _RUINS * peers.medians.get(measure, aim) * scale * definition.follows_start
        values = [game.measures[measure] for game in review.trend if measure in game.measures]
        start = max(last, median(values[-_RECENT:]), least)
        gap, reach = goal - start, round(min(table.best[measure] * scale, exercise.enough))
        value = min(_rounded(start + max(exercise.step, gap * _OF_THE_GAP), exercise.step), reach)
    else:
        # The blamed fight must miss it too, though a later one may have been worse.
        start, gap = blamed.get(measure) or last, last - goal
        least = exercise.step if exercise.strictest is None else exercise.strictest
        halfway = start - max(exercise.step, (start - goal) / 2)
        value = max(_rounded(min(halfway, exercise.tolerable), exercise.step), least)
    if (
        focus
        and focus.measure == measure
        and not definition.meets(blamed.get(measure) or last, focus.target)
    ):
        value = (min if definition.more_is_better else max)(
            value, focus.target
        )  # no harder after a miss
    better = not definition.meets(last, value)
    return (
        Target(measure=measure, value=value, shortfall=gap / max(table.spread[measure], 1))
        if better
        else None
    )


def _rounded(value: float, step: int) -> int:
    return round(value / step) * step if value > 100 or step >= 100 else round(value)
