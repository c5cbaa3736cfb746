"""A game in progress, and what the stages hand one another about it."""

from pydantic import Field

from quarkmind.model.game.catalog import Counts
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import CoachName, Frame, Result, Setup
from quarkmind.model.game.hindsight import Hindsight
from quarkmind.model.game.moments import Fight, Moment, Posture
from quarkmind.model.record import NEVER, Record


class Game(Record):
    """A game in progress."""

    id: str
    setup: Setup
    began: int
    loop: int
    coach: CoachName = "instructor"
    unknown: tuple[str, ...] = ()
    """The patch or the types that are newer than the playbook."""
    repeat: bool = False
    """It was coached before, or is older than all that a full history holds and so may have
    been. Nothing is learned from it."""
    recorded_as: str | None = None
    """Its id in the history, if it was there already. A game coached live has another there."""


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


class Losses(Record):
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


NO_INTEL = Intel()
"""Shared, as a plain default would be copied for every frame."""


class Began(Record):
    game: Game
    hindsight: Hindsight | None = None
    """A replay's, for its commentary."""


class FrameAnalysis(Record):
    """A frame on its way down the pipeline, with what the stages before have found in it."""

    game: Game
    frame: Frame
    recent_losses: tuple[Losses, ...] = ()
    """If the frame has casualties, those of its last few seconds, the oldest first."""
    intel: Intel = Field(default_factory=lambda: NO_INTEL)
    intel_before: Intel = Field(default_factory=lambda: NO_INTEL)
    fights_ended: tuple[Fight, ...] = ()
    raids_ended: tuple[Raid, ...] = ()
    moments: tuple[Moment, ...] = ()
    standing: tuple[str, ...] = ()
    """The kinds of earlier moments that still hold."""


class Ended(Record):
    game: Game
    result: Result
    abandoned: bool = False
    hindsight: Hindsight | None = None
    """A replay's, for its review."""

    @property
    def at(self) -> int:
        return self.game.began + milliseconds(self.game.loop)
