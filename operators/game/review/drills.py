"""Drills: targets that a review sets, and that the player's next game is held to."""

from collections.abc import Iterator, Sequence

from quarkmind.model.game.clock import game_time
from quarkmind.model.game.measures import MEASURES
from quarkmind.model.game.review import Drill, Replaced, Review
from quarkmind.model.record import Record
from quarkmind.operators.game.analysis import runs
from quarkmind.operators.game.lifecycle import GAMES_KEPT
from quarkmind.operators.game.review.choice import MOST_DRILLS, choose_targets
from quarkmind.operators.game.review.exercises import EXERCISES
from quarkmind.operators.game.review.tables import DrillSheet, ReviewTables, sheet_name
from quarkmind.operators.game.review.targets import Target
from quarkmind.operators.stage import Operator, on, stage

FIRST_CHANCE = 0.3


@stage(emits=(Drill, Review))
def run_drills(tables: ReviewTables) -> Operator:
    """Judge the open drills by a game played after they were given, then set the next ones.

    Keyed by player. Keeps the open sheet of each race, another for its practice games, and by game
    the latest 200 that were replaced. An older game, or one that was reviewed before, leaves the
    drills as they are, and gets the verdicts that it had.
    """
    sheets, past_sheets = tables.drills, tables.past_drills

    def drill(review: Review) -> Iterator[Record]:
        if not runs("drills", review.setup) or review.setup.is_team_game:
            yield review
            return
        played = review.trend[-1]
        sheet = sheets.get(name := sheet_name(played.race, played.off_record))
        if sheet and (review.repeat or played.began <= sheet.began):
            # A drill counts from when it is first shown.
            sheet = sheets[name] = sheet.but(given=sheet.given or _given(review))
            yield recall(review, sheet)
            return
        verdicts: tuple[Drill, ...] = ()
        if sheet and sheet.given is not None and played.began >= sheet.given:
            verdicts = tuple(_judged(drill, review) for drill in sheet.drills)
        if sheet:
            archive(sheet)
        drills = _drills(review, sheet.drills if sheet else ())
        sheets[name] = DrillSheet(
            game=review.game,
            began=played.began,
            given=_given(review),
            verdicts=verdicts,
            drills=drills,
        )
        yield from (*verdicts, *drills)
        yield review.but(verdicts=verdicts, drills=drills)

    def recall(review: Review, sheet: DrillSheet) -> Review:
        game = review.recorded_as or review.game
        if sheet.game == game:
            return review.but(verdicts=sheet.verdicts, drills=sheet.drills)
        past = past_sheets.get(game)
        replaced = Replaced(by_game_of=sheet.began, drills=past.drills if past else _drills(review))
        return review.but(
            verdicts=past.verdicts if past else (), drills=sheet.drills, replaced=replaced
        )

    def archive(sheet: DrillSheet) -> None:
        past_sheets[sheet.game] = sheet
        for oldest in sorted(past_sheets.values(), key=lambda past: past.began)[:-GAMES_KEPT]:
            del past_sheets[oldest.game]

    return on(Review, drill)


def _drills(review: Review, before: Sequence[Drill] = ()) -> tuple[Drill, ...]:
    before = [d for d in before if d.starting_workers == review.scorecard.starting_workers]
    focus = before[0] if before else None
    drills = [_drill(review, target) for target in choose_targets(review, focus)]
    # A game that could not test the focus leaves it as it is, unless its loss has a drill.
    if focus and not _tests(review, focus) and not (drills and review.result == "loss"):
        kept = [drill.but(follows_cause=False, follows_cost=False) for drill in before]
        others = [drill for drill in drills if _family(drill) != _family(focus)]
        drills = [kept[0], *(others if drills else kept[1:])][:MOST_DRILLS]
    if focus and drills and drills[0].measure == focus.measure:
        drills[0] = drills[0].but(held=focus.held + 1)
    return tuple(drills)


def _family(drill: Drill) -> str:
    """A stored drill may be of a measure that is no longer drilled."""
    return EXERCISES[drill.measure].family if drill.measure in EXERCISES else drill.measure


def _given(review: Review) -> int | None:
    setup = review.setup  # a simulated player reads no drills
    return review.at if setup.heard and not setup.practice else setup.reviewed_at


def _tests(review: Review, drill: Drill) -> bool:
    played = review.trend[-1]
    alike = played.starting_workers == drill.starting_workers
    return alike and drill.measure in played.measures.keys() - played.untested


def _judged(drill: Drill, review: Review) -> Drill:
    actual = review.scorecard.measures.get(drill.measure)
    if actual is None or not _tests(review, drill):
        status = "unplayed"
    else:
        status = "met" if MEASURES[drill.measure].meets(actual, drill.target) else "missed"
    return drill.but(at=review.at, game=review.game, loop=review.loop, status=status, actual=actual)


def _drill(review: Review, target: Target) -> Drill:
    measure, definition = target.measure, MEASURES[target.measure]
    # The game that set the target misses it by design, so it says nothing about chance.
    earlier = [
        game.measures[measure]
        for game in review.trend[:-1]
        if measure in game.measures.keys() - game.untested
    ]
    met = sum(definition.meets(value, target.value) for value in earlier)
    times = "once" if target.value == 1 else f"{target.value} times, 30 s or more apart,"
    return Drill(
        at=review.at,
        game=review.game,
        loop=review.loop,
        id=f"{review.game}-{measure}",
        race=review.setup.player.race,
        starting_workers=review.scorecard.starting_workers,
        coach=review.coach,
        measure=measure,
        target=target.value,
        by=definition.by,
        text=EXERCISES[measure].text.format(
            target=target.value,
            times=times,
            s="s" * (target.value != 1),
            by=game_time(definition.by),
        ),
        last=review.scorecard.measures.get(measure),
        chance=round((met + 2 * FIRST_CHANCE) / (len(earlier) + 2), 4),
        follows_cause=target.follows_cause,
        follows_cost=target.follows_cost,
        off_record=review.setup.off_record,
    )
