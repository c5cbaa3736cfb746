"""Judges a game's strategy and advisors while it runs, and by its result."""

from collections.abc import Iterator
from typing import Literal

from quarkmind.model.game.advice import Assessment
from quarkmind.model.game.frame import Frame
from quarkmind.model.record import Record
from quarkmind.operators.game.agent.case import AgentTables, Campaign
from quarkmind.operators.game.analysis import FrameAnalysis, gated
from quarkmind.operators.game.perception.turns import dominance
from quarkmind.operators.game.remarks.tables import AdvisoryState, RemarkTables
from quarkmind.operators.game.selection import ADVISORY, STRATEGY, TrustTables, credit
from quarkmind.operators.stage import Operator, stage

MILESTONES = ((4032, 0.3), (10752, 0.5))
"""Each one's loop and weight. The result weighs 1."""
_SCORES = {"win": 1, "tie": 0, "loss": -1}


@stage(emits=Assessment)
def pass_milestones(agent: AgentTables, trusted: TrustTables, remarks: RemarkTables) -> Operator:
    """Credit the strategy, and each advisor that has spoken, for being ahead and for winning.

    Keyed by player, on the game clock. Keeps a trust row for each. An unknown result is skipped.
    """
    campaigns, trust, advisories = agent.campaigns, trusted.trust, remarks.advisories

    def check(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, campaign = analysis.frame, campaigns.get(analysis.game.id)
        if campaign is None:
            return
        for loop, weight in MILESTONES[campaign.milestones :]:
            if frame.loop >= loop:
                campaign = campaign.but(milestones=campaign.milestones + 1)
                campaigns[frame.game] = campaign
                lead = dominance(frame, analysis.intel)
                yield assess(frame, campaign, "milestone", lead, weight)
        if frame.result in _SCORES:
            yield assess(frame, campaign, "result", _SCORES[frame.result], 1)

    def assess(
        frame: Frame,
        campaign: Campaign,
        kind: Literal["milestone", "result"],
        score: float,
        weight: float,
    ) -> Assessment:
        advisors = (advisories.get(frame.game) or AdvisoryState()).heard_from
        rows = (
            STRATEGY.row(campaign.strategy),
            *(ADVISORY[role].row(name) for name, role in advisors.items()),
        )
        for row in rows:
            credit(trust, row, "game-outcome", score > 0, frame.at, weight=weight)
        return Assessment(
            at=frame.at,
            game=frame.game,
            loop=frame.loop,
            kind=kind,
            agents=rows,
            score=score,
            weight=weight,
        )

    return gated("milestones", FrameAnalysis, check, keep=True)
