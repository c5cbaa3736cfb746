"""What the coach notices in a game, from single moments up to its arc."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.catalog import Counts, count_role, value_of
from quarkmind.model.game.frame import GameEvent
from quarkmind.model.record import NEVER, Record

Tier: TypeAlias = Literal["crisis", "strategic", "economic"]
Posture: TypeAlias = Literal["building", "attacking", "defending"]

Theme: TypeAlias = Literal["under attack", "fighting", "held up", "skirmishing", "building up"]
"""What a phase was about, the gravest first."""

RANK: Mapping[Tier, int] = {"economic": 0, "strategic": 1, "crisis": 2}


class Moment(GameEvent):
    kind: str
    tier: Tier | None
    text: str
    subject: str | None = None
    """The type of unit or building that it is about, or the way that an army has shifted."""


class Fight(Record):
    """A run of casualties with no lull in it."""

    start: int
    end: int
    army_before: int
    lost: Counts = Field(default_factory=dict)
    killed: Counts = Field(default_factory=dict)
    value_at_home: int = 0
    """Of both sides' casualties."""
    lost_at_home: int = 0
    first_worker_lost: int | None = None
    """The loop."""
    noted: tuple[str, ...] = ()
    """The kinds of moment that it has given."""

    @property
    def value_lost(self) -> int:
        return value_of(self.lost)

    @property
    def value_killed(self) -> int:
        return value_of(self.killed)

    @property
    def workers_lost(self) -> int:
        return count_role(self.lost, "worker")

    @property
    def at_home(self) -> bool:
        return 2 * self.value_at_home > self.value_lost + self.value_killed


class Raid(Record):
    """A run of the player's workers being killed."""

    start: int
    end: int
    lost: int = 0
    lost_at_home: int = 0
    attackers: Counts = Field(default_factory=dict)
    """For each enemy type, how many of the deaths it was there for."""

    @property
    def at_home(self) -> bool:
        return 2 * self.lost_at_home >= self.lost


class Toll(Record):
    """The casualties of a second or so, in resources."""

    lost: int = 0
    """Of the player's army."""
    killed: int = 0
    razed: int = 0
    """Enemy workers and buildings that were killed away from home."""
    at_home: int = 0
    """Both sides' casualties near the player's bases."""


class Intel(Record):
    """What the player has learned of the enemy."""

    seen: dict[str, int] = Field(default_factory=dict)
    """The loop at which each enemy type was last seen."""
    strength: Counts = Field(default_factory=dict)
    """The most of each enemy type seen at once, less those killed since."""
    killed: Counts = Field(default_factory=dict)
    fight: Fight | None = None
    posture: Posture = "building"
    last_battle: int = 0
    raid: Raid | None = None
    last_attacked: int = NEVER
    """The last loop of a raid, or of real fighting at the player's bases."""


class MomentState(Record):
    """What earlier frames of a game showed, for moments that compare with them."""

    bases_started: int = 0
    last_expansion: int = 0
    army_mark: int = 0
    """The army's value at its last shift."""
    peak_supply: float = 0
    ending: bool = False


class Summary(GameEvent):
    """A phase sums up moments, and an arc sums up phases."""

    level: Literal["phase", "arc"]
    since: int
    theme: str
    text: str


class Period(Record):
    """A phase or an arc that is still open."""

    since: int
    workers: int
    army: int
    parts: tuple[str, ...] = ()
    """The kinds of its moments, or the themes of its phases."""


class SummaryState(Record):
    """A game's latest arc."""

    last_arc: str = ""
    """Its text."""
    period: Period | None = None
    closed: int = NEVER
