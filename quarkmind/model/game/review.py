"""A game from its briefing to its review, and the drills that lead to the next."""

from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.catalog import Counts, Race
from quarkmind.model.game.frame import CoachName, GameEvent, Player, Result, Setup
from quarkmind.model.game.moments import Fight
from quarkmind.model.record import Record

Measure: TypeAlias = Literal["seconds_blocked", "workers", "average_bank", "workers_lost"]
Measures: TypeAlias = dict[Measure, int]
"""A measure is left out when the game ended before its time."""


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
    """It was coached before, so there is nothing left to learn from it."""


class Briefing(GameEvent):
    """Opens a game: who coaches it, and why."""

    setup: Setup
    coach: CoachName
    reason: str


class Notice(GameEvent):
    text: str


class GameResult(GameEvent):
    result: Result


class Block(Record):
    start: int
    end: int
    held_up: int
    """Resources that came in meanwhile and were still unspent."""


class Scorecard(Record):
    """Running totals of one game."""

    starting_workers: int
    loop: int = 0
    blocked: bool = False
    blocks: tuple[Block, ...] = ()
    fights: tuple[Fight, ...] = ()
    workers_lost: int = 0
    stalled: int = 0
    """Loops without a worker in production, where one was wanted."""
    workers_short: float = 0
    """How many more there would be now, but for those gaps."""
    most_short: int = 0
    most_short_loop: int = 0
    worker_loops_missed: int = 0
    last_maxed: int | None = None
    bank_loops: int = 0
    """Unspent resources, summed over loops."""
    peak_bank: int = 0
    peak_bank_loop: int = 0
    measures: Measures = Field(default_factory=dict)

    @property
    def loops_blocked(self) -> int:
        return sum(block.end - block.start for block in self.blocks)


class Cost(Record):
    """Something that went wrong, priced roughly in resources so that it can be ranked."""

    title: str
    detail: str
    resources: int
    loop: int
    shows_in: Literal["Workers", "Supply", "Bank", "Army value"]


class PastGame(Record):
    game: str
    began: int
    loops: int
    race: Race
    matchup: str
    starting_workers: int
    result: Result
    coach: CoachName
    measures: Measures
    heard: bool = False

    def is_like(self, other: "PastGame") -> bool:
        """Measures compare only within a race, and between patches that start alike."""
        return (self.race, self.starting_workers) == (other.race, other.starting_workers)


class Drill(GameEvent):
    """A target for the next game. It is published when set, and again with its verdict."""

    id: str
    race: Race
    starting_workers: int
    coach: CoachName
    measure: Measure
    target: int
    by: int
    """The loop at which it is measured."""
    text: str
    last: int | None
    """The measure in the game that set it."""
    chance: float
    status: Literal["open", "met", "missed", "unplayed"] = "open"
    """It is unplayed when the next game ended before its time, or began unlike this one."""
    actual: int | None = None


class DrillSheet(Record):
    """The open drills of one race, with the game that set them."""

    game: str
    began: int
    given: int | None
    """When the player learned of them, if they did."""
    verdicts: tuple[Drill, ...]
    """On the drills before, by that same game."""
    drills: tuple[Drill, ...]

    def verdicts_of(self, game: str) -> tuple[Drill, ...]:
        return self.verdicts if game == self.game else ()


class Review(GameEvent):
    setup: Setup
    coach: CoachName
    result: Result
    repeat: bool
    scorecard: Scorecard
    costs: tuple[Cost, ...]
    """The dearest first."""
    trend: tuple[PastGame, ...]
    """The player's comparable games, up to this one."""
    verdicts: tuple[Drill, ...] = ()
    drills: tuple[Drill, ...] = ()


class Opening(Record):
    player: Player
    steps: tuple[tuple[int, str], ...]
    """The loop at which each building was started, and its type."""


class Hindsight(Record):
    """What the replay knows and the player did not. It never enters the pipeline."""

    openings: tuple[Opening, ...]
    fight: Fight | None
    own_army: Counts
    enemy_army: Counts
