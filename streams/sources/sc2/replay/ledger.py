"""Books a replay's events from one player's side, leaving out what that player could not know."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import dist
from typing import Literal, TypeAlias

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
from quarkmind.model.game.frame import Casualty
from quarkmind.streams.sources.sc2.replay import tracker
from quarkmind.streams.sources.sc2.replay.tracker import Place, Tag

Book: TypeAlias = Literal["units", "buildings", "started", "pending", "upgrades", "larvae", "gates"]

HOME_RADIUS = 22
_GATE_RECHARGE = 480
_USUAL_RESEARCH = 2240
# A Baneling that explodes this close to the player's last casualty was seen by the player.
_FIGHT_RADIUS, _FIGHT_LOOPS = 15, 112


@dataclass
class Page:
    """All that happened on one loop."""

    changes: list[tuple[Book, str, int]] = field(default_factory=list)
    losses: list[Casualty] = field(default_factory=list)
    kills: list[Casualty] = field(default_factory=list)
    attackers: set[str] = field(default_factory=set)
    stats: tracker.Stats | None = None


@dataclass
class _Unit:
    type: str
    owner: int
    place: Place
    book: Book | None
    """None for what is never counted: hallucinations, summons, effects and scenery."""
    finished: bool
    shell: str | None = None
    """The cocoon or egg that it is in."""
    shell_since: int = 0
    dead: bool = False


def keep_ledger(
    events: Iterable[tracker.TrackerEvent], player: int, opponents: frozenset[int]
) -> dict[int, Page]:
    """The pages by loop. A trained unit's start is put its build time before its birth."""
    ledger = _Ledger(player, opponents)
    for event in events:
        ledger.enter(event)
    return dict(sorted(ledger.pages.items()))


class _Ledger:
    def __init__(self, player: int, opponents: frozenset[int]) -> None:
        self.pages: defaultdict[int, Page] = defaultdict(Page)
        self._player = player
        self._opponents = opponents
        self._units: dict[Tag, _Unit] = {}
        self._bases: dict[Tag, Place] = {}
        self._last_casualty: tracker.Died | None = None

    def enter(self, event: tracker.TrackerEvent) -> None:
        if isinstance(event, tracker.Stats):
            if event.player == self._player:
                self.pages[event.loop].stats = event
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
        unit = _Unit(name, event.owner, event.place, _book_for(name, event), event.finished)
        self._units[event.tag] = unit
        self._count(unit, event.loop, +1)
        if unit.owner == self._player and unit.book in ("units", "buildings"):
            item = TYPES.get(name)
            took = item.time if item and event.finished else 0
            self._start(name, event.loop - took, event.loop)
            if item and item.role == "base":
                self._bases[event.tag] = event.place
            if item and item.producer == "Gateway" and not event.finished:
                self._post(event.loop, "gates", "recharging", +1)
                self._post(event.loop + _GATE_RECHARGE, "gates", "recharging", -1)

    def _change(self, unit: _Unit, event: tracker.Changed) -> None:
        name = fold(event.type)
        if name in COCOONS or name == "Egg":
            unit.shell, unit.shell_since = name, event.loop
            return
        item = TYPES.get(name)
        if item and item.morph_of == unit.type and unit.owner == self._player and unit.book:
            began = unit.shell_since if unit.shell else event.loop - item.time
            self._start(name, began, event.loop)
        unit.type, unit.shell = name, None

    def _die(self, unit: _Unit, event: tracker.Died) -> None:
        unit.dead = True
        at_home = any(dist(event.place, base) <= HOME_RADIUS for base in self._bases.values())
        self._bases.pop(event.tag, None)
        if unit.book not in ("units", "buildings"):
            return
        # Morphs have no killer, and what is cancelled or expires is killed by its owner.
        exploded = unit.type == "Baneling" and event.killing_player == unit.owner
        if unit.owner == self._player and (exploded or event.killing_player in self._opponents):
            page = self.pages[event.loop]
            page.losses.append(Casualty(type=unit.type, at_home=at_home))
            killer = self._units.get(event.killer) if event.killer else None
            if killer and killer.owner in self._opponents:
                page.attackers |= {SENT_BY.get(killer.type, killer.type)} & TYPES.keys()
            self._last_casualty = event
        elif unit.owner in self._opponents and (
            event.killing_player == self._player or (exploded and self._in_the_fight(event))
        ):
            self.pages[event.loop].kills.append(Casualty(type=unit.type, at_home=at_home))
            self._last_casualty = event

    def _in_the_fight(self, event: tracker.Died) -> bool:
        last = self._last_casualty
        if last is None or event.loop - last.loop > _FIGHT_LOOPS:
            return False
        return dist(event.place, last.place) <= _FIGHT_RADIUS

    def _research(self, event: tracker.Researched) -> None:
        if event.player != self._player or not event.loop or event.upgrade.startswith("Spray"):
            return  # skins and sprays are recorded as upgrades
        known = UPGRADES.get(event.upgrade)
        name, took = (known.name, known.time) if known else (OTHER_RESEARCH, _USUAL_RESEARCH)
        self._post(max(event.loop - took, 0), "pending", name, +1)
        self._post(event.loop, "pending", name, -1)
        self._post(event.loop, "upgrades", event.upgrade, +1)

    def _start(self, name: str, began: int, done: int) -> None:
        began = max(began, min(done, 1))  # only what the game hands out dates from loop 0
        self._post(began, "started", name, +1)
        self._post(began, "pending", name, +1)
        self._post(done, "pending", name, -1)

    def _count(self, unit: _Unit, loop: int, sign: int) -> None:
        if unit.owner != self._player or unit.book is None or unit.dead or unit.shell:
            return
        self._post(loop, unit.book if unit.finished else "pending", unit.type, sign)
        item = TYPES.get(unit.type)
        # The replay keeps a Drone alive until the building that it became is finished.
        if not unit.finished and item and item.is_building and item.race == "Zerg":
            self._post(loop, "units", "Drone", -sign)

    def _post(self, loop: int, book: Book, name: str, change: int) -> None:
        self.pages[loop].changes.append((book, name, change))


def _book_for(name: str, event: tracker.Appeared) -> Book | None:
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
