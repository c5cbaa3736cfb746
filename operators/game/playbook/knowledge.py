"""The coach's knowledge, read from the files in `data/`, and the next step that it gives."""

import tomllib
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from quarkmind.model.game.advice import WINDOW, Domain, Lean
from quarkmind.model.game.catalog import TYPES, UPGRADES, Item, Race, value_of
from quarkmind.model.game.clock import loops
from quarkmind.model.game.frame import CoachName
from quarkmind.model.game.moments import Tier
from quarkmind.model.record import Record
from quarkmind.operators.game.position import Position

Seconds = Annotated[int, BeforeValidator(loops)]
"""Written in seconds, and held in loops."""


class _Entry(Record):
    model_config = ConfigDict(extra="forbid")


class Play(_Entry):
    """`plays.toml` explains the fields."""

    when: tuple[str, ...]
    domain: Domain
    plan: str
    topic: str
    rest: Seconds
    say: dict[CoachName, tuple[str, ...]]
    window: int = WINDOW
    chance: float = 0.3
    pressing: bool = False
    general: bool = False
    backs_off: bool = True


class Step(_Entry):
    build: str
    workers: int
    why: str
    unless: tuple[str, ...] = ()
    army: tuple[str, ...] = ()
    worth: int = 0


class UpgradeLine(_Entry):
    levels: tuple[str, ...]
    army: tuple[str, ...]
    worth: int


class RacePlan(_Entry):
    """`races.toml` explains the fields."""

    first_unit: str
    first_scout: str
    scouts: dict[str, str]
    production: dict[str, int]
    detectors: tuple[str, ...]
    detection: tuple[str, ...]
    answers: dict[str, tuple[str, ...]]
    tech: tuple[Step, ...]
    upgrades: tuple[UpgradeLine, ...]


class Expansion(_Entry):
    when_full: Seconds
    when_mined_out: Seconds


class Coach(_Entry):
    style: str
    manner: str


class Advisor(_Entry):
    role: Tier
    manner: str


class View(_Entry):
    lean: Lean
    option: str
    risk: str


class SituationViews(_Entry):
    """`assessments.toml` explains the fields."""

    reading: str
    views: dict[str, View]


class RemarkLines(_Entry):
    """`commentary.toml` explains the fields."""

    lines: tuple[str, ...]
    rest: Seconds = 0
    keeps: bool = False
    hindsight: bool = False


class Commentator(_Entry):
    kind: str
    manner: str
    say: str


class Playbook(_Entry):
    plays: dict[str, Play]
    remedies: dict[str, str]
    coaches: dict[CoachName, Coach]
    advisors: dict[str, Advisor]
    assessments: dict[str, SituationViews]
    remarks: dict[str, RemarkLines]
    commentators: dict[str, Commentator]
    races: dict[Race, RacePlan]
    expansion: Expansion
    enemy_tech: frozenset[str]
    cloaked: frozenset[str]
    flying: frozenset[str]
    splash: frozenset[str]
    melee: frozenset[str]
    hits_air: frozenset[str]
    cannot_hit_ground: frozenset[str]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data", name).read_text(encoding="utf-8"))


PLAYBOOK = Playbook.model_validate(
    _read("plays.toml")
    | _read("races.toml")
    | _read("speakers.toml")
    | _read("assessments.toml")
    | _read("commentary.toml")
)


def next_tech(position: Position) -> Step | None:
    """The first step that is overdue and whose own requirements stand."""
    for step in PLAYBOOK.races[position.race].tech:
        if (
            position.frame.workers >= step.workers
            and not any(position.owned(name) for name in (step.build, *step.unless))
            and position.has_tech_for(TYPES[step.build])
            and (not step.army or _worth(position, step.army) >= step.worth)
        ):
            return step
    return None


def next_upgrade(position: Position) -> Item | None:
    """The first upgrade that can be started and that enough of the army would gain from."""
    done = position.frame.upgrades
    for line in PLAYBOOK.races[position.race].upgrades:
        upgrade = next((UPGRADES[name] for name in line.levels if name not in done), None)
        if (
            upgrade
            and not position.pending(upgrade.name)
            and position.has_tech_for(upgrade)
            and _worth(position, line.army) >= line.worth
        ):
            return upgrade
    return None


def _worth(position: Position, types: tuple[str, ...]) -> int:
    return value_of({name: position.army.get(name, 0) for name in types})
