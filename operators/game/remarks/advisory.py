"""The agent's advisors: who speaks to a moment, and whether the game went better for it."""

from collections.abc import Iterator

from quarkmind.model.game.advice import Advisory, Assessment
from quarkmind.model.game.clock import loops
from quarkmind.model.game.moments import RANK, Moment, Tier
from quarkmind.model.record import Record
from quarkmind.operators.durable.cooldown import Cooldowns
from quarkmind.operators.game.analysis import FrameAnalysis, gated
from quarkmind.operators.game.lifecycle import row_name
from quarkmind.operators.game.perception.turns import dominance
from quarkmind.operators.game.phrases import sentences
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.remarks.situations import Situation, situation
from quarkmind.operators.game.remarks.tables import AdvisoryState, OpenAdvisory, RemarkTables
from quarkmind.operators.game.remarks.wording import RemarkDraft
from quarkmind.operators.game.selection import ADVISORY, TrustTables, credit, select
from quarkmind.operators.stage import Operator, stage

EVALUATED_AFTER = 200
COOLDOWN = loops(20)
"""For each role. It is also how long an advisory's lean stands."""
SAME_AGAIN = loops(90)
"""Before one situation is assessed again."""


@stage(emits=RemarkDraft)
def consult_advisors(remarks: RemarkTables, trusted: TrustTables) -> Operator:
    """Have the gravest moment of a frame assessed by an advisor of its role, chosen by trust.

    Keyed by player, on the game clock. Keeps, per game, the cooldowns and the open advisories.
    """
    advisories, cooldowns, trust = remarks.advisories, remarks.advisory_cooldowns, trusted.trust
    rests = Cooldowns(cooldowns)

    def consult(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        if not analysis.moments or "game_ending" in analysis.standing:
            return
        position = Position(analysis.game.setup.player.race, frame)
        for role in sorted(RANK, key=RANK.__getitem__, reverse=True):
            for moment in (moment for moment in analysis.moments if moment.tier == role):
                if not (found := situation(analysis, position, moment)):
                    continue
                rows = {
                    row_name(frame.game, role): COOLDOWN,
                    row_name(frame.game, found.name): SAME_AGAIN,
                }
                if all(rests.allows(row, frame.loop, length) for row, length in rows.items()):
                    for row in rows:
                        rests.start(row, frame.loop)
                    yield advise(analysis, position, role, moment, found)
                    return

    def advise(
        analysis: FrameAnalysis, position: Position, role: Tier, moment: Moment, found: Situation
    ) -> RemarkDraft:
        frame, name = analysis.frame, f"{analysis.game.id}-{analysis.frame.loop}-{role}"
        able = [who for who, entry in PLAYBOOK.advisors.items() if entry.role == role]
        chosen = select(ADVISORY[role], able, trust, name, frame.at).agent
        entry = PLAYBOOK.assessments[found.name]
        view, state = entry.views[chosen], advisories.get(frame.game) or AdvisoryState()
        lead = dominance(frame, analysis.intel)
        opened = OpenAdvisory(id=name, advisor=chosen, role=role, loop=frame.loop, dominance=lead)
        advisories[frame.game] = AdvisoryState(
            open=(*state.open, opened),
            heard_from=state.heard_from | {chosen: role},
            lean=view.lean,
            lean_until=frame.loop + COOLDOWN,
        )
        option = view.option.format_map(position.words)
        draft = Advisory(
            at=frame.at,
            game=frame.game,
            loop=frame.loop,
            id=name,
            advisor=chosen,
            role=role,
            moment=moment.kind,
            lean=view.lean,
            known=sentences(found.known),
            reading=entry.reading,
            option=option,
            risk=view.risk,
            text=sentences(
                f"{found.known}. {entry.reading}. I would {option}; the risk is that {view.risk}."
            ),
        )
        speaker, manner = ADVISORY[role].row(chosen), PLAYBOOK.advisors[chosen].manner
        return RemarkDraft(analysis=analysis, draft=draft, speaker=speaker, manner=manner)

    return gated("advisory", FrameAnalysis, consult, keep=True)


@stage(emits=Assessment)
def evaluate_advisories(remarks: RemarkTables, trusted: TrustTables) -> Operator:
    """Credit each advisory, 200 loops on, if dominance has risen since.

    Keyed by player, on the game clock. One that the end of the game cuts short is no evidence.
    """
    advisories, trust = remarks.advisories, trusted.trust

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
