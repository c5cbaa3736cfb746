"""Advisories and commentary. Both are STATUS: nobody has to follow them."""

from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.hindsight import Build
from quarkmind.model.game.moments import Tier
from quarkmind.model.record import Record

Lean: TypeAlias = Literal["press", "hold", "expand", "arm"]


class Remark(GameEvent):
    type: Literal["status"] = "status"
    id: str
    text: str
    worded_by: Literal["playbook", "model"] = "playbook"


class Advisory(Remark):
    advisor: str
    role: Tier
    moment: str
    lean: Lean
    known: str = ""
    """This and the next three are the parts of the assessment, in the playbook's words."""
    reading: str = ""
    option: str = ""
    risk: str = ""


class Commentary(Remark):
    commentator: str
    kind: Literal["reactive", "narrative"]
    hindsight: bool = False
    """It tells what a replay knows and the player did not."""


class OpenAdvisory(Record):
    """An advisory that has yet to be evaluated."""

    id: str
    advisor: str
    role: Tier
    loop: int
    dominance: float


class AdvisoryState(Record):
    """The advisors' part in one game."""

    open: tuple[OpenAdvisory, ...] = ()
    heard_from: dict[str, Tier] = Field(default_factory=dict)
    lean: Lean | None = None
    lean_until: int = 0


class Story(Record):
    """What the commentators have told of one game."""

    told: dict[str, str] = Field(default_factory=dict)
    """For each thread of the story, where they left it."""
    said: tuple[int, ...] = ()
    """A checksum of each sentence."""
    latest: tuple[str, ...] = ()
    """The last few lines."""
    waiting: tuple[str, ...] = ()
    """Sentences that came during a cooldown, and are too important to drop."""
    battles: int = 0
    battles_won: int = 0
    battles_lost: int = 0


class Outline(Record):
    """What a replay knows beyond its frames. Only the commentary reads it."""

    odds: tuple[tuple[int, int], ...]
    """Loops, each with the player's chance of winning in percent."""
    build: Build
    enemy_build: Build
