"""Commentary: a word on each moment, and now and then the story of the last stretch."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import Literal

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.durable import Cooldown, Panes
from quarkmind.model.game.clock import game_time
from quarkmind.model.game.moments import RANK, Period
from quarkmind.model.game.remarks import Commentary
from quarkmind.model.game.trust import Trust
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.aggregate import Window
from quarkmind.operators.durable.cooldown import cooldown
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.perception.summaries import period_from, periods
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.remarks.wording import RemarkDraft
from quarkmind.operators.game.selection import COMMENTARY, select
from quarkmind.operators.stage import Operator, branch, on, stage

COOLDOWN = 110
NARRATIVE_LOOPS, NARRATIVE_MOMENTS = 1008, 4

# A narrative names the first of these that its stretch held.
_HEADLINES: Mapping[str, str] = {
    "base_under_attack": "an attack on the base",
    "building_lost": "the loss of a building",
    "battle_started": "a battle",
    "workers_lost": "the loss of workers",
    "first_contact": "first contact",
    "supply_block": "a supply block",
}


class _Reaction(FrameAnalysis):
    """A frame with moments to react to."""


class _Narrated(FrameAnalysis):
    """A frame on its way into the next narrative."""


@stage(emits=(RemarkDraft, _Reaction, _Narrated))
def commentate(
    stretches: Table[Panes[Period]], cooldowns: Table[Cooldown], trust: Table[Trust]
) -> Operator:
    """React to the gravest moment of a frame, and narrate when a stretch is long or full enough.

    Keyed by player, on the game clock. Keeps, per game, the cooldown and the open stretch.
    """

    def watch(analysis: FrameAnalysis) -> Iterator[Record]:
        if analysis.moments:
            yield _Reaction(**vars(analysis))
        yield _Narrated(**vars(analysis))

    def react(analysis: FrameAnalysis) -> RemarkDraft:
        gravest = max(analysis.moments, key=lambda m: RANK[m.tier] if m.tier else -1)
        return cue(analysis, "reactive", gravest.text)

    def narrate(window: Window[FrameAnalysis, Period]) -> Iterator[Record]:
        if last := window.record:
            yield cue(last, "narrative", _story(window.value, period_from(last.frame)))

    def cue(
        analysis: FrameAnalysis, kind: Literal["reactive", "narrative"], facts: str
    ) -> RemarkDraft:
        frame, name = analysis.frame, f"{analysis.game.id}-{analysis.frame.loop}-{kind}"
        able = [who for who, entry in PLAYBOOK.commentators.items() if entry.kind == kind]
        chosen = select(COMMENTARY, able, trust, name, frame.at).agent
        entry = PLAYBOOK.commentators[chosen]
        line = entry.say.format(facts=facts)
        draft = Commentary(
            at=frame.at,
            game=frame.game,
            loop=frame.loop,
            id=name,
            commentator=chosen,
            kind=kind,
            text=line[0].upper() + line[1:],
        )
        return RemarkDraft(
            analysis=analysis, draft=draft, speaker=COMMENTARY.row(chosen), manner=entry.manner
        )

    return compose(
        gated("commentary", FrameAnalysis, watch, keep=True),
        cooldown(
            _Reaction,
            cooldowns,
            by=attrgetter("frame.game"),
            at=attrgetter("frame.loop"),
            length=COOLDOWN,
        ),
        branch(_Reaction, ops.map(react)),
        periods(
            _Narrated, stretches, NARRATIVE_LOOPS, lambda p, _: len(p.parts) >= NARRATIVE_MOMENTS
        ),
        on(Window, narrate),
        branch(_Narrated, ops.ignore_elements()),
    )


def _story(start: Period, end: Period) -> str:
    event = next((f", through {v}" for k, v in _HEADLINES.items() if k in start.parts), "")
    workers, army = _change(start.workers, end.workers), _change(start.army, end.army)
    return f"since {game_time(start.since)}{event}, workers {workers} and army value {army}"


def _change(before: int, after: int) -> str:
    if before == after:
        return f"stayed at {after:,}"
    return f"{'rose' if after > before else 'fell'} from {before:,} to {after:,}"
