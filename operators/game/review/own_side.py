"""What can be said of a game that has no replay: a live one, or practice."""

from math import ceil

from quarkmind.model.game.catalog import Race, basic, label
from quarkmind.model.game.clock import game_time
from quarkmind.model.game.fights import WORKER_WORTH
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.hindsight import BUILD_KEPT_FOR, BuildStep
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.review import Cause, CauseKind, Scorecard
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.phrases import listed
from quarkmind.operators.game.review.player_side import EARLY, RAID
from quarkmind.operators.game.review.tables import BuildSoFar, ReviewTables
from quarkmind.operators.stage import Operator, before, stage

_LARGE_BANK = 1500
_MANY_SHORT = 8  # workers


@stage()
def note_build(tables: ReviewTables) -> Operator:
    """Write down what the player starts in the first ten minutes.

    Keyed by player, on the game clock. Keeps one row per game that is not a replay.
    """
    builds = tables.builds_so_far

    def note(analysis: FrameAnalysis) -> None:
        frame, setup = analysis.frame, analysis.game.setup
        if (setup.live or setup.practice) and frame.loop <= BUILD_KEPT_FOR:
            so_far = builds.get(frame.game)
            if so_far is None or so_far.started != frame.started:
                builds[frame.game] = _with_starts(so_far, frame)

    return before(FrameAnalysis, note)


def _with_starts(so_far: BuildSoFar | None, frame: Frame) -> BuildSoFar:
    now = BuildSoFar(started=dict(frame.started), supply=ceil(frame.supply_used))
    if so_far is None:
        return now
    steps = [
        BuildStep(loop=frame.loop, supply=so_far.supply, name=name)
        for name, count in frame.started.items()
        for _ in range(count - so_far.started.get(name, 0))
    ]
    return now.but(build=(*so_far.build, *steps))


def cause_from_own_side(card: Scorecard, race: Race, won: bool) -> Cause:
    """The most lopsided fight, since the enemy's state is not known."""

    def margin(fight: Fight) -> int:
        return (fight.value_killed - fight.value_lost) * (1 if won else -1)

    fight = max(card.fights, key=margin, default=None)
    if fight is None or margin(fight) <= 0:
        text = (
            f"No single fight decided the game, which ended at {game_time(card.loop)}. "
            "Review its replay to see both sides."
        )
        return Cause(kind="unclear", loop=card.loop, end=card.loop, text=text, hindsight=False)
    kind: CauseKind = "fight"
    why = f"You went into it with an army worth {fight.army_before:,}."
    if not fight.army_before:
        why = "You had no army when it began."
    if not won and not fight.army_before and fight.at_home and fight.start <= EARLY:
        kind = "all_in"
    elif not won and card.peak_bank >= _LARGE_BANK and card.peak_bank_loop <= fight.end:
        kind = "unspent"
        why = f"You had {card.peak_bank:,} unspent at {game_time(card.peak_bank_loop)}."
    elif not won and card.most_short >= _MANY_SHORT and card.most_short_loop <= fight.start:
        kind, workers = "economy", label(basic(race, "worker").name, card.most_short)
        why = f"Gaps in production had left you {card.most_short} {workers} short."
    elif (
        not won
        and fight.workers_lost >= RAID
        and fight.workers_lost * WORKER_WORTH >= fight.value_lost
    ):
        kind = "raid"
    text = (
        f"From your side, the game turned at {game_time(fight.start)}, when you lost "
        f"{listed(fight.lost)}, and killed {listed(fight.killed)}. {why}"
    )
    return Cause(
        kind=kind, loop=fight.start, end=fight.end, fight=fight.start, text=text, hindsight=False
    )
