"""Turns the game's observations into the frames that a replay gives."""

from collections import Counter
from collections.abc import Mapping
from math import dist
from typing import Any

from s2clientprotocol import data_pb2, raw_pb2
from s2clientprotocol import sc2api_pb2 as api

from quarkmind.model.game.catalog import (
    LARVA,
    OTHER_RESEARCH,
    TYPES,
    UNCOUNTED,
    UPGRADES,
    army_of,
    fold,
    value_of,
)
from quarkmind.model.game.frame import Casualty, Frame, Result
from quarkmind.model.game.hindsight import HOME_RADIUS
from quarkmind.streams.sources.sc2.live.roster import SHELLS, Roster, Seen, within_reach

_RESULTS: Mapping[int, Result] = {api.Victory: "win", api.Defeat: "loss", api.Tie: "tie"}
_IN_SIGHT = (raw_pb2.Visible, raw_pb2.Hidden)  # hidden is the shimmer of a cloaked or burrowed unit
_HARMLESS = {"Medivac", "Observer", "Overlord", "Overseer", "WarpPrism"}


class Observer:
    """Makes one frame of each observation of a game, in order."""

    def __init__(self, game: str, data: Any) -> None:
        self._game = game
        self._names = {unit.unit_id: fold(unit.name) for unit in data.units}
        self._buildings = {u.unit_id for u in data.units if data_pb2.Structure in u.attributes}
        priced = {fold(u.name) for u in data.units if u.mineral_cost or u.vespene_cost}
        self._counted = (priced | TYPES.keys()) - UNCOUNTED - SHELLS
        self._made_by = {
            unit.ability_id: fold(unit.name)
            for unit in data.units
            if unit.ability_id and fold(unit.name) in self._counted
        }
        self._upgrades = {upgrade.upgrade_id: upgrade.name for upgrade in data.upgrades}
        self._researched_by = {u.ability_id: u.name for u in data.upgrades if u.ability_id}
        self._armed = {fold(unit.name) for unit in data.units if unit.weapons} | {"Bunker"}
        self._roster = Roster()
        self._own = self._roster.units
        self._last_scouted = 0
        self._enemies: dict[int, Seen] = {}
        self._forms: dict[int, set[str]] = {}
        self._made: Counter[str] = Counter()
        self._begun: Counter[str] = Counter()
        self._started: Counter[str] = Counter()

    def frame(self, response: Any, at: int) -> Frame:
        observation = response.observation
        raw, common, loop = observation.raw_data, observation.player_common, observation.game_loop
        dead = set(raw.event.dead_units)
        real = [u for u in raw.units if not (u.is_hallucination or u.is_blip)]
        mine = [u for u in real if u.alliance == raw_pb2.Self and u.display_type in _IN_SIGHT]
        theirs = [(u, self._see(u)) for u in real if u.alliance == raw_pb2.Enemy]
        theirs = [(u, one) for u, one in theirs if one.type in self._counted]
        enemies = {u.tag: one for u, one in theirs if u.display_type in _IN_SIGHT}
        # A unit that fires from the high ground shows as a snapshot.
        glimpsed = {u.tag: one for u, one in theirs if not one.building}
        known = self._enemies | enemies
        shooters = [one for one in (known | glimpsed).values() if self._can_kill(one)]
        kills = [known[tag] for tag in raw.event.dead_units if tag in known]
        losses = self._track([unit for unit in mine if unit.tag not in dead], dead, shooters)
        self._enemies = {tag: one for tag, one in enemies.items() if tag not in dead}
        if any(one.building for one in enemies.values()):
            self._last_scouted = loop

        own = [one for one in self._own.values() if one.type in self._counted]
        training, walking, research = self._orders(mine)
        begun = self._made + training
        self._started += begun - self._begun  # what is cancelled was started all the same
        self._begun = begun
        rising = [one for one in own if one.progress < 1]
        due = [loop + round((1 - b.progress) * TYPES[b.type].time) for b in rising if _is_base(b)]
        score = observation.score.score_details
        results = {one.player_id: one.result for one in response.player_result}
        return Frame(
            at=at,
            game=self._game,
            loop=loop,
            workers=common.food_workers,
            supply_used=common.food_used,
            supply_cap=common.food_cap,
            minerals=common.minerals,
            gas=common.vespene,
            mineral_income=round(score.collection_rate_minerals),
            gas_income=round(score.collection_rate_vespene),
            units=Counter(one.type for one in own if one.progress >= 1 and not one.building),
            buildings=Counter(one.type for one in own if one.progress >= 1 and one.building),
            started=self._started,
            pending=Counter(one.type for one in rising) + training + walking + research,
            upgrades=tuple(self._upgrades.get(n, OTHER_RESEARCH) for n in raw.player.upgrade_ids),
            larvae=sum(one.type == LARVA for one in self._own.values()),
            next_base=min(due, default=None),
            losses=tuple(_casualty(one, _is_base(one) or self._at_home(one)) for one in losses),
            kills=tuple(_casualty(one, self._at_home(one)) for one in kills),
            enemies=tuple(sorted({one.type for one in (*enemies.values(), *kills)})),
            attackers=tuple(
                sorted({e.type for one in losses for e in within_reach(one, shooters)})
            ),
            last_scouted=self._last_scouted,
            sighted=Counter(one.type for one in enemies.values()),
            threat=value_of(army_of(Counter(e.type for e in enemies.values() if self._at_home(e)))),
            promised=sum(TYPES[name].minerals * n for name, n in walking.items() if name in TYPES),
            result=_RESULTS.get(results.get(common.player_id, 0), "unknown") if results else None,
        )

    def _see(self, unit: Any) -> Seen:
        return Seen(
            self._names.get(unit.unit_type, f"Type{unit.unit_type}"),
            (unit.pos.x, unit.pos.y),
            unit.build_progress,
            unit.unit_type in self._buildings,
            unit.health + unit.shield,
        )

    def _can_kill(self, one: Seen) -> bool:
        """The game lists no weapon for spellcasters, Banelings or Carriers."""
        return one.type in self._armed if one.building else one.type not in _HARMLESS

    def _track(self, mine: list[Any], dead: set[int], shooters: list[Seen]) -> list[Seen]:
        """Count what is new or has morphed, and return the losses."""
        present = {unit.tag: self._see(unit) for unit in mine}
        carried = {rider.tag: present[u.tag].place for u in mine for rider in u.passengers}
        self._counted |= {present[u.tag].type for u in mine if u.unit_type not in self._names}
        losses = self._roster.update(present, carried, sorted(dead), shooters)
        self._forms = {tag: self._forms.get(tag, set()) for tag in self._own}
        for tag, one in present.items():
            if one.type in self._counted and one.type not in self._forms[tag]:
                self._forms[tag].add(one.type)
                self._made[one.type] += 1
        return [one for one in losses if one.type in self._counted]

    def _orders(self, mine: list[Any]) -> tuple[Counter[str], Counter[str], Counter[str]]:
        """What is being trained or morphed, walked to, and researched. A queue is not a start."""
        training, walking, research = Counter[str](), Counter[str](), Counter[str]()
        sites = [one for one in self._own.values() if one.building and one.progress < 1]
        for unit in mine:
            maker = self._own.get(unit.tag)
            for order in unit.orders if maker else ():
                if upgrade := self._researched_by.get(order.ability_id):
                    research[upgrade if upgrade in UPGRADES else OTHER_RESEARCH] += 1
                name = self._made_by.get(order.ability_id)
                if name is None or maker is None or name == maker.type:  # a change of mode
                    continue
                item = TYPES.get(name)
                if item and item.is_building and not item.morph_of:
                    walking[name] += not maker.building
                elif order.progress > 0:
                    training[name] += item.batch if item else 1
        # An SCV keeps its order while it builds. The other races' workers do not.
        under_way = Counter(
            s.type for s in sites if s.type in TYPES and TYPES[s.type].race == "Terran"
        )
        return training, walking - under_way, research

    def _at_home(self, one: Seen) -> bool:
        bases = filter(_is_base, self._own.values())
        return any(dist(one.place, b.place) <= HOME_RADIUS for b in bases)


def _is_base(one: Seen) -> bool:
    return one.type in TYPES and TYPES[one.type].role == "base"


def _casualty(one: Seen, at_home: bool) -> Casualty:
    x, y = one.place
    return Casualty(type=one.type, at_home=at_home, place=(round(x), round(y)))
