"""A frame as a player would read it: what they have, and what they could start."""

from functools import cached_property
from math import ceil, floor

from quarkmind.model.game.catalog import (
    LARVA,
    MAX_SUPPLY,
    OTHER_RESEARCH,
    TYPES,
    UPGRADES,
    Counts,
    Item,
    Race,
    army_of,
    basic,
    count_role,
    forms_of,
    value_of,
)
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import Frame
from quarkmind.operators.game.phrases import number

WORKERS_PER_BASE = 16
WORKERS_PER_GEYSER = 3
ENOUGH_WORKERS = 66
"""Three full bases. Whether to go beyond is a matter of style."""
NEARLY_MAXED = 185
OPENING_SUPPLY = 30
"""Up to here, build orders run to the cap on purpose."""

_TIME_TO_ACT = loops(5)
_EXPANDS_FIRST_BY = loops(75)


class Position:
    def __init__(self, race: Race, frame: Frame) -> None:
        self.race = race
        self.frame = frame
        self.worker = basic(race, "worker")

    @property
    def words(self) -> dict[str, str]:
        """For templates. Supply is as the game shows it: an odd Zergling rounds it up."""
        frame, bases = self.frame, self.bases
        return {
            "supply": f"{ceil(frame.supply_used)}/{min(frame.supply_cap, MAX_SUPPLY):.0f}",
            "minerals": f"{frame.minerals:,}",
            "gas": f"{frame.gas:,}",
            "workers": str(frame.workers),
            "worker": self.worker.label,
            "worker_plural": self.worker.plural,
            "bases": f"{number(bases)} base{'s' * (bases != 1)}",
        }

    def finished(self, name: str) -> int:
        """Counting later forms: a Hive will do for a Lair."""
        frame = self.frame
        return frame.units.get(name, 0) + sum(frame.buildings.get(f, 0) for f in forms_of(name))

    def pending(self, name: str) -> int:
        return self.frame.pending.get(name, 0)

    def owned(self, name: str) -> int:
        return self.finished(name) + self.pending(name)

    @cached_property
    def army(self) -> Counts:
        return army_of(self.frame.units)

    @cached_property
    def army_value(self) -> int:
        return value_of(self.army)

    @cached_property
    def bases(self) -> int:
        return count_role(self.frame.buildings, "base")

    @property
    def bases_coming(self) -> int:
        return self.pending(basic(self.race, "base").name)

    @property
    def geysers(self) -> int:
        return count_role(self.frame.buildings, "gas")

    @property
    def mining_places(self) -> int:
        return WORKERS_PER_BASE * self.bases + WORKERS_PER_GEYSER * self.geysers

    @property
    def saturated(self) -> bool:
        return self.frame.workers >= self.mining_places - 3

    @property
    def queens_wanted(self) -> int:
        if self.race != "Zerg" or not self.finished("SpawningPool"):
            return 0
        return max(min(self.bases, 3) - self.owned("Queen"), 0)

    @property
    def workers_wanted(self) -> int:
        """How many more workers would have somewhere to mine."""
        places = self.mining_places + WORKERS_PER_BASE // 2 * self.bases_coming
        return min(places, ENOUGH_WORKERS) - self.frame.workers - self.pending(self.worker.name)

    @property
    def supply_room(self) -> float:
        return min(self.frame.supply_cap, MAX_SUPPLY) - self.frame.supply_used

    @property
    def supply_coming(self) -> int:
        """A base counts if it will finish before a new depot, pylon or overlord could."""
        provider, due = basic(self.race, "supply"), self.frame.next_base
        coming = provider.provides * self.pending(provider.name)
        if due is not None and due - self.frame.loop <= provider.time + _TIME_TO_ACT:
            coming += basic(self.race, "base").provides
        return coming

    @property
    def supply_needed(self) -> float:
        """What this income turns into supply while one depot, pylon or overlord is made."""
        return max(2, self.frame.mineral_income / 250)

    @property
    def blocked(self) -> bool:
        return self.frame.supply_cap < MAX_SUPPLY and self.supply_room <= 0

    @property
    def follows_opening(self) -> bool:
        """An opening runs to the cap on purpose, with its money spoken for or supply coming."""
        frame, provider = self.frame, basic(self.race, "supply")
        first_base = self.bases == 1 and frame.loop <= _EXPANDS_FIRST_BY
        saving = basic(self.race, "base").minerals if first_base else 2 * provider.minerals
        busy = self.supply_coming or self.bases_coming or frame.minerals < saving
        return frame.supply_used < OPENING_SUPPLY and bool(busy)

    @property
    def labs_idle(self) -> bool:
        busy = any(name in UPGRADES or name == OTHER_RESEARCH for name in self.frame.pending)
        return self.frame.research_known and not busy

    def idle(self, producer: str) -> int:
        """How many more units this kind of producer could start at once."""
        if producer == LARVA:
            return self.frame.larvae
        slots = self.finished(producer) + self.frame.buildings.get(f"{producer}Reactor", 0)
        forms = forms_of(producer)
        busy = sum(
            count
            for name, count in self.frame.pending.items()
            if (item := TYPES.get(name)) and (item.producer == producer or item.morph_of in forms)
        )
        recharging = self.frame.gates_recharging if producer == "Gateway" else 0
        return max(slots - max(busy, recharging), 0)

    def has_tech_for(self, item: Item) -> bool:
        if item.race != self.race or not all(self.finished(need) for need in item.needs):
            return False
        if item.producer:
            return bool(self.bases if item.producer == LARVA else self.finished(item.producer))
        if item.morph_of:
            return item.morph_of in self.frame.units or item.morph_of in self.frame.buildings
        return self.frame.workers > 0

    def affordable(self, item: Item) -> int:
        """With the bank as it stands, which is the figure that the player is shown."""
        frame, base = self.frame, TYPES.get(item.morph_of or "")
        minerals = item.minerals - (base.minerals if base else 0)
        gas = item.gas - (base.gas if base else 0)
        funds = (max(frame.minerals - frame.promised, 0), minerals), (frame.gas, gas)
        return min((have // price for have, price in funds if price), default=1)

    def can_start(self, item: Item) -> int:
        """How many could be started now, given tech, money, supply and free producers."""
        if not self.has_tech_for(item):
            return 0
        most = self.affordable(item)
        if item.supply:
            most = min(most, floor(self.supply_room / item.supply))
        if item.producer:
            most = min(most, self.idle(item.producer) * item.batch)
            labs = [self.finished(need) for need in item.needs if TYPES[need].role == "addon"]
            most = min([most, *(count - self.pending(item.name) for count in labs)])
        return max(most - most % item.batch, 0)
