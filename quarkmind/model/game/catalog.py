"""The units, buildings and upgrades of the three races, read from `catalog.toml`."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Literal, TypeAlias, get_args

Race: TypeAlias = Literal["Terran", "Protoss", "Zerg"]
Role: TypeAlias = Literal[
    "worker", "supply", "army", "support", "base", "gas", "production", "tech", "defence", "addon"
]
Counts: TypeAlias = dict[str, int]
"""A number for each type. A type that is left out has none."""

MAX_SUPPLY = 200
LARVA = "Larva"
OTHER_RESEARCH = "Research"
"""Stands for an upgrade that is under way and that the catalog does not list."""


@dataclass(frozen=True)
class Item:
    """A unit, a building or an upgrade. `catalog.toml` explains the fields."""

    name: str
    race: Race
    is_building: bool
    role: Role
    label: str
    plural: str
    minerals: int
    gas: int
    time: int
    supply: float = 0
    provides: int = 0
    producer: str | None = None
    morph_of: str | None = None
    needs: Sequence[str] = ()
    batch: int = 1

    @property
    def value(self) -> int:
        return self.minerals + self.gas

    @property
    def fights(self) -> bool:
        return self.role in ("army", "support")


_DATA = tomllib.loads(files(__package__).joinpath("catalog.toml").read_text(encoding="utf-8"))
_MODE = re.compile(f"(?<=.)({'|'.join(_DATA['mode_suffixes'])})+$")


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def _read(section: str, role: Role) -> Iterator[tuple[str, Item]]:
    for race in get_args(Race):
        for name, row in _DATA[race][section].items():
            label = row.get("label", _spaced(name))
            fields = {"role": role, "label": label, "plural": f"{label}s"} | row
            minerals, gas = fields.pop("cost")
            is_building = section == "buildings"
            yield name, Item(name, race, is_building, minerals=minerals, gas=gas, **fields)


TYPES = dict(_read("units", "army")) | dict(_read("buildings", "tech"))
UPGRADES = dict(_read("upgrades", "tech"))
COCOONS = frozenset(_DATA["cocoons"])
UNCOUNTED = frozenset(_DATA["uncounted"])
SENT_BY: Mapping[str, str] = _DATA["sent_by"]
NEWEST_PATCH: tuple[int, ...] = tuple(_DATA["newest_patch"])


@lru_cache(maxsize=2048)
def fold(name: str) -> str:
    """The type of a unit, whatever mode it is in."""
    plain = _MODE.sub("", name)
    return str(_DATA["aliases"].get(plain, plain))


@lru_cache(maxsize=64)
def basic(race: Race, role: Role) -> Item:
    """The race's worker, or its plain base, supply or gas building."""
    return next(item for item in TYPES.values() if (item.race, item.role) == (race, role))


@lru_cache(maxsize=256)
def forms_of(name: str) -> tuple[str, ...]:
    """A building and those it can become, which still do its job."""
    later = [item.name for item in TYPES.values() if item.is_building and item.morph_of == name]
    return (name, *(form for morph in later for form in forms_of(morph)))


def label(name: str, count: int = 1) -> str:
    """What players call a type."""
    item = TYPES.get(name)
    if item is None:
        return _spaced(name)
    return item.label if count == 1 else item.plural


_VALUES = {name: item.value for name, item in TYPES.items()}


def value_of(counts: Mapping[str, int]) -> int:
    return sum([_VALUES.get(name, 0) * count for name, count in counts.items()])


def army_of(counts: Mapping[str, int]) -> Counts:
    return {name: n for name, n in counts.items() if name in TYPES and TYPES[name].fights}


def count_role(counts: Mapping[str, int], role: Role) -> int:
    return sum(n for name, n in counts.items() if name in TYPES and TYPES[name].role == role)
