"""What advisors and commentators keep of each game."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from quarkmind.model.durable import Cooldown
from quarkmind.model.game.advice import Lean
from quarkmind.model.game.hindsight import Build
from quarkmind.model.game.moments import Tier
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import MANY_PER_GAME, ONE_PER_GAME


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


@dataclass(frozen=True)
class RemarkTables:
    stories: Annotated[Table[Story], ONE_PER_GAME]
    outlines: Annotated[Table[Outline], ONE_PER_GAME]
    commentary_cooldowns: Annotated[Table[Cooldown], MANY_PER_GAME]
    advisories: Annotated[Table[AdvisoryState], ONE_PER_GAME]
    advisory_cooldowns: Annotated[Table[Cooldown], MANY_PER_GAME]
