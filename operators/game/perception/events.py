"""Moments that happen on one frame, as a table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from quarkmind.model.game.catalog import TYPES, count_role, label
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.moments import Posture, Theme, Tier
from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.perception.fights import WORKERS_WORTH_NOTING, is_battle, raider
from quarkmind.operators.game.perception.tables import MomentState
from quarkmind.operators.game.phrases import counted, some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position

_COLLAPSE = 0.35  # of the most supply that the player has had
_STILL_DYING = loops(4)
_SCOUTS = frozenset({"Drone", "Observer", "Overlord", "Overseer", "Probe", "Reaper", "SCV"})
_POSTURES: Mapping[Posture, str] = {
    "attacking": "You are on the attack",
    "defending": "You are on the defensive",
    "building": "The map is quiet again",
}

Finding: TypeAlias = tuple[str, str | None]
"""A moment's text and its subject."""


class Scene(NamedTuple):
    """All that an event may rest on."""

    analysis: FrameAnalysis
    position: Position
    before: MomentState
    state: MomentState


class Event(NamedTuple):
    tier: Tier | None
    theme: Theme | None
    find: Callable[[Scene], Iterable[Finding]]
    stands: Callable[[FrameAnalysis, MomentState], bool] | None = None
    """Whether it still holds, for one that can prompt advice for as long as it lasts."""


def _battle_ended(scene: Scene) -> Iterator[Finding]:
    for fight in filter(is_battle, scene.analysis.fights_ended):
        trade = f"cost you {fight.value_lost:,} in resources and them {fight.value_killed:,}"
        yield f"The fighting since {game_time(fight.start)} {trade}", None


def _workers_lost(scene: Scene) -> Iterator[Finding]:
    for raid in scene.analysis.fights_ended:
        if raid.workers_lost >= WORKERS_WORTH_NOTING:
            lost = counted(scene.position.worker.name, raid.workers_lost)
            what = "fight" if is_battle(raid) else "raid"
            yield f"The {what} of {game_time(raid.start)} cost you {lost}", raider(raid)


def _workers_killed(scene: Scene) -> Iterator[Finding]:
    for fight in scene.analysis.fights_ended:
        for name, count in fight.killed.items():
            if count > WORKERS_WORTH_NOTING and count_role({name: 1}, "worker"):
                yield f"You killed {counted(name, count)}", name


def _newly_seen(scene: Scene) -> list[str]:
    analysis = scene.analysis
    new = (name for name in analysis.frame.enemies if name not in analysis.intel_before.seen)
    return [name for name in new if name in analysis.intel.seen]


def _first_contact(scene: Scene) -> Iterator[Finding]:
    if not scene.analysis.intel_before.seen and (new := _newly_seen(scene)):
        yield f"First contact: {some(new[0], 1)}", new[0]


def _tech_transition(scene: Scene) -> Iterator[Finding]:
    for name in _newly_seen(scene):
        if name in PLAYBOOK.enemy_tech:
            yield f"The enemy has {label(name, 2)}", name


def _raid(scene: Scene) -> Iterator[Finding]:
    raid, frame = scene.analysis.intel.raid, scene.analysis.frame
    fallen = count_role(Counter(one.type for one in frame.losses), "worker")
    if raid and raid.workers_lost - fallen < WORKERS_WORTH_NOTING <= raid.workers_lost:
        enemy, workers = raider(raid), scene.position.worker.plural
        text = f"{label(enemy, 2)} are killing your {workers}" if enemy else None
        yield text or f"Something unseen is killing your {workers}", enemy


def _workers_are_dying(analysis: FrameAnalysis, _: MomentState) -> bool:
    raid, loop = analysis.intel.raid, analysis.frame.loop
    if raid is None or raid.workers_lost < WORKERS_WORTH_NOTING:
        return False
    return loop - (raid.last_worker_lost or 0) <= _STILL_DYING


def _building_lost(scene: Scene) -> Iterator[Finding]:
    """Each base, and the first of any other type in a fight."""
    fights = scene.analysis.intel.fights
    for name, count in Counter(one.type for one in scene.analysis.frame.losses).items():
        item, so_far = TYPES.get(name), sum(fight.lost.get(name, 0) for fight in fights)
        if so_far and item and item.is_building and (so_far == count or item.role == "base"):
            yield f"You lost {some(name, count)}", name


def _scout_lost(scene: Scene) -> Iterator[Finding]:
    frame, fight = scene.analysis.frame, scene.analysis.intel.fight
    if fight and fight.start == frame.loop and len(frame.losses) == 1 and not frame.kills:
        (lost,) = frame.losses
        if lost.type in _SCOUTS and not lost.at_home:
            yield f"Your scouting {label(lost.type)} died", lost.type


def _posture_change(scene: Scene) -> Iterator[Finding]:
    if (posture := scene.analysis.intel.posture) != scene.analysis.intel_before.posture:
        yield _POSTURES[posture], None


def _army_shift(scene: Scene) -> Iterator[Finding]:
    if (army := scene.state.army_mark) != scene.before.army_mark:
        change = "grown" if army > scene.before.army_mark else "shrunk"
        yield f"Your army has {change} to {army:,} in value", change


def is_ending(analysis: FrameAnalysis, state: MomentState) -> bool:
    frame = analysis.frame
    collapsed = frame.supply_used < _COLLAPSE * state.peak_supply
    return bool(frame.result or not frame.playing or collapsed)


def _game_ending(scene: Scene) -> Iterator[Finding]:
    if scene.state.ending and not scene.before.ending:
        yield "The game is ending", None


EVENTS: Mapping[str, Event] = {
    "battle_ended": Event(None, "fighting", _battle_ended),
    "workers_lost": Event("economic", None, _workers_lost),
    "workers_killed": Event(None, "fighting", _workers_killed),
    "first_contact": Event("strategic", "skirmishing", _first_contact),
    "tech_transition": Event("strategic", "skirmishing", _tech_transition),
    "raid": Event("crisis", "under attack", _raid, _workers_are_dying),
    "building_lost": Event("crisis", "under attack", _building_lost),
    "scout_lost": Event(None, "skirmishing", _scout_lost),
    "posture_change": Event("strategic", None, _posture_change),
    "army_shift": Event("strategic", None, _army_shift),
    "game_ending": Event(None, None, _game_ending, is_ending),
}
