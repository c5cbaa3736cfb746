"""What the coach notices in a game, from single moments up to its arc."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.catalog import Counts, count_role, value_of
from quarkmind.model.game.frame import GameEvent
from quarkmind.model.game.hindsight import Point
from quarkmind.model.record import Record

Tier: TypeAlias = Literal["crisis", "strategic", "economic"]
Posture: TypeAlias = Literal["building", "attacking", "defending"]

Theme: TypeAlias = Literal["under attack", "fighting", "held up", "skirmishing", "building up"]
"""What a phase was about, the gravest first."""

Centre: TypeAlias = tuple[float, float]

RANK: Mapping[Tier, int] = {"economic": 0, "strategic": 1, "crisis": 2}


class Moment(GameEvent):
    kind: str
    tier: Tier | None
    text: str
    subject: str | None = None
    """The type of unit or building that it is about, or the way that an army has shifted."""


class Summary(GameEvent):
    """A phase sums up moments, and an arc sums up phases."""

    level: Literal["phase", "arc"]
    since: int
    theme: str
    text: str


class Fight(Record):
    """A run of casualties in one place, with no lull in it. A raid is one that kills workers."""

    start: int
    end: int
    army_before: int
    place: Point | None = None
    """Of its first casualty."""
    centre: Centre | None = None
    """Of all its casualties, by value."""
    lost: Counts = Field(default_factory=dict)
    killed: Counts = Field(default_factory=dict)
    lost_to: Counts = Field(default_factory=dict)
    """The value that each enemy type killed. `killed_by` is the same for the player's types."""
    killed_by: Counts = Field(default_factory=dict)
    raiders: Counts = Field(default_factory=dict)
    """For each enemy type, how many of the workers' deaths it was there for."""
    value_at_home: int = 0
    """Of both sides' casualties."""
    lost_at_home: int = 0
    first_worker_lost: int | None = None
    """The loop, as is the next."""
    last_worker_lost: int | None = None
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
