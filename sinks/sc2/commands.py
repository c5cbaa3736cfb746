"""Carries out the agent's actions in a running game: picks the units, and the ground."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from math import dist
from typing import Any, TypeAlias

from s2clientprotocol import error_pb2, raw_pb2
from sc2.ids.ability_id import AbilityId

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.game.advice import Action, Place
from quarkmind.model.game.catalog import TYPES, Item, fold
from quarkmind.model.game.frame import Setup

Point: TypeAlias = tuple[float, float]

_BASE_RADIUS = 12
_CLEAR_OF_MINERALS = 7
_LOT = (7, 5)  # room for a building, its add-on and a lane


class UnitCommander:
    """`ask` sends one request to the game. Each call acts on the observation that it is given."""

    def __init__(
        self, ask: Callable[..., Awaitable[Any]], setup: Setup, info: Any, data: Any
    ) -> None:
        if setup.mode != "ai":
            raise QuarkMindError("only the agent may act in a game")
        self._ask = ask
        self._names = {unit.unit_id: fold(unit.name) for unit in data.units}
        self._abilities = {unit.name: unit.ability_id for unit in data.units}
        self._builds = {self._abilities.get(n) for n, item in TYPES.items() if item.is_building}
        self._minerals = {unit.unit_id for unit in data.units if unit.has_minerals}
        self._geysers = {unit.unit_id for unit in data.units if unit.has_vespene}
        self._enemy_base = next(((p.x, p.y) for p in info.start_raw.start_locations), (0.0, 0.0))
        self._home: Point | None = None
        self._army_at: Place = "home"
        self._units: Sequence[Any] = ()
        self._commands: list[dict[str, Any]] = []

    async def carry_out(self, actions: Sequence[Action], observation: Any) -> None:
        """Also sends idle workers to mine, and new units after the army."""
        self._units, self._commands = observation.raw_data.units, []
        if not (bases := self._own("base")):
            return
        self._home = home = self._home or _at(bases[0])
        for action in actions:
            if action.item:
                await self._make(TYPES[action.item], action.count, home)
            elif action.to and action.kind == "scout":
                for worker in self._free_workers()[:1]:
                    self._order([worker], AbilityId.MOVE.value, self._point(action.to, home))
            elif action.to:
                self._army_at = action.to
                ability = AbilityId.MOVE if action.to == "home" else AbilityId.ATTACK
                self._order(self._own("army"), ability.value, self._point(action.to, home))
        self._do_chores(bases, home)
        if self._commands:
            raw = [{"action_raw": {"unit_command": command}} for command in self._commands]
            await self._ask(action={"actions": raw})

    async def _make(self, item: Item, count: int, home: Point) -> None:
        ability = self._abilities.get(item.name, 0)
        if maker := item.producer or (item.needs[0] if item.role == "addon" else None):
            idle = [
                u for u in self._own() if self._names.get(u.unit_type) == maker and not u.orders
            ]
            for building in idle[:count]:
                self._order([building], ability)
            return
        for worker in self._free_workers()[:1]:
            target = self._geyser() if item.role == "gas" else await self._site(item, ability, home)
            if target is not None:
                self._order([worker], ability, target)

    async def _site(self, item: Item, ability: int, home: Point) -> Point | None:
        """The game says which of the candidates are free."""
        points = list(self._near_new_minerals(home) if item.role == "base" else self._lots(home))
        asked = [{"ability_id": ability, "target_pos": {"x": x, "y": y}} for x, y in points]
        answers = (await self._ask(query={"placements": asked})).placements if asked else ()
        free = (p for p, a in zip(points, answers, strict=False) if a.result == error_pb2.Success)
        return next(free, None)

    def _lots(self, home: Point) -> Iterator[Point]:
        avoided = [_at(u) for u in self._units if u.unit_type in self._minerals | self._geysers]
        taken = [(p["x"], p["y"]) for c in self._commands if (p := c.get("target_world_space_pos"))]
        taken += [_xy(o.target_world_space_pos) for u in self._own("worker") for o in u.orders]
        for lot in _grid(home, *_LOT, reach=5):
            clear = all(dist(lot, place) >= _CLEAR_OF_MINERALS for place in avoided)
            if clear and all(dist(lot, place) > 2 for place in taken):
                yield lot

    def _near_new_minerals(self, home: Point) -> list[Point]:
        bases = [_at(unit) for unit in self._units if self._role(unit) == "base"]
        fields = [_at(unit) for unit in self._units if unit.unit_type in self._minerals]
        unmined = [f for f in fields if all(dist(f, base) > _BASE_RADIUS for base in bases)]
        if not unmined:
            return []
        nearest = min(unmined, key=lambda field: dist(field, home))
        xs, ys = zip(*(f for f in unmined if dist(f, nearest) <= _BASE_RADIUS), strict=True)
        return _grid((sum(xs) // len(xs) + 0.5, sum(ys) // len(ys) + 0.5), 1, 1, reach=8)

    def _geyser(self) -> int | None:
        built = {_at(unit) for unit in self._units if self._role(unit) == "gas"}
        free = (u for u in self._units if u.unit_type in self._geysers and _at(u) not in built)
        bases = self._own("base")
        ours = (u for u in free if any(dist(_at(u), _at(b)) <= _BASE_RADIUS for b in bases))
        return next((unit.tag for unit in ours), None)

    def _do_chores(self, bases: list[Any], home: Point) -> None:
        for refinery in self._own("gas"):
            if refinery.assigned_harvesters < refinery.ideal_harvesters:
                miners = [w for w in self._free_workers() if self._mines(w)]
                self._order(miners[:1], AbilityId.HARVEST_GATHER.value, refinery.tag)
        spare = Counter({_at(b): b.ideal_harvesters - b.assigned_harvesters for b in bases})
        ((emptiest, room),) = spare.most_common(1)
        crowded = [place for place, left in spare.items() if left < 0 < room]
        workers = self._free_workers()
        moving = [w for w in workers if not w.orders]
        moving += [
            w
            for w in workers
            if self._mines(w) and any(dist(_at(w), c) <= _BASE_RADIUS for c in crowded)
        ][:1]
        if fields := [unit for unit in self._units if unit.unit_type in self._minerals]:
            field = min(fields, key=lambda unit: dist(_at(unit), emptiest))
            self._order(moving, AbilityId.HARVEST_GATHER.value, field.tag)
        goal = self._point(self._army_at, home)
        stragglers = [u for u in self._own("army") if not u.orders and dist(_at(u), goal) > 6]
        self._order(stragglers, AbilityId.ATTACK.value, goal)

    def _point(self, place: Place, home: Point) -> Point:
        """Home is wherever it is attacked, and the enemy's base wherever it has buildings left."""
        enemies = [unit for unit in self._units if unit.alliance == raw_pb2.Enemy]
        if place == "home":
            bases = [_at(base) for base in self._own("base")]
            raiders = (
                _at(e) for e in enemies if any(dist(_at(e), b) <= 2 * _BASE_RADIUS for b in bases)
            )
            return next(raiders, min(bases, key=lambda base: dist(base, self._enemy_base)))
        if place == "centre":
            return (home[0] + self._enemy_base[0]) / 2, (home[1] + self._enemy_base[1]) / 2
        standing = [_at(e) for e in enemies if (item := self._item(e)) and item.is_building]
        return min(standing, key=lambda point: dist(point, home), default=self._enemy_base)

    def _order(self, units: Sequence[Any], ability: int, target: Point | int | None = None) -> None:
        command: dict[str, Any] = {"ability_id": ability, "unit_tags": [u.tag for u in units]}
        if isinstance(target, int):
            command["target_unit_tag"] = target
        elif target:
            command["target_world_space_pos"] = {"x": target[0], "y": target[1]}
        if units:
            self._commands.append(command)

    def _own(self, role: str | None = None) -> list[Any]:
        """Finished, and with no command from this turn."""
        busy = {tag for command in self._commands for tag in command["unit_tags"]}
        ready = (u for u in self._units if u.alliance == raw_pb2.Self and u.build_progress >= 1)
        free = (u for u in ready if u.tag not in busy or role == "base")
        return [unit for unit in free if role in (None, self._role(unit))]

    def _free_workers(self) -> list[Any]:
        engaged = self._builds | {AbilityId.MOVE.value, AbilityId.MOVE_MOVE.value}
        return [
            w for w in self._own("worker") if not any(o.ability_id in engaged for o in w.orders)
        ]

    def _mines(self, worker: Any) -> bool:
        fields = {unit.tag for unit in self._units if unit.unit_type in self._minerals}
        return any(order.target_unit_tag in fields for order in worker.orders)

    def _item(self, unit: Any) -> Item | None:
        return TYPES.get(self._names.get(unit.unit_type, ""))

    def _role(self, unit: Any) -> str | None:
        return item.role if (item := self._item(unit)) else None


def _xy(point: Any) -> Point:
    return point.x, point.y


def _at(unit: Any) -> Point:
    return _xy(unit.pos)


def _grid(centre: Point, across: int, down: int, reach: int) -> list[Point]:
    """The nearest first."""
    steps = range(-reach, reach + 1)
    points = ((centre[0] + across * x, centre[1] + down * y) for x in steps for y in steps)
    return sorted(points, key=lambda point: dist(point, centre))
