"""Turns the game's observations into the frames that a replay gives."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import dist
from typing import Any, NamedTuple

from s2clientprotocol import data_pb2, raw_pb2
from s2clientprotocol import sc2api_pb2 as api

from quarkmind.model.game.catalog import (
    COCOONS,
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
from quarkmind.streams.sources.sc2.replay.ledger import HOME_RADIUS

_RESULTS: Mapping[int, Result] = {api.Victory: "win", api.Defeat: "loss", api.Tie: "tie"}
_REACH = 15  # nothing shoots from further
_SHELLS = COCOONS | {"Egg", LARVA}


class Seen(NamedTuple):
    type: str
    place: tuple[float, float]
    progress: float
    building: bool
    about_to_build: bool = False


class Observer:
    """Goes by tags: a unit in a transport or a refinery vanishes, and is alive all the same."""

    def __init__(self, game: str, data: Any) -> None:
        self._game = game
        self._names = {unit.unit_id: fold(unit.name) for unit in data.units}
        self._buildings = {u.unit_id for u in data.units if data_pb2.Structure in u.attributes}
        priced = {fold(u.name) for u in data.units if u.mineral_cost or u.vespene_cost}
        self._counted = (priced | TYPES.keys()) - UNCOUNTED - _SHELLS
        self._made_by = {
            unit.ability_id: fold(unit.name)
            for unit in data.units
            if unit.ability_id and fold(unit.name) in self._counted
        }
        self._upgrades = {upgrade.upgrade_id: upgrade.name for upgrade in data.upgrades}
        self._researched_by = {u.ability_id: u.name for u in data.upgrades if u.ability_id}
        self._own: dict[int, Seen] = {}
        self._enemies: dict[int, Seen] = {}
        self._forms: dict[int, set[str]] = {}
        self._made: Counter[str] = Counter()
        self._begun: Counter[str] = Counter()
        self._started: Counter[str] = Counter()

    def frame(self, response: Any, at: int) -> Frame:
        observation = response.observation
        raw, common, loop = observation.raw_data, observation.player_common, observation.game_loop
        real = [
            u for u in raw.units if u.display_type == raw_pb2.Visible and not u.is_hallucination
        ]
        mine = [unit for unit in real if unit.alliance == raw_pb2.Self]
        seen = ((u.tag, self._see(u)) for u in real if u.alliance == raw_pb2.Enemy)
        enemies = {tag: one for tag, one in seen if one.type in self._counted}
        near = self._enemies | enemies
        losses, kills = self._bury(raw.event.dead_units, near)
        self._enemies = enemies
        self._track(mine, set(raw.event.dead_units))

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
            losses=tuple(
                Casualty(type=one.type, at_home=_is_base(one) or self._at_home(one))
                for one in losses
            ),
            kills=tuple(Casualty(type=one.type, at_home=self._at_home(one)) for one in kills),
            enemies=tuple(sorted({one.type for one in (*enemies.values(), *kills)})),
            attackers=tuple(sorted({e.type for one in losses for e in _within_reach(one, near)})),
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
            any(order.ability_id in self._made_by for order in unit.orders[:1]),
        )

    def _track(self, mine: list[Any], dead: set[int]) -> None:
        present = {unit.tag: self._see(unit) for unit in mine if unit.tag not in dead}
        self._counted |= {self._see(u).type for u in mine if u.unit_type not in self._names}
        for tag, one in list(self._own.items()):
            # A Drone that has become a building is only reported dead when that is finished.
            spent = one.type in _SHELLS or (one.type == "Drone" and one.about_to_build)
            if tag not in present and spent:
                del self._own[tag]
                self._forms.pop(tag, None)
        for tag, one in present.items():
            forms = self._forms.setdefault(tag, set())
            if one.type in self._counted and one.type not in forms:
                forms.add(one.type)
                self._made[one.type] += 1
        self._own |= present

    def _bury(self, dead: Any, enemies: dict[int, Seen]) -> tuple[list[Seen], list[Seen]]:
        """The game names no killer. With no enemy near, a death is a morph or a cancellation."""
        losses, kills = [], [enemies[tag] for tag in dead if tag in enemies]
        for tag in dead:
            self._forms.pop(tag, None)
            one = self._own.pop(tag, None)
            if one and one.type in self._counted and any(_within_reach(one, enemies)):
                losses.append(one)
        return losses, kills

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


def _within_reach(one: Seen, enemies: dict[int, Seen]) -> Iterator[Seen]:
    return (enemy for enemy in enemies.values() if dist(one.place, enemy.place) <= _REACH)
