"""Decides when the coach speaks, and what it could say."""

from collections.abc import Iterator, Mapping

from quarkmind.model.game.advice import Advice, Check
from quarkmind.model.game.catalog import count_role
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import RANK, Tier
from quarkmind.model.record import Record
from quarkmind.operators.game.analysis import FrameAnalysis, gated
from quarkmind.operators.game.coach import army_plans, economy_plans
from quarkmind.operators.game.coach.compliance import Proposal
from quarkmind.operators.game.coach.orders import Case, Order, Plan
from quarkmind.operators.game.coach.pacing import Pacing
from quarkmind.operators.game.coach.tables import CoachTables, Option, Waiting, WaitingMoments
from quarkmind.operators.game.coach.trust import chance_of
from quarkmind.operators.game.lifecycle import row_name
from quarkmind.operators.game.perception.moments import MOMENTS
from quarkmind.operators.game.phrases import more, sentences, some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK, Play
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator, stage

MOST_OPTIONS = 3

# A crisis lasts until a replay's next reading of the bank.
_WAITS_FOR: dict[Tier, int] = {"crisis": loops(8), "strategic": loops(30), "economic": loops(30)}


def _in_peace(plan: Plan) -> Plan:
    """A player in the middle of a fight has no hands for it."""
    return lambda case: () if case.embattled else plan(case)


def _in_safety(plan: Plan) -> Plan:
    """For what pays back slowly, and is of no use if the attack goes on."""
    return _in_peace(lambda case: () if case.exposed else plan(case))


def _in_calm(plan: Plan) -> Plan:
    """For a large investment, which also waits out the minute after a battle at home."""
    return _in_safety(lambda case: () if case.intel.posture == "defending" else plan(case))


PLANS: Mapping[str, Plan] = {
    "save_workers": army_plans.save_workers,
    "base_trade": army_plans.base_trade,
    "scout": _in_calm(army_plans.scout),
    "defend": army_plans.defend,
    "retreat": army_plans.retreat,
    "reinforce": army_plans.reinforce,
    "detection": army_plans.detection,
    "answer": army_plans.answer,
    "supply": _in_peace(economy_plans.supply),
    "rebuild_army": _in_peace(army_plans.rebuild_army),
    "army": _in_peace(army_plans.army),
    "workers": _in_safety(economy_plans.workers),
    "replace_workers": _in_safety(economy_plans.replace_workers),
    "round_of_workers": _in_safety(economy_plans.round_of_workers),
    "production": _in_safety(economy_plans.production),
    "base": _in_calm(economy_plans.base),
    "spare_base": _in_calm(economy_plans.spare_base),
    "gas": _in_safety(economy_plans.gas),
    "queens": _in_peace(economy_plans.queens),
    "tech": _in_calm(economy_plans.tech),
    "upgrade": _in_safety(economy_plans.upgrade),
    "always": _in_calm(lambda _: [Order()]),
    "unknown_patch": _in_peace(lambda case: [Order()] if case.analysis.game.unknown else []),
}


@stage(emits=Proposal)
def propose_advice(tables: CoachTables) -> Operator:
    """Answer the highest tier of moments at hand with the first play that can be carried out.

    Keyed by player, on the game clock. Keeps, per game, its pacing and the moments that wait for
    their turn. It only reads the commitments and chances.
    """
    queues, commitments, chances = tables.waiting_moments, tables.commitments, tables.chances
    pacing = Pacing.of(tables.advice_cooldowns, tables.advice_rates)

    def consider(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        if not (frame.fresh or analysis.moments or frame.losses) or not _worth_coaching(analysis):
            return
        before = (queues.get(frame.game) or WaitingMoments()).waiting
        waiting = (*_passing(analysis), *(m for m in before if m.until >= frame.loop))
        position = Position(analysis.game.setup.player.race, frame)
        for name, play, moment in open_plays(analysis, waiting):
            case = Case(analysis, position, moment.subject)
            if orders := list(PLANS[play.plan](case))[:MOST_OPTIONS]:
                turn, chance = pacing.times_raised(frame.game, play.topic), chance_of(chances, name)
                options = [_option(analysis, name, moment, order, turn, chance) for order in orders]
                pacing.record(frame.game, frame.loop, _tier_of(moment), play.topic)
                waiting = tuple(other for other in waiting if other != moment)
                yield Proposal(analysis=analysis, options=tuple(options))
                break
        if waiting != before:
            queues[frame.game] = WaitingMoments(waiting=waiting)

    def open_plays(
        analysis: FrameAnalysis, waiting: tuple[Waiting, ...]
    ) -> Iterator[tuple[str, Play, Waiting]]:
        game, loop = analysis.game.id, analysis.frame.loop
        at_hand = [*waiting, *(Waiting(kind=kind, until=loop) for kind in analysis.standing)]
        for tier in sorted(RANK, key=RANK.__getitem__, reverse=True):
            crisis, moments = tier == "crisis", [m for m in at_hand if _tier_of(m) == tier]
            # Only a crisis is worth advising on with an old reading of supply and bank.
            if not (moments and (crisis or analysis.frame.fresh)):
                continue
            for name, play in PLAYBOOK.plays.items() if pacing.may_speak(game, loop, tier) else ():
                if (
                    (answered := [moment for moment in moments if moment.kind in play.when])
                    and (play.general or not analysis.game.unknown)
                    and (crisis or row_name(game, play.domain) not in commitments)
                    and pacing.may_raise(
                        game, loop, play.topic, play.rest, crisis or play.pressing, play.backs_off
                    )
                ):
                    yield from ((name, play, moment) for moment in answered)

    return gated("coaching", FrameAnalysis, consider, keep=True)


def _passing(analysis: FrameAnalysis) -> Iterator[Waiting]:
    """A passing moment waits a little for its turn. A standing one needs no queue."""
    for moment in analysis.moments:
        if moment.tier and moment.kind not in analysis.standing:
            until = moment.loop + _WAITS_FOR[moment.tier]
            yield Waiting(kind=moment.kind, subject=moment.subject, until=until)


def _tier_of(moment: Waiting) -> Tier:
    return MOMENTS[moment.kind].tier or "economic"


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
        tier=_tier_of(moment),
        domain=play.domain,
        moment=moment.kind,
        play=name,
        text=playbook_line(analysis, play, order, turn),
        check=check,
    )
    baseline = frame.started.get(item.name, 0) if item else 0
    return Option(advice=advice, baseline=baseline, chance=chance)


def playbook_line(analysis: FrameAnalysis, play: Play, order: Order, turn: int) -> str:
    position = Position(analysis.game.setup.player.race, analysis.frame)
    words = position.words
    if item := order.item:
        words["name"] = item.label
        words["some"] = some(item.name, order.count)
        words["more"] = (more if position.owned(item.name) else some)(item.name, order.count)
    lines = play.say[analysis.game.coach]
    return sentences(lines[turn % len(lines)].format_map(words | dict(order.words)))
