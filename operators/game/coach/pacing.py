"""How much a person can be told, and when."""

from quarkmind.model.game.advice import Pace, Said, Waiting
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops
from quarkmind.model.game.moments import RANK, TIERS, Moment, Tier
from quarkmind.operators.game.playbook.knowledge import Play

COOLDOWN: dict[Tier, int] = {"crisis": 150, "strategic": 110, "economic": 110}
PIECES_PER_MINUTE = 2
"""Outside crises."""

_ELBOW_ROOM = loops(30)  # advice that can wait keeps this far from the piece before
_FRESH_FOR: dict[Tier, int] = {"crisis": loops(5), "strategic": loops(30), "economic": loops(30)}


def with_moments(
    pace: Pace, moments: tuple[Moment, ...], standing: tuple[str, ...], loop: int
) -> Pace:
    """Let passing moments wait a little for their turn. A standing one needs no queue."""
    fresh = [
        Waiting(kind=moment.kind, subject=moment.subject, until=loop + _FRESH_FOR[moment.tier])
        for moment in moments
        if moment.tier and moment.kind not in standing
    ]
    waiting = (*fresh, *(moment for moment in pace.waiting if moment.until >= loop))
    return pace if waiting == pace.waiting else pace.but(waiting=waiting)


def tier_of(moment: Waiting) -> Tier:
    return TIERS[moment.kind] or "economic"


def may_speak(pace: Pace, tier: Tier, loop: int) -> bool:
    """A strictly higher tier preempts the cooldown."""
    if loop < pace.quiet_until and RANK[tier] <= RANK[pace.tier]:
        return False
    lately = sum(loop - earlier <= LOOPS_PER_MINUTE for earlier in pace.recent)
    return tier == "crisis" or lately < PIECES_PER_MINUTE


def may_raise(pace: Pace, play: Play, tier: Tier, loop: int) -> bool:
    """The more often a topic has come up, the longer it rests."""
    said = pace.said.get(play.topic)
    if said and loop - said.loop < play.rest * (said.times + 1) / 2:
        return False
    crowded = bool(pace.recent) and loop - pace.recent[-1] < _ELBOW_ROOM
    return tier == "crisis" or play.pressing or not crowded


def having_said(pace: Pace, play: Play, moment: Waiting, loop: int) -> Pace:
    tier = tier_of(moment)
    return Pace(
        tier=tier,
        quiet_until=loop + COOLDOWN[tier],
        recent=pace.recent if tier == "crisis" else (*pace.recent, loop)[-PIECES_PER_MINUTE:],
        said=pace.said | {play.topic: Said(loop=loop, times=times_said(pace, play) + 1)},
        waiting=tuple(other for other in pace.waiting if other != moment),
    )


def times_said(pace: Pace, play: Play) -> int:
    said = pace.said.get(play.topic)
    return said.times if said else 0
