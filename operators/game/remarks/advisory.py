"""The agent's advisors: who speaks to a moment, and whether the game went better for it."""

from collections.abc import Iterator

from quarkmind.model.game.agent import Assessment
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import RANK, Intel
from quarkmind.model.game.remarks import Advisory, AdvisoryState, OpenAdvisory
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import Record
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.perception.dominance import dominance
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.remarks.wording import RemarkDraft
from quarkmind.operators.game.selection import ADVISORY, credit, select
from quarkmind.operators.stage import Operator

EVALUATED_AFTER = 200
COOLDOWN = loops(20)
"""For each role. It is also how long an advisory's lean stands."""


def consult_advisors(tables: GameTables) -> Operator:
    """Put the gravest moment of a frame to an advisor of its role, chosen by trust.

    Keyed by player, on the game clock. Keeps, per game, the cooldowns and the open advisories.
    """

    def consult(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        if not analysis.moments or frame.result:
            return
        council = tables.advisories.get(frame.game) or AdvisoryState()
        free = {
            moment.tier: moment
            for moment in analysis.moments
            if moment.tier and frame.loop >= council.quiet_until.get(moment.tier, 0)
        }
        if not free:
            return
        role = max(free, key=RANK.__getitem__)
        name, moment = f"{frame.game}-{frame.loop}-{role}", free[role]
        able = [who for who, entry in PLAYBOOK.advisors.items() if entry.role == role]
        chosen = select(ADVISORY[role], able, tables.trust, name, frame.at).agent
        advisor, until = PLAYBOOK.advisors[chosen], frame.loop + COOLDOWN
        before = dominance(frame, tables.intel.get(frame.game) or Intel())
        counsel = OpenAdvisory(
            id=name, advisor=chosen, role=role, loop=frame.loop, dominance=before
        )
        tables.advisories[frame.game] = AdvisoryState(
            quiet_until=council.quiet_until | {role: until},
            open=(*council.open, counsel),
            heard_from=council.heard_from | {chosen: role},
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


def evaluate_advisories(tables: GameTables) -> Operator:
    """Credit each advisory, 200 loops on, if dominance has risen since.

    Keyed by player, on the game clock. One that the end of the game cuts short is no evidence.
    """

    def evaluate(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, council = analysis.frame, tables.advisories.get(analysis.game.id)
        while council and council.open and frame.loop - council.open[0].loop >= EVALUATED_AFTER:
            counsel = council.open[0]
            council = tables.advisories[frame.game] = council.but(open=council.open[1:])
            change = dominance(frame, tables.intel.get(frame.game) or Intel()) - counsel.dominance
            capability = ADVISORY[counsel.role]
            row = capability.row(counsel.advisor)
            credit(tables.trust, row, capability.merit, change > 0, frame.at)
            yield Assessment(
                at=frame.at,
                game=frame.game,
                loop=frame.loop,
                kind="advisory",
                agents=(row,),
                advisory=counsel.id,
                score=round(change, 4),
            )

    return gated("evaluation", FrameAnalysis, evaluate, keep=True)
