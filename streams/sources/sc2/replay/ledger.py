"""Follows a replay's events from one player's side.

The updates hold only what that player could know.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from math import dist
from typing import Literal, NamedTuple, TypeAlias

from quarkmind.model.game.catalog import (
    COCOONS,
    LARVA,
    OTHER_RESEARCH,
    SENT_BY,
    TYPES,
    UNCOUNTED,
    UPGRADES,
    fold,
)
from quarkmind.model.game.frame import Casualty, Player
from quarkmind.model.game.hindsight import HOME_RADIUS, Death, Ground, Site
from quarkmind.streams.sources.sc2.replay import tracker
from quarkmind.streams.sources.sc2.replay.commands import ChronoBoosts
from quarkmind.streams.sources.sc2.replay.file import Recording
from quarkmind.streams.sources.sc2.replay.tracker import Place, Tag

Group: TypeAlias = Literal[
    "units", "buildings", "started", "pending", "upgrades", "larvae", "gates"
]

_MINING_RADIUS = 12
_GATE_RECHARGE = 480
_USUAL_RESEARCH = 2240


@dataclass
class Update:
    """All that happened on one loop."""

    changes: list[tuple[Group, str, int]] = field(default_factory=list)
    losses: list[Casualty] = field(default_factory=list)
    kills: list[Casualty] = field(default_factory=list)
    stats: tracker.Stats | None = None


class Started(NamedTuple):
    loop: int
    name: str
    """As the tracker has it."""
    place: Place | None = None
    """Of a building that a worker put down."""


@dataclass
class _Unit:
    type: str
    owner: int
    place: Place
    group: Group | None
    """None for what is never counted: hallucinations, summons, effects and scenery."""
    finished: bool
    shell: str | None = None
    """The cocoon or egg that it is in."""
    shell_since: int = 0
    dead: bool = False
    step: Started | None = None
    site: int | None = None
    """Its place in the ledger's `sites`."""


class Ledger:
    """One player's game. A trained unit's start is put the time that it took before its birth."""

    def __init__(self, recording: Recording, player: Player) -> None:
        self.updates: defaultdict[int, Update] = defaultdict(Update)
        self.started: list[Started] = []
        """Without what was cancelled, and in no order."""
        self.deaths: list[Death] = []
        self.sites: list[Site] = []
        self.first_made: dict[str, int] = {}
        commands = recording.commands.get(player.number, ()) if player.race == "Protoss" else ()
        events = recording.events if commands else ()
        self.boosts = ChronoBoosts(commands, events, player.number, recording.patch[0])
        self._player = player.number
        self._opponents = {other.number for other in recording.players if other.team != player.team}
        self._alone = len(recording.players) == 2
        self._units: dict[Tag, _Unit] = {}
        self._bases: dict[Tag, Place] = {}
        self._enemy_bases: dict[Tag, Place] = {}
        self._landed: list[Tag] = []
        """Bases that have flown. The tracker does not say where they came down."""
        for event in recording.events:
            self._enter(event)

    def _enter(self, event: tracker.TrackerEvent) -> None:
        if isinstance(event, tracker.Stats):
            if event.player == self._player:
                self.updates[event.loop].stats = event
        elif isinstance(event, tracker.Researched):
            self._research(event)
        elif isinstance(event, tracker.Appeared):
            self._appear(event)
        elif (unit := self._units.get(event.tag)) and not unit.dead:
            self._count(unit, event.loop, -1)
            if isinstance(event, tracker.Finished):
                unit.finished = True
            elif isinstance(event, tracker.Transferred):
                unit.owner = event.owner
            elif isinstance(event, tracker.Changed):
                self._change(unit, event)
            else:
                self._die(unit, event)
            self._count(unit, event.loop, +1)

    def _appear(self, event: tracker.Appeared) -> None:
        name = fold(event.type)
        unit = _Unit(name, event.owner, event.place, _group_for(name, event), event.finished)
        self._units[event.tag] = unit
        self._count(unit, event.loop, +1)
        item = TYPES.get(name)
        if unit.owner in self._opponents and item and item.role == "base":
            self._enemy_bases[event.tag] = event.place
        if unit.owner != self._player:
            return
        if self._landed and name in ("SCV", "MULE", "Refinery"):
            self._place_landed_base(event.place)
        if unit.group not in ("units", "buildings"):
            if name == "NydusCanal":
                self.started.append(Started(event.loop, event.type))
            return
        took = 0
        if item and event.finished:
            took = self.boosts.took(item.producer, event.place, event.loop, item.time)
        place = event.place if unit.group == "buildings" else None
        unit.step = self._start(name, event.loop - took, event.loop, event.type, place)
        if item and item.role == "base":
            self._bases[event.tag] = event.place
        if item and item.producer == "Gateway" and not event.finished:
            self._post(event.loop, "gates", "recharging", +1)
            self._post(event.loop + _GATE_RECHARGE, "gates", "recharging", -1)

    def _place_landed_base(self, mining_at: Place) -> None:
        if all(dist(mining_at, base) > _MINING_RADIUS for base in self._bases.values()):
            base = self._units[tag := self._landed.pop()]
            self._bases[tag] = base.place = mining_at
            if base.site is not None:
                self.sites[base.site] = self.sites[base.site]._replace(place=mining_at)

    def _change(self, unit: _Unit, event: tracker.Changed) -> None:
        name = fold(event.type)
        if name in COCOONS or name == "Egg":
            unit.shell, unit.shell_since = name, event.loop
            return
        if event.tag in self._bases and event.type.endswith("Flying"):
            self._landed = [*(tag for tag in self._landed if tag != event.tag), event.tag]
        item = TYPES.get(name)
        if item and item.morph_of == unit.type and unit.owner == self._player and unit.group:
            began = unit.shell_since if unit.shell else event.loop - item.time
            self._start(name, began, event.loop, event.type)
        unit.type, unit.shell = name, None

    def _die(self, unit: _Unit, event: tracker.Died) -> None:
        unit.dead = True
        at_home = any(dist(event.place, base) <= HOME_RADIUS for base in self._bases.values())
        # Until a base that flew is placed, an SCV that dies is taken to have been mining there.
        at_home |= bool(self._landed) and (unit.type, unit.owner) == ("SCV", self._player)
        ground = "home" if at_home else self._ground_abroad(event.place)
        self._enemy_bases.pop(event.tag, None)
        self._bases.pop(event.tag, None)
        self._landed = [tag for tag in self._landed if tag != event.tag]
        if unit.group not in ("units", "buildings"):
            return
        # Morphs have no killer, and what is cancelled or expires is killed by its owner.
        exploded = unit.type == "Baneling" and event.killing_player == unit.owner
        killer = self._units.get(event.killer) if event.killer else None
        by = SENT_BY.get(killer.type, killer.type) if killer and killer.owner != unit.owner else ""
        by = by if by in TYPES else ""
        casualty = Casualty(type=unit.type, at_home=at_home, place=event.place, by=by)
        if unit.owner == self._player and (exploded or event.killing_player in self._opponents):
            self.updates[event.loop].losses.append(casualty)
            self.deaths.append(Death(event.loop, unit.type, by, ground, event.place))
        elif unit.owner == self._player and unit.step and not unit.finished:
            self.started.remove(unit.step)
        # With allies about, a Baneling may have blown up on one of them.
        elif unit.owner in self._opponents and (
            event.killing_player == self._player or (exploded and self._alone)
        ):
            self.updates[event.loop].kills.append(casualty)

    def _ground_abroad(self, place: Place) -> Ground:
        near = any(dist(place, base) <= HOME_RADIUS for base in self._enemy_bases.values())
        return "away" if near else "field"

    def _research(self, event: tracker.Researched) -> None:
        if event.player != self._player or not is_research(event):
            return
        known = UPGRADES.get(event.upgrade)
        name, took = (known.name, known.time) if known else (OTHER_RESEARCH, _USUAL_RESEARCH)
        if known:
            took = self.boosts.took(known.needs[0], None, event.loop, took)
            self.started.append(Started(max(event.loop - took, 1), name))
        self._post(max(event.loop - took, 0), "pending", name, +1)
        self._post(event.loop, "pending", name, -1)
        self._post(event.loop, "upgrades", event.upgrade, +1)

    def _start(
        self, name: str, began: int, done: int, tracked_as: str, place: Place | None = None
    ) -> Started | None:
        began = max(began, min(done, 1))  # only what the game hands out dates from loop 0
        self._post(began, "started", name, +1)
        self._post(began, "pending", name, +1)
        self._post(done, "pending", name, -1)
        self.first_made.setdefault(name, done)
        if not began:
            return None
        self.started.append(step := Started(began, tracked_as, place))
        return step

    def _count(self, unit: _Unit, loop: int, sign: int) -> None:
        if unit.owner != self._player or unit.group is None or unit.dead or unit.shell:
            return
        self._post(loop, unit.group if unit.finished else "pending", unit.type, sign)
        item = TYPES.get(unit.type)
        if unit.finished and item and item.role in ("base", "defence"):
            if sign > 0:
                unit.site = len(self.sites)
                self.sites.append(Site(unit.type, unit.place, loop))
            elif unit.site is not None:
                self.sites[unit.site] = self.sites[unit.site]._replace(until=loop)
        # The replay keeps a Drone alive until the building that it became is finished.
        if not unit.finished and item and item.is_building and item.race == "Zerg":
            self._post(loop, "units", "Drone", -sign)

    def _post(self, loop: int, group: Group, name: str, change: int) -> None:
        self.updates[loop].changes.append((group, name, change))


def is_research(event: tracker.Researched) -> bool:
    """Skins and sprays are recorded as upgrades too."""
    return event.loop > 0 and not event.upgrade.startswith("Spray")


def _group_for(name: str, event: tracker.Appeared) -> Group | None:
    if event.ability.startswith("Hallucination") or name in UNCOUNTED:
        return None
    if name == LARVA:
        return "larvae"
    if name in TYPES:
        return "buildings" if TYPES[name].is_building else "units"
    # A type from a newer patch is told from an effect by how it was made.
    if not event.finished:
        return "buildings"
    return "units" if "Train" in event.ability or "Morph" in event.ability else None
