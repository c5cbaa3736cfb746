"""What the player's own fights show: who the enemy is, and how the fighting goes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from quarkmind.model.game.catalog import Counts, army_of, basic, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import Casualty, Frame
from quarkmind.model.game.moments import Fight
from quarkmind.model.record import Record
from quarkmind.operators.game.analysis import NO_INTEL, FrameAnalysis, Intel, Raid, gated
from quarkmind.operators.game.perception.tables import PerceptionTables
from quarkmind.operators.game.perception.turns import TURNS
from quarkmind.operators.stage import Operator, stage

LULLS = ((loops(45), loops(3)), (loops(20), loops(5)), (0, loops(10)))
"""A fight's age, and the time without a casualty that ends it from then on.

Otherwise a siege or a chase would join minutes of a game into one event.
"""
RAID_LULL = loops(15)
_SKIRMISH = loops(10)
CALM = loops(60)
WORKERS_WORTH_NOTING = 3


class FightEnded(Record):
    game: str
    fight: Fight


def is_battle(fight: Fight) -> bool:
    return "battle_started" in fight.noted


@stage(emits=(FrameAnalysis, FightEnded))
def scout(tables: PerceptionTables) -> Operator:
    """Add to each analysis what is known of the enemy, and the fights and raids that just ended.

    Keyed by player, on the game clock. Keeps, per game, the enemy types seen, and the open fight
    and raid.
    """
    intel = tables.intel

    def observe(analysis: FrameAnalysis) -> Iterator[Record]:
        frame = analysis.frame
        known = before = intel.get(frame.game) or NO_INTEL
        fights, raids = [], []
        if (fight := known.fight) and (not frame.playing or _is_over(fight, frame)):
            fights.append(fight)
            known = known.but(fight=None)
        if (raid := known.raid) and (not frame.playing or frame.loop - raid.end > RAID_LULL):
            raids.append(raid)
            known = known.but(raid=None)
        if frame.playing and (frame.enemies or frame.kills):
            known = known.but(
                seen=known.seen | dict.fromkeys(frame.enemies, frame.loop),
                strength=_strength(known.strength, frame),
                killed=_tally(known.killed, frame.kills),
            )
        if frame.playing and (frame.losses or frame.kills):
            known = _with_casualties(known, analysis)
        elif known.posture != "building" and frame.loop - known.last_battle > CALM:
            known = known.but(posture="building")
        if known is not before:
            intel[frame.game] = known
        if frame.result:
            fights += [known.fight] if known.fight else []
            raids += [known.raid] if known.raid else []
        yield from (FightEnded(game=frame.game, fight=fight) for fight in fights)
        yield analysis.but(
            intel=known, intel_before=before, fights_ended=tuple(fights), raids_ended=tuple(raids)
        )

    return gated("scouting", FrameAnalysis, observe)


def _is_over(fight: Fight, frame: Frame) -> bool:
    """After a lull, or when a long skirmish abroad is overtaken by fighting at home."""
    age = fight.end - fight.start
    if frame.loop - fight.end > next(lull for old, lull in LULLS if age >= old):
        return True
    abroad = not (fight.noted or fight.value_at_home) and age >= _SKIRMISH
    return abroad and any(casualty.at_home for casualty in (*frame.losses, *frame.kills))


def _strength(before: Counts, frame: Frame) -> Counts:
    if not before:
        return frame.sighted
    return dict(Counter(before) - Counter(_tally({}, frame.kills)) | Counter(frame.sighted))


def _with_casualties(known: Intel, analysis: FrameAnalysis) -> Intel:
    frame, fight = analysis.frame, _fight(known.fight, analysis)
    worker = basic(analysis.game.setup.player.race, "worker").name
    fallen = [casualty for casualty in frame.losses if casualty.type == worker]
    raid = _raid(known.raid, frame, fallen) if fallen else known.raid
    if fallen and fight.first_worker_lost is None:
        fight = fight.but(first_worker_lost=frame.loop)
    changes: dict[str, object] = {"fight": fight, "raid": raid}
    if is_battle(fight):
        changes["last_battle"] = frame.loop
        if not (known.fight and is_battle(known.fight)):
            changes["posture"] = "defending" if fight.at_home else "attacking"
    if any(casualty.at_home for casualty in (*frame.losses, *frame.kills)) and (
        is_battle(fight) or "base_under_attack" in fight.noted or (raid and raid.lost > 1)
    ):
        changes["last_attacked"] = frame.loop
    return known.but(**changes)


def _fight(fight: Fight | None, analysis: FrameAnalysis) -> Fight:
    frame = analysis.frame
    if fight is None:
        army = value_of(army_of(frame.units)) + value_of(army_of(_tally({}, frame.losses)))
        fight = Fight(start=frame.loop, end=frame.loop, army_before=army)
    lost_at_home = value_of(_tally({}, (c for c in frame.losses if c.at_home)))
    killed_at_home = value_of(_tally({}, (c for c in frame.kills if c.at_home)))
    fight = fight.but(
        end=frame.loop,
        lost=_tally(fight.lost, frame.losses),
        killed=_tally(fight.killed, frame.kills),
        value_at_home=fight.value_at_home + lost_at_home + killed_at_home,
        lost_at_home=fight.lost_at_home + lost_at_home,
    )
    turns = [
        k for k, turn in TURNS.items() if k not in fight.noted and turn.happened(fight, analysis)
    ]
    return fight.but(noted=(*fight.noted, *turns))


def _raid(raid: Raid | None, frame: Frame, fallen: list[Casualty]) -> Raid:
    raid = raid or Raid(start=frame.loop, end=frame.loop)
    attackers = Counter(raid.attackers) + Counter(dict.fromkeys(frame.attackers, len(fallen)))
    return raid.but(
        end=frame.loop,
        lost=raid.lost + len(fallen),
        lost_at_home=raid.lost_at_home + sum(casualty.at_home for casualty in fallen),
        attackers=dict(attackers),
    )


def raider(raid: Raid) -> str | None:
    """The type that did the most of it. An enemy worker counts only if nothing else was there."""
    fighters = army_of(raid.attackers) or raid.attackers
    return max(sorted(fighters), key=fighters.__getitem__, default=None)


def _tally(counts: Counts, casualties: Iterable[Casualty]) -> Counts:
    counts = dict(counts)
    for casualty in casualties:
        counts[casualty.type] = counts.get(casualty.type, 0) + 1
    return counts
