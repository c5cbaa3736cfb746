"""The game processor's tables. Its key is the player's account."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, get_type_hints

from quarkmind.model.durable import Cooldown, Due, Held, Panes, Pending, Timer, Uses
from quarkmind.model.game.advice import Commitment, Compliance, Question, WaitingMoments
from quarkmind.model.game.agent import Campaign
from quarkmind.model.game.ladder import LadderTables
from quarkmind.model.game.moments import Intel, MomentState, Period, SummaryState, Toll
from quarkmind.model.game.remarks import AdvisoryState, Outline, Story
from quarkmind.model.game.review import (
    Briefing,
    BuildSoFar,
    DrillSheet,
    Game,
    PastBuild,
    PastGame,
    Scorecard,
)
from quarkmind.model.game.trust import Chance, Trust
from quarkmind.model.table import StoredAs, Table


class PerGame(Enum):
    """Marks a table whose rows are deleted when their game ends."""

    ONE = auto()
    """A game's row is named by its id."""
    MANY = auto()
    """A game's rows are named by `row_name`."""


def row_name(game: str, part: str) -> str:
    """A game's id may hold slashes, so `part` must not."""
    return f"{game}/{part}"


class GameFellSilent(Due):
    game: str


@dataclass(frozen=True)
class GameTables(LadderTables):
    games: Annotated[Table[Game], PerGame.ONE]
    deadlines: Annotated[Table[Timer[GameFellSilent]], PerGame.ONE]
    tolls: Annotated[Table[Panes[Toll]], PerGame.ONE]
    intel: Annotated[Table[Intel], PerGame.ONE]
    conditions: Annotated[Table[Held], PerGame.ONE]
    moments: Annotated[Table[MomentState], PerGame.ONE, StoredAs("watches")]
    phases: Annotated[Table[Panes[Period]], PerGame.ONE]
    arcs: Annotated[Table[Panes[Period]], PerGame.ONE]
    summaries: Annotated[Table[SummaryState], PerGame.ONE, StoredAs("chronicles")]
    scorecards: Annotated[Table[Scorecard], PerGame.ONE]
    builds_so_far: Annotated[Table[BuildSoFar], PerGame.ONE]
    waiting: Annotated[Table[WaitingMoments], PerGame.ONE, StoredAs("paces")]
    advice_cooldowns: Annotated[Table[Cooldown], PerGame.MANY]
    advice_rates: Annotated[Table[Uses], PerGame.ONE]
    commitments: Annotated[Table[Commitment], PerGame.MANY]
    compliance: Annotated[Table[Panes[Compliance]], PerGame.ONE]
    stories: Annotated[Table[Story], PerGame.ONE, StoredAs("booths")]
    outlines: Annotated[Table[Outline], PerGame.ONE]
    commentary_cooldowns: Annotated[Table[Cooldown], PerGame.MANY]
    campaigns: Annotated[Table[Campaign], PerGame.ONE]
    advisories: Annotated[Table[AdvisoryState], PerGame.ONE, StoredAs("councils")]
    advisory_cooldowns: Annotated[Table[Cooldown], PerGame.MANY]
    questions: Table[Pending[Question]]

    # Rows that last from game to game.
    trust: Table[Trust]
    chances: Table[Chance]
    briefings: Table[Briefing]
    drills: Table[DrillSheet]
    past_drills: Table[DrillSheet]
    history: Table[PastGame]
    builds: Table[PastBuild]

    def per_game(self) -> list[tuple[Table[Any], PerGame]]:
        return [
            (getattr(self, name), mark)
            for name, hint in get_type_hints(GameTables, include_extras=True).items()
            for mark in getattr(hint, "__metadata__", ())
            if isinstance(mark, PerGame)
        ]
