"""One side's economy: mining, supply, build times and prerequisites, by the catalog's numbers."""

from collections import Counter, defaultdict

from quarkmind.model.game.catalog import MAX_SUPPLY, TYPES, Item, count_role, forms_of, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE

STEP = 32
"""Loops from one frame to the next."""

_MINERS_PER_BASE, _MINERS_PER_GEYSER, _GEYSERS_PER_BASE = 16, 3, 2
_MINERALS_A_MINUTE, _GAS_A_MINUTE = 56, 54  # for each worker
_CROWDED = 0.4  # of a full share, for the third worker on a patch


class Side:
    def __init__(self) -> None:
        self.minerals, self.gas = 50.0, 0.0
        self.workers = 12
        self.buildings = Counter({"CommandCenter": 1})
        self.started = Counter({"CommandCenter": 1, "SCV": self.workers})
        self.works: list[tuple[int, Item]] = []
        """What is under way, with the loop at which it is due."""
        self.squads: defaultdict[int, Counter[str]] = defaultdict(Counter)
        """The army, by its distance from home."""
        self.goal = 0
        self.scout: int | None = None
        """How far from home the scouting worker is."""
        self.wounds = 0.0
        """Damage taken that has not killed anything yet."""

    @property
    def army(self) -> Counter[str]:
        return sum(self.squads.values(), Counter())

    @property
    def army_value(self) -> int:
        return sum(map(value_of, self.squads.values()))

    @property
    def bases(self) -> int:
        return count_role(self.buildings, "base")

    @property
    def supply_cap(self) -> int:
        return min(sum(TYPES[b].provides * n for b, n in self.buildings.items()), MAX_SUPPLY)

    @property
    def supply_used(self) -> float:
        army = sum(TYPES[u].supply * n for squad in self.squads.values() for u, n in squad.items())
        return self.workers + army + sum(item.supply for _, item in self.works)

    @property
    def income(self) -> tuple[float, float]:
        """Minerals and gas a minute. A worker that builds or scouts does not mine."""
        building = sum(_takes_a_worker(item) for _, item in self.works)
        free = max(self.workers - building - (self.scout is not None), 0)
        on_gas = min(_MINERS_PER_GEYSER * self.buildings["Refinery"], free // 3)
        places = _MINERS_PER_BASE * self.bases
        miners = min(free - on_gas, places)
        crowd = min(free - on_gas - miners, places // 2)
        return (miners + _CROWDED * crowd) * _MINERALS_A_MINUTE, on_gas * _GAS_A_MINUTE

    def finished(self, name: str) -> int:
        return sum(self.buildings[form] for form in forms_of(name))

    def pending(self, name: str) -> int:
        return sum(item.name == name for _, item in self.works)

    def owned(self, name: str) -> int:
        return self.finished(name) + self.pending(name)

    def start(self, name: str, loop: int, count: int = 1) -> int:
        """Start as many as the rules allow, and say how many that was."""
        item = TYPES[name]
        was = TYPES.get(item.morph_of or "")
        minerals, gas = item.minerals - (was.minerals if was else 0), item.gas
        for done in range(count):
            if self.minerals < minerals or self.gas < gas or not self._has_means_for(item):
                return done
            self.minerals -= minerals
            self.gas -= gas
            self.works.append((loop + item.time, item))
            self.started[name] += 1
        return count

    def work(self, loop: int) -> None:
        """Mine for a step, and finish what is due."""
        minerals, gas = self.income
        self.minerals += minerals * STEP / LOOPS_PER_MINUTE
        self.gas += gas * STEP / LOOPS_PER_MINUTE
        finished = [item for due, item in self.works if due <= loop]
        self.works = [work for work in self.works if work[0] > loop]
        for item in finished:
            if item.morph_of and not self.buildings[item.morph_of]:
                continue  # it was destroyed meanwhile
            if item.morph_of:
                self.buildings[item.morph_of] -= 1
            if item.is_building:
                self.buildings[item.name] += 1
            elif item.role == "worker":
                self.workers += 1
            else:
                self.squads[0][item.name] += 1

    def _has_means_for(self, item: Item) -> bool:
        if item.race != "Terran" or not all(map(self.finished, item.needs)):
            return False
        if item.supply and self.supply_used + item.supply > self.supply_cap:
            return False
        if item.producer:
            busy = sum(item.producer in (w.producer, w.morph_of) for _, w in self.works)
            return busy < self.finished(item.producer) + self.buildings[f"{item.producer}Reactor"]
        if item.morph_of:
            return self.pending(item.name) < self.buildings[item.morph_of]
        if item.role == "gas" and self.owned(item.name) >= _GEYSERS_PER_BASE * self.bases:
            return False
        return self.workers > 0


def _takes_a_worker(item: Item) -> bool:
    return item.is_building and item.role != "addon" and not item.morph_of
