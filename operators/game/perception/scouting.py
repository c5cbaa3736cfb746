"""What the player's own fights show: who the enemy is, and how the fighting goes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from quarkmind.model.game.catalog import TYPES, Counts, army_of, label, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import Casualty, Frame
from quarkmind.model.game.moments import Fight, Intel, Moment, Posture
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.phrases import listed, some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.stage import Operator, stage

LULL = loops(10)
"""With no casualty for this long, a fight is over."""
CALM = loops(60)
WORKERS_WORTH_NOTING = 3

_SCOUTS = frozenset({"Drone", "Observer", "Overlord", "Overseer", "Probe", "Reaper", "SCV"})
_POSTURES: Mapping[Posture, str] = {
    "attacking": "You are on the attack",
    "defending": "You are on the defensive",
    "building": "The map is quiet again",
}


class FightEnded(Record):
    game: str
    fight: Fight


def is_battle(fight: Fight) -> bool:
    return "battle_started" in fight.noted


def _big(fight: Fight) -> bool:
    armies = value_of(army_of(fight.lost)) + value_of(army_of(fight.killed))
    return armies >= max(400, fight.army_before / 5)


def _going_badly(fight: Fight) -> bool:
    lost = value_of(army_of(fight.lost))
    long_enough = fight.end - fight.start >= loops(6)  # the front line always dies first
    return long_enough and lost >= max(500, fight.army_before / 4, 2 * fight.value_killed)


# What a fight can come to, once each: its test, and what to say.
_TURNS: Mapping[str, tuple[Callable[[Fight], bool], str]] = {
    "base_under_attack": (lambda fight: fight.lost_at_home >= 200, "Your base is under attack"),
    "battle_started": (_big, "A battle has begun"),
    "battle_going_badly": (_going_badly, "The battle is going against you"),
}


@stage(emits=(FrameAnalysis, FightEnded))
def scout(intel: Table[Intel]) -> Operator:
    """Add to each analysis what is known of the enemy, and the moments that come of meeting it.

    Keyed by player, on the game clock. Keeps, per game, the enemy types seen and the open fight.
    """

    def observe(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, known = analysis.frame, intel.get(analysis.game.id) or Intel()
        moments: list[Moment] = []
        fight, posture, last_battle = known.fight, known.posture, known.last_battle
        if fight and (frame.loop - fight.end > LULL or not frame.playing):
            moments += _aftermath(analysis, fight)
            yield FightEnded(game=frame.game, fight=fight)
            fight = None
        moments += _sightings(analysis, known) if frame.playing else ()
        if frame.playing and (frame.losses or frame.kills):
            before, fight = fight, _with_casualties(fight, frame)
            turns = list(_turns(analysis, fight, opening=before is None))
            fight = fight.but(noted=(*fight.noted, *(moment.kind for moment in turns)))
            moments += turns
            if is_battle(fight):
                last_battle = frame.loop
                if not (before and is_battle(before)):
                    posture = "defending" if fight.at_home else "attacking"
        elif frame.loop - last_battle > CALM:
            posture = "building"
        if posture != known.posture:
            moments.append(analysis.moment("posture_change", _POSTURES[posture]))
        if fight and frame.result:
            moments += _aftermath(analysis, fight)
            yield FightEnded(game=frame.game, fight=fight)
        if moments or frame.enemies or fight is not known.fight:
            known = intel[frame.game] = Intel(
                seen=known.seen | dict.fromkeys(frame.enemies, frame.loop),
                strength=_strength(known.strength, frame),
                killed=_tally(known.killed, frame.kills),
                fight=fight,
                posture=posture,
                last_battle=last_battle,
            )
        yield analysis.but(intel=known, moments=tuple(moments))

    return gated("scouting", FrameAnalysis, observe)


def _sightings(analysis: FrameAnalysis, known: Intel) -> Iterator[Moment]:
    new = [name for name in analysis.frame.enemies if name not in known.seen]
    if new and not known.seen:
        yield analysis.moment("first_contact", f"First contact: {some(new[0], 1)}", new[0])
    for name in new:
        if name in PLAYBOOK.enemy_tech:
            yield analysis.moment("tech_transition", f"The enemy has {label(name, 2)}", name)


def _strength(before: Counts, frame: Frame) -> Counts:
    if not before:
        return frame.sighted
    return dict(Counter(before) - Counter(_tally({}, frame.kills)) | Counter(frame.sighted))


def _with_casualties(fight: Fight | None, frame: Frame) -> Fight:
    if fight is None:
        army = value_of(army_of(frame.units)) + value_of(army_of(_tally({}, frame.losses)))
        fight = Fight(start=frame.loop, end=frame.loop, army_before=army)
    lost_at_home = value_of(_tally({}, (c for c in frame.losses if c.at_home)))
    killed_at_home = value_of(_tally({}, (c for c in frame.kills if c.at_home)))
    return fight.but(
        end=frame.loop,
        lost=_tally(fight.lost, frame.losses),
        killed=_tally(fight.killed, frame.kills),
        value_at_home=fight.value_at_home + lost_at_home + killed_at_home,
        lost_at_home=fight.lost_at_home + lost_at_home,
    )


def _tally(counts: Counts, casualties: Iterable[Casualty]) -> Counts:
    counts = dict(counts)
    for casualty in casualties:
        counts[casualty.type] = counts.get(casualty.type, 0) + 1
    return counts


def _turns(analysis: FrameAnalysis, fight: Fight, opening: bool) -> Iterator[Moment]:
    frame = analysis.frame
    for kind, (happened, text) in _TURNS.items():
        if kind not in fight.noted and happened(fight):
            yield analysis.moment(kind, text)
    for name in dict.fromkeys(casualty.type for casualty in frame.losses):
        if name in TYPES and TYPES[name].is_building and name not in _before(fight, frame):
            yield analysis.moment("building_lost", f"You lost {some(name, 1)}", name)
    if opening and len(frame.losses) == 1 and not frame.kills:
        (lost,) = frame.losses
        if lost.type in _SCOUTS and not lost.at_home:
            yield analysis.moment("scout_lost", f"Your scouting {label(lost.type)} died", lost.type)


def _before(fight: Fight, frame: Frame) -> set[str]:
    """The types that the fight had already cost before this frame."""
    now = _tally({}, frame.losses)
    return {name for name, count in fight.lost.items() if count > now.get(name, 0)}


def _aftermath(analysis: FrameAnalysis, fight: Fight) -> Iterator[Moment]:
    if is_battle(fight):
        trade = f"lost {fight.value_lost:,} in resources and killed {fight.value_killed:,}"
        yield analysis.moment("battle_ended", f"The battle is over: you {trade}")
    if fight.workers_lost >= WORKERS_WORTH_NOTING:
        workers = {n: c for n, c in fight.lost.items() if n in TYPES and TYPES[n].role == "worker"}
        yield analysis.moment("workers_lost", f"You lost {listed(workers)}")
