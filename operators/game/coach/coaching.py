"""Decides when the coach speaks, and what it could say."""

from collections.abc import Iterator

from quarkmind.model.game.advice import Advice, Check, Option, Pace, Waiting
from quarkmind.model.game.catalog import count_role
from quarkmind.model.game.moments import RANK, Intel
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import Record
from quarkmind.operators.game.coach import pacing
from quarkmind.operators.game.coach.chance import chance_of
from quarkmind.operators.game.coach.compliance import Proposal, slot
from quarkmind.operators.game.coach.lines import playbook_line
from quarkmind.operators.game.coach.orders import Case, Order
from quarkmind.operators.game.coach.plans import PLANS
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK, Play
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator

MOST_OPTIONS = 3


def propose_advice(tables: GameTables) -> Operator:
    """Answer the highest tier of moments at hand with the first play that can be carried out.

    Keyed by player, on the game clock. Keeps, per game, the cooldown, what was said when, and the
    moments that wait for their turn.
    """

    def consider(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        if not (frame.fresh or analysis.moments or frame.losses) or not _worth_coaching(analysis):
            return
        before = tables.paces.get(frame.game) or Pace()
        pace = pacing.with_moments(before, analysis.moments, analysis.standing, frame.loop)
        position = Position(analysis.game.setup.player.race, frame)
        intel = tables.intel.get(frame.game) or Intel()
        for name, play, moment in open_plays(analysis, pace):
            case = Case(position, intel, moment.subject, bool(analysis.game.unknown))
            if orders := list(PLANS[play.plan](case))[:MOST_OPTIONS]:
                turn, chance = pacing.times_said(pace, play), chance_of(tables.chances, name)
                options = [_option(analysis, name, moment, order, turn, chance) for order in orders]
                tables.paces[frame.game] = pacing.having_said(pace, play, moment, frame.loop)
                yield Proposal(analysis=analysis, options=tuple(options))
                return
        if pace is not before:
            tables.paces[frame.game] = pace

    def open_plays(analysis: FrameAnalysis, pace: Pace) -> Iterator[tuple[str, Play, Waiting]]:
        loop = analysis.frame.loop
        at_hand = [*pace.waiting, *(Waiting(kind=kind, until=loop) for kind in analysis.standing)]
        for tier in sorted(RANK, key=RANK.__getitem__, reverse=True):
            # Only a crisis is worth advising on with an old reading of supply and bank.
            if not (analysis.frame.fresh or tier == "crisis") or not pacing.may_speak(
                pace, tier, loop
            ):
                continue
            moments = [moment for moment in at_hand if pacing.tier_of(moment) == tier]
            for name, play in PLAYBOOK.plays.items() if moments else ():
                taken = (
                    slot(analysis.game.id, play.domain) in tables.commitments and tier != "crisis"
                )
                suits = play.general or not analysis.game.unknown
                if suits and not taken and pacing.may_raise(pace, play, tier, loop):
                    yield from ((name, play, m) for m in moments if m.kind in play.when)

    return gated("coaching", FrameAnalysis, consider, keep=True)


def _worth_coaching(analysis: FrameAnalysis) -> bool:
    frame = analysis.frame
    over = frame.result or not frame.playing or "game_ending" in analysis.standing
    return not over and count_role(frame.buildings, "base") > 0


def _option(
    analysis: FrameAnalysis, name: str, moment: Waiting, order: Order, turn: int, chance: float
) -> Option:
    frame, play, item = analysis.frame, PLAYBOOK.plays[name], order.item
    check = item and Check(
        unit=None if item.is_building else item.name,
        building=item.name if item.is_building else None,
        count=order.count,
        window=play.window,
    )
    advice = Advice(
        at=frame.at,
        game=frame.game,
        loop=frame.loop,
        id=f"{frame.game}-{frame.loop}",
        coach=analysis.game.coach,
        tier=pacing.tier_of(moment),
        domain=play.domain,
        moment=moment.kind,
        play=name,
        text=playbook_line(analysis, play, order, turn),
        check=check,
    )
    baseline = frame.started.get(item.name, 0) if item else 0
    return Option(advice=advice, baseline=baseline, chance=chance)
