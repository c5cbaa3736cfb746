"""The words and times of the prompts, read from `lines.toml`."""

import tomllib
from importlib.resources import files
from typing import Literal

from quarkmind.model.game.catalog import Role
from quarkmind.model.game.frame import CoachName
from quarkmind.model.record import Record


class Reminder(Record):
    """`lines.toml` explains the fields."""

    at: tuple[int, ...]
    do: str
    start: Role | Literal["upgrade"] | None = None
    count: int = 1
    goal: str = ""
    trouble: str = ""


class Lines(Record):
    build: dict[CoachName, tuple[str, ...]]
    remind: dict[CoachName, str]
    drills: dict[str, Reminder]


LINES = Lines.model_validate(
    tomllib.loads(files(__package__).joinpath("lines.toml").read_text(encoding="utf-8"))
)
