"""A game in progress, what the stages hand one another about it, and which run in its mode."""

from collections.abc import Iterable, Mapping
from typing import Protocol, TypeVar

from pydantic import Field

from quarkmind.model.game.catalog import Counts
from quarkmind.model.game.clock import milliseconds
from quarkmind.model.game.frame import CoachName, Frame, Mode, Result, Setup
from quarkmind.model.game.hindsight import Hindsight
from quarkmind.model.game.moments import Fight, Moment, Posture
from quarkmind.model.record import NEVER, Record
from quarkmind.operators.stage import Handler, Operator, before, on

_BOTH: tuple[Mode, ...] = ("coach", "ai")

RUNS_IN: Mapping[str, tuple[Mode, ...]] = {
    "scouting": _BOTH,
    "moments": _BOTH,
    "summaries": _BOTH,
    "commentary": _BOTH,
    # The six action plugins
    "router": ("ai",),
    "adaptive": ("ai",),
    "early_pressure": ("ai",),
    "economic_expansion": ("ai",),
    "economics": ("ai",),
    "tactics": ("ai",),
    # The only way out for a game action
    "actions": ("ai",),
    "advisory": ("ai",),
    "evaluation": ("ai",),
    "milestones": ("ai",),
    "coaching": ("coach",),
    "compliance": ("coach",),
    "drills": ("coach",),
}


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
    fights: tuple[Fight, ...] = ()
    """Those that are going on. The one with the latest casualty comes last."""
    posture: Posture = "building"
    last_battle: int = 0
    last_attacked: int = NEVER
    """The last loop of a raid, or of real fighting at the player's bases."""
    last_defeat: Fight | None = None
    """The last battle or raid, if it cost more than it killed."""

    @property
    def fight(self) -> Fight | None:
        return self.fights[-1] if self.fights else None

    @property
    def raid(self) -> Fight | None:
        """The open fight in which a worker died last."""
        raids = (fight for fight in self.fights if fight.last_worker_lost)
        return max(raids, key=lambda fight: fight.last_worker_lost or 0, default=None)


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


class _OfAGame(Protocol):
    @property
    def game(self) -> Game: ...


R = TypeVar("R", bound=_OfAGame)


def runs(part: str, setup: Setup) -> bool:
    return setup.mode in RUNS_IN[part]


def gated(part: str, kind: type[R], handle: Handler[R], keep: bool = False) -> Operator:
    """`on`, or with `keep` `before`, in the part's modes. In another, the record just passes."""

    def gate(record: R) -> Iterable[object] | None:
        if runs(part, record.game.setup):
            return handle(record)
        return None if keep else (record,)

    return (before if keep else on)(kind, gate)
