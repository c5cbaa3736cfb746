"""Chooses what to drill."""

from collections.abc import Iterable, Mapping, Sequence

from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.measures import MEASURES, Measure, Measures
from quarkmind.model.game.review import Drill, Review
from quarkmind.operators.game.review.exercises import (
    COST_REMEDIES,
    EXERCISES,
    OWN_SIDE_REMEDIES,
    REMEDIES,
)
from quarkmind.operators.game.review.fight_measures import fight_measures
from quarkmind.operators.game.review.player_side import RAID
from quarkmind.operators.game.review.targets import Target, set_target

MOST_DRILLS = 3
_MACRO = ("workers", "army", "spending")  # the families that go into every fight
_OF_ANY_FIGHT: tuple[Measure, ...] = ("worst_fight", "worst_raid")
# These lose a game whatever else is right.
_OUTRANKING = ("worst_rush", "lost_unseen", "lost_to_air")
_BEFORE_THE_FIGHT = ("earlier_raids", "earlier_fights")
# A measure bears on a turn if it was taken this long before it, or this soon after.
_BEFORE, _AFTER = 3 * LOOPS_PER_MINUTE, LOOPS_PER_MINUTE


def choose_targets(review: Review, focus: Drill | None = None) -> list[Target]:
    """The focus or a loss's remedy, the top cost's remedy, and then where the player is furthest
    from the next league. Each is a target that this game missed.

    `focus` is the first of the drills that were open.
    """
    cause = review.cause if review.result == "loss" else None
    named = cause and cause.root not in _BEFORE_THE_FIGHT and cause.fight
    blamed = fight_measures(review, named) if named else {}
    targets = (set_target(one, review, blamed.get(one), focus) for one in EXERCISES)
    possible = {target.measure: target for target in targets if target}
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
        # Of the counts of workers, only one at which the opponent had more is to the point.
        compared = EXERCISES[measure].family == "workers" and measure in review.opponent_measures
        return _was_behind(measure, review) if compared else _bears(measure, review)

    def missed(measures: Iterable[Measure]) -> list[Target]:
        return [
            possible[measure] for measure in measures if measure in possible and failed(measure)
        ]

    named = missed(
        REMEDIES.get(cause.root, ()) if cause.root else OWN_SIDE_REMEDIES.get(cause.kind, ())
    )
    if named and named[0].family == "workers":  # at the time when the player is furthest behind
        named.sort(key=lambda target: (not MEASURES[target.measure].by, -target.shortfall))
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
