"""Drills: targets that a review sets, and that the player's next game is held to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from quarkmind.model.game.clock import game_time
from quarkmind.model.game.review import Drill, DrillSheet, Measure, PastGame, Review
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.modes import runs
from quarkmind.operators.game.review.scorecard import READINGS
from quarkmind.operators.stage import Operator, on, stage

MOST_DRILLS = 3
FIRST_CHANCE = 0.3
_RECENT = 5  # games that show the player's present level


class Exercise(NamedTuple):
    good: Callable[[int], int]
    """A level that needs no drilling, given the workers that the game starts with."""
    step: Callable[[float], int]
    """A target within reach of the present level."""
    weight: float
    """Roughly the resources that one unit of the measure is worth."""
    text: str
    text_for_none: str = ""
    more_is_better: bool = False

    def meets(self, value: int, target: int) -> bool:
        return value >= target if self.more_is_better else value <= target


EXERCISES: Mapping[Measure, Exercise] = {
    "seconds_blocked": Exercise(
        good=lambda _: 8,
        step=lambda level: int(level * 0.7 // 5 * 5) if level > 15 else 0,
        weight=12,
        text="At most {target} s supply blocked before {by}",
        text_for_none="No supply block before {by}",
    ),
    "workers": Exercise(
        good=lambda starting: 20 + 2 * starting,
        step=lambda level: round(level) + 3,
        weight=60,
        text="{target} workers by {by}",
        more_is_better=True,
    ),
    "average_bank": Exercise(
        good=lambda _: 350,
        step=lambda level: int(level * 0.85 // 25 * 25),
        weight=2,
        text="Keep your average bank at {target:,} or less until {by}",
    ),
    "workers_lost": Exercise(
        good=lambda _: 4,
        step=lambda level: max(int(level // 2), 2),
        weight=50,
        text="Lose at most {target} workers before {by}",
    ),
}


@stage(emits=(Drill, Review))
def run_drills(sheets: Table[DrillSheet]) -> Operator:
    """Judge the open drills by a game played after they were given, then set the next ones.

    Keyed by player. Keeps one sheet of drills per race. An older game, or one that was reviewed
    before, leaves the sheet as it is.
    """

    def drill(review: Review) -> Iterator[Record]:
        if not runs("drills", review.setup):
            yield review
            return
        played = review.trend[-1]
        sheet = sheets.get(played.race)
        if sheet and (review.repeat or played.began <= sheet.began):
            # A drill counts from when it is first shown.
            sheet = sheets[played.race] = sheet.but(given=sheet.given or _given(review))
            yield review.but(verdicts=sheet.verdicts_of(review.game), drills=sheet.drills)
            return
        verdicts: tuple[Drill, ...] = ()
        if sheet and sheet.given is not None and played.began >= sheet.given:
            verdicts = tuple(_judged(drill, review) for drill in sheet.drills)
        drills = tuple(_set(review))
        sheets[played.race] = DrillSheet(
            game=review.game,
            began=played.began,
            given=_given(review),
            verdicts=verdicts,
            drills=drills,
        )
        yield from (*verdicts, *drills)
        yield review.but(verdicts=verdicts, drills=drills)

    return on(Review, drill)


def _given(review: Review) -> int | None:
    setup = review.setup  # a simulated player reads no drills
    return review.at if setup.heard and not setup.practice else setup.reviewed_at


def _judged(drill: Drill, review: Review) -> Drill:
    actual = review.scorecard.measures.get(drill.measure)
    if actual is None or review.scorecard.starting_workers != drill.starting_workers:
        status = "unplayed"
    else:
        status = "met" if EXERCISES[drill.measure].meets(actual, drill.target) else "missed"
    return drill.but(at=review.at, game=review.game, loop=review.loop, status=status, actual=actual)


def _set(review: Review) -> Iterator[Drill]:
    """Drill what is furthest from good. A player with no weakness is asked to keep it up."""
    starting = review.scorecard.starting_workers
    levels = {
        measure: median(values[-_RECENT:])
        for measure in EXERCISES
        if (values := _values(review.trend, measure))
    }

    def shortfall(measure: Measure) -> float:
        exercise = EXERCISES[measure]
        gap = exercise.good(starting) - levels[measure]
        return exercise.weight * (gap if exercise.more_is_better else -gap)

    weak = sorted((m for m in levels if shortfall(m) > 0), key=shortfall, reverse=True)
    for measure in weak[:MOST_DRILLS]:
        yield _drill(review, measure, EXERCISES[measure].step(levels[measure]))
    if not weak:
        yield _drill(review, "seconds_blocked", 0)


def _drill(review: Review, measure: Measure, target: int) -> Drill:
    exercise, by = EXERCISES[measure], READINGS[measure].by
    # The game that set the target misses it by design, so it says nothing about chance.
    earlier = _values(review.trend[:-1], measure)
    met = sum(exercise.meets(value, target) for value in earlier)
    text = exercise.text_for_none if target == 0 else exercise.text
    return Drill(
        at=review.at,
        game=review.game,
        loop=review.loop,
        id=f"{review.game}-{measure}",
        race=review.setup.player.race,
        starting_workers=review.scorecard.starting_workers,
        coach=review.coach,
        measure=measure,
        target=target,
        by=by,
        text=text.format(target=target, by=game_time(by)),
        last=review.scorecard.measures.get(measure),
        chance=round((met + 2 * FIRST_CHANCE) / (len(earlier) + 2), 4),
    )


def _values(games: Sequence[PastGame], measure: Measure) -> list[int]:
    return [game.measures[measure] for game in games if measure in game.measures]
