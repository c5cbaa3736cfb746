"""Commentary: a word on each moment, and now and then the story of the last stretch."""

from collections.abc import Iterator, Mapping
from typing import Literal

from quarkmind.model.game.catalog import army_of, value_of
from quarkmind.model.game.clock import game_time
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import RANK
from quarkmind.model.game.remarks import Commentary, CommentaryState
from quarkmind.model.game.tables import GameTables
from quarkmind.model.record import Record
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.remarks.wording import RemarkDraft
from quarkmind.operators.game.selection import COMMENTARY, select
from quarkmind.operators.stage import Operator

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


def commentate(tables: GameTables) -> Operator:
    """React to the gravest moment of a frame, and narrate when a stretch is long or full enough.

    Keyed by player, on the game clock. Keeps, per game, the cooldown and the open stretch.
    """

    def watch(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        booth = stored = tables.commentary.get(frame.game)
        booth = booth or _opened(frame, quiet_until=0)
        if analysis.moments:
            booth = booth.but(moments=(*booth.moments, *(m.kind for m in analysis.moments)))
            if frame.loop >= booth.quiet_until:
                gravest = max(analysis.moments, key=lambda m: RANK[m.tier] if m.tier else -1)
                booth = booth.but(quiet_until=frame.loop + COOLDOWN)
                yield cue(analysis, "reactive", gravest.text)
        if frame.loop - booth.since >= NARRATIVE_LOOPS or len(booth.moments) >= NARRATIVE_MOMENTS:
            before, booth = booth, _opened(frame, booth.quiet_until)
            yield cue(analysis, "narrative", _story(before, booth))
        if booth is not stored:
            tables.commentary[frame.game] = booth

    def cue(
        analysis: FrameAnalysis, kind: Literal["reactive", "narrative"], facts: str
    ) -> RemarkDraft:
        frame, name = analysis.frame, f"{analysis.game.id}-{analysis.frame.loop}-{kind}"
        able = [who for who, entry in PLAYBOOK.commentators.items() if entry.kind == kind]
        chosen = select(COMMENTARY, able, tables.trust, name, frame.at).agent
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

    return gated("commentary", FrameAnalysis, watch, keep=True)


def _opened(frame: Frame, quiet_until: int) -> CommentaryState:
    army = value_of(army_of(frame.units))
    return CommentaryState(
        quiet_until=quiet_until, since=frame.loop, workers=frame.workers, army=army
    )


def _story(start: CommentaryState, end: CommentaryState) -> str:
    event = next((f", through {v}" for k, v in _HEADLINES.items() if k in start.moments), "")
    workers, army = _change(start.workers, end.workers), _change(start.army, end.army)
    return f"since {game_time(start.since)}{event}, workers {workers} and army value {army}"


def _change(before: int, after: int) -> str:
    if before == after:
        return f"stayed at {after:,}"
    return f"{'rose' if after > before else 'fell'} from {before:,} to {after:,}"
