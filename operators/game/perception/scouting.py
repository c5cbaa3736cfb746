"""What the player's own fights show: who the enemy is, and how the fighting goes."""

from collections.abc import Iterator

from quarkmind.model.game.clock import loops
from quarkmind.model.game.fights import harm
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.moments import Fight
from quarkmind.model.record import Record
from quarkmind.operators.game.analysis import NO_INTEL, FrameAnalysis, Intel, gated
from quarkmind.operators.game.perception.fights import (
    is_battle,
    is_over,
    with_casualties,
)
from quarkmind.operators.game.perception.tables import PerceptionTables
from quarkmind.operators.game.perception.turns import TURNS
from quarkmind.operators.stage import Operator, stage

_SETBACK = 300
CALM = loops(60)


class FightEnded(Record):
    game: str
    fight: Fight


@stage(emits=(FrameAnalysis, FightEnded))
def scout(tables: PerceptionTables) -> Operator:
    """Add to each analysis what is known of the enemy, and the fights that go on or just ended.

    Keyed by player, on the game clock. Keeps, per game, the enemy types seen and the open fights.
    """
    intel = tables.intel

    def observe(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        known = before = intel.get(frame.game) or NO_INTEL
        ended = [f for f in known.fights if not frame.playing or is_over(f, frame.loop)]
        for fight in ended:
            known = _without(known, fight)
        if frame.playing and (frame.enemies or frame.kills):
            known = _after_contact(known, frame)
        if frame.playing and (frame.losses or frame.kills):
            known = _after_casualties(known, analysis)
        elif known.posture != "building" and frame.loop - known.last_battle > CALM:
            known = known.but(posture="building")
        if known is not before:
            intel[frame.game] = known
        ended += known.fights if frame.result else ()
        yield from (FightEnded(game=frame.game, fight=fight) for fight in ended)
        yield analysis.but(intel=known, intel_before=before, fights_ended=tuple(ended))

    return gated("scouting", FrameAnalysis, observe)


def _after_contact(known: Intel, frame: Frame) -> Intel:
    left, killed = dict(known.strength), dict(known.killed)
    for casualty in frame.kills:
        killed[casualty.type] = killed.get(casualty.type, 0) + 1
        if casualty.type in left:
            left[casualty.type] -= 1
    strength = {name: count for name, count in left.items() if count > 0}
    strength |= {name: n for name, n in frame.sighted.items() if n > strength.get(name, 0)}
    seen = known.seen | dict.fromkeys(frame.enemies, frame.loop)
    return known.but(seen=seen, strength=strength, killed=killed)


def _without(known: Intel, ended: Fight) -> Intel:
    if ended.noted or harm(ended.lost) >= _SETBACK:
        known = known.but(last_defeat=ended if ended.value_lost > ended.value_killed else None)
    return known.but(fights=tuple(fight for fight in known.fights if fight is not ended))


def _after_casualties(known: Intel, analysis: FrameAnalysis) -> Intel:
    frame, was_battle = analysis.frame, any(map(is_battle, known.fights))
    known = known.but(fights=tuple(with_casualties(known.fights, frame)))
    now = analysis.but(intel=known)
    known = known.but(
        fights=tuple(_with_turns(f, now) if f.end == frame.loop else f for f in known.fights)
    )
    for fight in (fight for fight in known.fights if fight.end == frame.loop):
        if is_battle(fight):
            posture = "defending" if fight.at_home else "attacking"
            known = known.but(
                last_battle=frame.loop, posture=known.posture if was_battle else posture
            )
        grave = is_battle(fight) or "base_under_attack" in fight.noted or fight.workers_lost > 1
        if grave and fight.value_at_home:
            known = known.but(last_attacked=frame.loop)
    return known


def _with_turns(fight: Fight, analysis: FrameAnalysis) -> Fight:
    new = [
        k for k, turn in TURNS.items() if k not in fight.noted and turn.happened(fight, analysis)
    ]
    return fight.but(noted=(*fight.noted, *new)) if new else fight
