"""Keeps the totals by which a game is reviewed."""

from reactivex import compose

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.review import Block, Scorecard
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.perception.conditions import workers_stalled
from quarkmind.operators.game.perception.scouting import WORKERS_WORTH_NOTING, FightEnded, is_battle
from quarkmind.operators.game.position import NEARLY_MAXED, Position
from quarkmind.operators.game.review.measures import with_casualties, with_measures
from quarkmind.operators.game.review.tables import ReviewTables
from quarkmind.operators.stage import Operator, before, on, stage

MOST_ENTRIES = 100
"""Of blocks, and of fights."""
ECONOMY_BUILT_BY = 10 * LOOPS_PER_MINUTE

_REMAX = LOOPS_PER_MINUTE  # a bank that was saved while maxed takes this long to spend


@stage()
def keep_score(tables: ReviewTables) -> Operator:
    """Add up blocks, stalls, bank and fights. Each reading stands for the time since the last.

    Keyed by player, on the game clock. Keeps one row per game.
    """
    scorecards = tables.scorecards

    def add_frame(analysis: FrameAnalysis) -> None:
        frame = analysis.frame
        if not counts(frame):
            return
        race, stalled = analysis.game.setup.player.race, "workers_stalled" in analysis.standing
        scorecards[frame.game] = with_frame(scorecards.get(frame.game), frame, race, stalled)

    def add_fight(ended: FightEnded) -> None:
        card, fight = scorecards.get(ended.game), ended.fight
        notable = is_battle(fight) or fight.workers_lost >= WORKERS_WORTH_NOTING
        if card and notable and len(card.fights) < MOST_ENTRIES:
            scorecards[ended.game] = card.but(fights=(*card.fights, fight))

    return compose(before(FrameAnalysis, add_frame), on(FightEnded, add_fight))


def counts(frame: Frame) -> bool:
    return frame.playing and (frame.fresh or bool(frame.losses or frame.kills))


def with_frame(card: Scorecard | None, frame: Frame, race: Race, long_stall: bool) -> Scorecard:
    card = card or Scorecard(starting_workers=frame.workers)
    position = Position(race, frame)
    if frame.losses or frame.kills:
        card = with_casualties(card, frame)
    if not frame.fresh:
        return card
    span = frame.loop - card.loop
    return with_measures(_with_reading(card, position, long_stall), frame, race, span)


def _with_reading(card: Scorecard, position: Position, long_stall: bool) -> Scorecard:
    frame = position.frame
    span, bank = frame.loop - card.loop, frame.minerals + frame.gas
    changes: dict[str, object] = {
        "loop": frame.loop,
        "blocked": position.blocked,
        "bank_loops": card.bank_loops + bank * span,
    }
    if position.blocked:
        changes["blocks"] = _blocks(card, frame)
    if frame.supply_used >= NEARLY_MAXED:
        changes["last_maxed"] = frame.loop
    elif bank > card.peak_bank and frame.loop - (card.last_maxed or -_REMAX) > _REMAX:
        changes |= {"peak_bank": bank, "peak_bank_loop": frame.loop}
    return card.but(**changes | _worker_gaps(card, position, long_stall))


def _worker_gaps(card: Scorecard, position: Position, long_stall: bool) -> dict[str, object]:
    loop, span = position.frame.loop, position.frame.loop - card.loop
    if loop > ECONOMY_BUILT_BY:
        return {}
    # A Zerg's larvae go to Drones or to army, so a short gap in Drones is no slip.
    stalled = span * (long_stall if position.race == "Zerg" else workers_stalled(position))
    short = card.workers_short + position.bases * stalled / position.worker.time
    short = min(short, max(position.workers_wanted, 0))
    gaps: dict[str, object] = {
        "stalled": card.stalled + stalled,
        "workers_short": short,
        "worker_loops_missed": card.worker_loops_missed + round(short * span),
    }
    if int(short) > card.most_short:
        gaps |= {"most_short": int(short), "most_short_loop": loop}
    return gaps


def _blocks(card: Scorecard, frame: Frame) -> tuple[Block, ...]:
    blocks, start, forced = card.blocks, card.loop, frame.supply_used > frame.supply_cap
    if card.blocked:
        blocks, start, forced = blocks[:-1], blocks[-1].start, blocks[-1].forced
    income = (frame.mineral_income + frame.gas_income) * (frame.loop - start) // LOOPS_PER_MINUTE
    held_up = min(income, frame.minerals + frame.gas)
    return (*blocks, Block(start=start, end=frame.loop, held_up=held_up, forced=forced))[
        -MOST_ENTRIES:
    ]
