"""How much a drill asks for."""

from statistics import median

from quarkmind.model.game.measures import MEASURES, Measure
from quarkmind.model.game.review import Drill, Review
from quarkmind.model.record import Record
from quarkmind.operators.game.review.exercises import EXERCISES
from quarkmind.operators.game.review.leagues import bands_for, pace, shipped_tables

_RECENT = 5  # games that show the player's present level
_RUINS = 0.55  # of the league's median
_LEAST_CUT = 0.3  # of a loss, so that the same play cannot pass
_OF_THE_GAP = 1 / 3  # to the next league's level, which one drill asks for

# A measure is drilled only on this much evidence that it tracks skill.
_WINNER_BETTER, _WITH_LEAGUE, _ENOUGH = 0.63, 0.3, 90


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


def set_target(
    measure: Measure, review: Review, blamed: int | None, focus: Drill | None
) -> Target | None:
    """A step past both this game and the usual level, unless the race cannot go further.

    `blamed` is the measure in the fight that lost the game, which must miss the target too.
    """
    exercise, definition, player = EXERCISES[measure], MEASURES[measure], review.setup.player
    table, (peers, above) = shipped_tables().races[player.race], bands_for(player)
    aim = (above or peers).medians.get(measure, table.everyone.medians.get(measure))
    last = review.scorecard.measures.get(measure)
    if aim is None or last is None or not tracks_skill(measure):
        return None
    scale = pace(review.scorecard.starting_workers) if definition.follows_start else 1
    goal, scored = min(aim * scale, exercise.enough), blamed or last
    if definition.more_is_better:
        # A game that was in ruins by the measure's time says nothing of the player's level.
        least = _RUINS * peers.medians.get(measure, aim) * scale * definition.follows_start
        values = [game.measures[measure] for game in review.trend if measure in game.measures]
        start = max(last, median(values[-_RECENT:]), least)
        gap, reach = goal - start, round(min(table.best[measure] * scale, exercise.enough))
        value = min(_rounded(start + max(exercise.step, gap * _OF_THE_GAP), exercise.step), reach)
    else:
        gap, cut = last - goal, max(exercise.step, scored * _LEAST_CUT, (scored - goal) / 2)
        strictest = exercise.step if exercise.strictest is None else exercise.strictest
        value = max(_rounded(min(scored - cut, exercise.tolerable), exercise.step), strictest)
    missed = focus and focus.measure == measure and not definition.meets(scored, focus.target)
    if focus and missed and definition.meets(value, focus.target):
        value = focus.target  # a target gets no harder after a miss
    if definition.meets(last, value):
        return None
    return Target(measure=measure, value=value, shortfall=gap / max(table.spread[measure], 1))


def _rounded(value: float, step: int) -> int:
    return round(value / step) * step if max(value, step) >= 100 else round(value)
