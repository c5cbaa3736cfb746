"""What is kept for a game's review, and from it."""

from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.game.catalog import Counts, Race
from quarkmind.model.game.hindsight import Build
from quarkmind.model.game.review import Drill, PastBuild, Scorecard
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import ONE_PER_GAME


class BuildSoFar(Record):
    """A build order read from frames, for a game that has no replay."""

    started: Counts
    supply: int
    build: Build = ()


class DrillSheet(Record):
    """The drills of one race, with the game that set them."""

    game: str
    began: int
    given: int | None
    """When the player learned of them, if they did."""
    verdicts: tuple[Drill, ...]
    """On the drills before, by that same game."""
    drills: tuple[Drill, ...]


def sheet_name(race: Race, off_record: bool) -> str:
    """It can stand in "your next … game"."""
    return f"{race} practice" if off_record else race


@dataclass(frozen=True)
class ReviewTables:
    scorecards: Annotated[Table[Scorecard], ONE_PER_GAME]
    builds_so_far: Annotated[Table[BuildSoFar], ONE_PER_GAME]
    builds: Table[PastBuild]
    drills: Table[DrillSheet]
    past_drills: Table[DrillSheet]
