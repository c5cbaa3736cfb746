"""What a replay knows of both sides, fog or no fog. Only the review may read it."""

from bisect import bisect_left, bisect_right
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from quarkmind.model.game.catalog import TYPES, Counts
from quarkmind.model.game.clock import LOOPS_PER_MINUTE
from quarkmind.model.record import Record

BUILD_KEPT_FOR = 10 * LOOPS_PER_MINUTE
HOME_RADIUS = 22
"""From a base, within which a place is at that base."""

Point: TypeAlias = tuple[int, int]
"""On the map, in the game's own units. A Marine shoots 5 of them."""
Ground: TypeAlias = Literal["home", "field", "away"]
"""Near the owner's bases, in between, or near an opponent's."""


class Sample(NamedTuple):
    """One side's statistics. Values are in minerals and gas together."""

    loop: int
    workers: int
    supply: float
    bank: int
    income: int
    """Per minute on the game clock."""
    army: int
    economy: int
    tech: int
    in_progress: int
    lost: int
    """So far in the game."""
    supply_cap: float = 0

    @property
    def worth(self) -> int:
        """All that stands on the map."""
        return self.army + self.economy + self.tech


class Death(NamedTuple):
    loop: int
    type: str
    killer: str
    """The enemy type that did it. It is empty if the replay does not tell."""
    ground: Ground
    place: Point | None = None


class Site(NamedTuple):
    """A finished base or static defence. A crawler that moved keeps the place where it was made."""

    type: str
    place: Point
    since: int
    until: int | None = None


class BuildStep(Record):
    loop: int
    """When it was started."""
    supply: int
    """In use just before."""
    name: str
    """A unit, a building or an upgrade, as the game names it."""
    proxy: bool = False
    """A building that was placed away from home, towards the enemy."""

    @property
    def is_worker(self) -> bool:
        return self.name in TYPES and TYPES[self.name].role == "worker"


Build: TypeAlias = tuple[BuildStep, ...]


class Side(Record):
    """One player's whole game. Each series is in order of time."""

    samples: tuple[Sample, ...]
    deaths: tuple[Death, ...]
    build: Build
    """Up to `BUILD_KEPT_FOR`, as are `injects`, `tumors` and `mules`."""
    first_made: dict[str, int]
    """The loop at which the first of each type appeared."""
    upgrades: tuple[tuple[int, str], ...]
    """When each was finished."""
    start: Point | None = None
    """Frames of format 2 have neither this nor the next three."""
    made: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """For each type of unit but workers, a loop for each that appeared. `gone` is their ends."""
    gone: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    sites: tuple[Site, ...] = ()
    injects: tuple[int, ...] = ()
    tumors: tuple[int, ...] = ()
    mules: tuple[int, ...] = ()
    chronos: tuple[int, ...] | None = None
    """None where the player's commands could not be read, as is `scouts`."""
    scouts: tuple[int, ...] | None = None
    """When a unit or a scan was sent to an enemy's main or natural base."""
    commands_until: int = 0
    """The loop up to which `chronos` and `scouts` are complete."""
    apm: int | None = None
    screens: tuple[int, ...] | None = None
    """When the camera went to another screen, up to `commands_until`."""
    recalls: tuple[tuple[int, ...], ...] | None = None
    """For each control group, when it was selected by its key."""

    def at(self, loop: int) -> Sample:
        """The latest sample by then."""
        index = bisect_right(self.samples, loop, key=lambda sample: sample.loop)
        return self.samples[max(index - 1, 0)]

    def units_before(self, loop: int) -> Counts:
        """Those that stood as this loop began, without workers."""
        counts = {
            name: bisect_left(times, loop) - bisect_left(self.gone.get(name, ()), loop)
            for name, times in self.made.items()
        }
        return {name: count for name, count in counts.items() if count > 0}

    def sites_before(self, loop: int) -> list[Site]:
        return [site for site in self.sites if site.since < loop <= (site.until or loop)]

    def lost_in(self, start: int, end: int) -> list[Death]:
        return [death for death in self.deaths if start <= death.loop <= end]


class Reference(Record):
    """One side of another game, which the player wants to be held to."""

    player: str
    title: str
    side: Side


class Hindsight(Record):
    wide = True

    own: Side
    enemy: Side | None = None
    """In a game of one against one."""
    notes: tuple[str, ...] = ()
    """What is unusual about the replay, and bears on the review."""
    reference: Reference | None = None
