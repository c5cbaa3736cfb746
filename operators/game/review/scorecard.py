"""Keeps the totals by which a game is reviewed."""

from collections import Counter

from reactivex import compose

from quarkmind.model.game.catalog import Race, count_role
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.game.fights import harm
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.review import Block, Scorecard
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.perception.conditions import workers_stalled
from quarkmind.operators.game.perception.fights import WORKERS_WORTH_NOTING, is_battle
from quarkmind.operators.game.perception.scouting import FightEnded
from quarkmind.operators.game.position import NEARLY_MAXED, Position
from quarkmind.operators.game.review.measures import with_measures
from quarkmind.operators.game.review.tables import ReviewTables
from quarkmind.operators.stage import Operator, before, on, stage

MOST_ENTRIES = 100
"""Of blocks, and of fights."""
ECONOMY_BUILT_BY = 10 * LOOPS_PER_MINUTE

_LEAST, _PER_MINUTE, _ALWAYS_NOTABLE = 300, 90, 900  # of both sides' casualties
_REMAX = LOOPS_PER_MINUTE  # a bank that was saved while maxed takes this long to spend


@stage()
def keep_score(tables: ReviewTables) -> Operator:
    """Add up blocks, stalls, bank and fights. Each reading stands for the time since the last.

    Keyed by player, on the game clock. Keeps one row per game.
    """
    scorecards = tables.scorecards

    def add_frame(analysis: FrameAnalysis) -> None:
        frame = analysis.frame
        if not (frame.playing and (frame.fresh or frame.losses)):
            return
        race, stalled = analysis.game.setup.player.race, "workers_stalled" in analysis.standing
        scorecards[frame.game] = with_frame(scorecards.get(frame.game), frame, race, stalled)

    def add_fight(ended: FightEnded) -> None:
        card, fight = scorecards.get(ended.game), ended.fight
        if card and _is_notable(fight):
            largest = sorted((*card.fights, fight), key=_size)[-MOST_ENTRIES:]
            scorecards[ended.game] = card.but(fights=tuple(sorted(largest, key=lambda f: f.start)))

    return compose(before(FrameAnalysis, add_frame), on(FightEnded, add_fight))


def _size(fight: Fight) -> int:
    return harm(fight.lost) + harm(fight.killed)


def _is_notable(fight: Fight) -> bool:
    """What counts as a fight grows with the game. All that the timeline tells of is one."""
    workers = max(fight.workers_lost, count_role(fight.killed, "worker"))
    least = min(_PER_MINUTE * fight.start / LOOPS_PER_MINUTE, _ALWAYS_NOTABLE)
    return is_battle(fight) or workers >= WORKERS_WORTH_NOTING or _size(fight) >= max(least, _LEAST)


def with_frame(card: Scorecard | None, frame: Frame, race: Race, long_stall: bool) -> Scorecard:
    card = card or Scorecard(starting_workers=frame.workers)
    position = Position(race, frame)
    if workers := count_role(Counter(loss.type for loss in frame.losses), "worker"):
        card = card.but(workers_lost=card.workers_lost + workers)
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
        changes["blocks"] = _blocks(card, position)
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


def _blocks(card: Scorecard, position: Position) -> tuple[Block, ...]:
    frame, blocks = position.frame, card.blocks
    forced = frame.supply_used > frame.supply_cap
    block = Block(start=card.loop, end=0, held_up=0, forced=forced, planned=True)
    if card.blocked:
        blocks, block = blocks[:-1], blocks[-1]
    mined = (frame.mineral_income + frame.gas_income) * (frame.loop - block.start)
    block = block.but(
        end=frame.loop,
        held_up=min(mined // LOOPS_PER_MINUTE, frame.minerals + frame.gas),
        planned=block.planned and position.follows_opening,
    )
    return (*blocks, block)[-MOST_ENTRIES:]
