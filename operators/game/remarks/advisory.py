"""The agent's advisors: who speaks to a moment, and whether the game went better for it."""

from collections.abc import Iterator

from quarkmind.model.durable import Cooldown
from quarkmind.model.game.agent import Assessment
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import RANK
from quarkmind.model.game.remarks import Advisory, AdvisoryState, OpenAdvisory
from quarkmind.model.game.tables import row_name
from quarkmind.model.game.trust import Trust
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.perception.dominance import dominance
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.remarks.wording import RemarkDraft
from quarkmind.operators.game.selection import ADVISORY, credit, select
from quarkmind.operators.stage import Operator, stage

EVALUATED_AFTER = 200
COOLDOWN = loops(20)
"""For each role. It is also how long an advisory's lean stands."""


@stage(emits=RemarkDraft)
def consult_advisors(
    advisories: Table[AdvisoryState], cooldowns: Table[Cooldown], trust: Table[Trust]
) -> Operator:
    """Put the gravest moment of a frame to an advisor of its role, chosen by trust.

    Keyed by player, on the game clock. Keeps, per game, the cooldowns and the open advisories.
    """
    roles = Cooldowns(cooldowns)

    def consult(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        if not analysis.moments or frame.result:
            return
        state = advisories.get(frame.game) or AdvisoryState()
        free = {
            moment.tier: moment
            for moment in analysis.moments
            if moment.tier and roles.allows(row_name(frame.game, moment.tier), frame.loop, COOLDOWN)
        }
        if not free:
            return
        role = max(free, key=RANK.__getitem__)
        name, moment = f"{frame.game}-{frame.loop}-{role}", free[role]
        able = [who for who, entry in PLAYBOOK.advisors.items() if entry.role == role]
        chosen = select(ADVISORY[role], able, trust, name, frame.at).agent
        advisor, until = PLAYBOOK.advisors[chosen], frame.loop + COOLDOWN
        before = dominance(frame, analysis.intel)
        opened = OpenAdvisory(id=name, advisor=chosen, role=role, loop=frame.loop, dominance=before)
        roles.start(row_name(frame.game, role), frame.loop)
        advisories[frame.game] = AdvisoryState(
            open=(*state.open, opened),
            heard_from=state.heard_from | {chosen: role},
            lean=advisor.lean,
            lean_until=until,
        )
        draft = Advisory(
            at=frame.at,
            game=frame.game,
            loop=frame.loop,
            id=name,
            advisor=chosen,
            role=role,
            moment=moment.kind,
            lean=advisor.lean,
            text=f"{moment.text}. {advisor.say}",
        )
        yield RemarkDraft(
            analysis=analysis,
            draft=draft,
            speaker=ADVISORY[role].row(chosen),
            manner=advisor.manner,
        )

    return gated("advisory", FrameAnalysis, consult, keep=True)


@stage(emits=Assessment)
def evaluate_advisories(advisories: Table[AdvisoryState], trust: Table[Trust]) -> Operator:
    """Credit each advisory, 200 loops on, if dominance has risen since.

    Keyed by player, on the game clock. One that the end of the game cuts short is no evidence.
    """

    def evaluate(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, state = analysis.frame, advisories.get(analysis.game.id)
        while state and state.open and frame.loop - state.open[0].loop >= EVALUATED_AFTER:
            opened = state.open[0]
            state = advisories[frame.game] = state.but(open=state.open[1:])
            change = dominance(frame, analysis.intel) - opened.dominance
            capability = ADVISORY[opened.role]
            row = capability.row(opened.advisor)
            credit(trust, row, capability.merit, change > 0, frame.at)
            yield Assessment(
                at=frame.at,
                game=frame.game,
                loop=frame.loop,
                kind="advisory",
                agents=(row,),
                advisory=opened.id,
                score=round(change, 4),
            )

    return gated("evaluation", FrameAnalysis, evaluate, keep=True)
