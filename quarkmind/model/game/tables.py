"""The game processor's tables. Its key is the player's account."""

from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.durable import Deadline
from quarkmind.model.game.advice import Commitment, Compliance, Pace, Question
from quarkmind.model.game.agent import Campaign
from quarkmind.model.game.moments import Intel, MomentState, SummaryState
from quarkmind.model.game.remarks import AdvisoryState, CommentaryState
from quarkmind.model.game.review import Briefing, DrillSheet, Game, PastGame, Scorecard
from quarkmind.model.game.trust import Chance, Trust
from quarkmind.model.table import StoredAs, Table


@dataclass(frozen=True)
class GameTables:
    # Rows of a game in progress. Their names are its id, or start with its id and a slash.
    games: Table[Game]
    deadlines: Table[Deadline]
    intel: Table[Intel]
    moments: Annotated[Table[MomentState], StoredAs("watches")]
    summaries: Annotated[Table[SummaryState], StoredAs("chronicles")]
    scorecards: Table[Scorecard]
    paces: Table[Pace]
    commitments: Table[Commitment]
    questions: Table[Question]
    compliance: Table[Compliance]
    commentary: Annotated[Table[CommentaryState], StoredAs("booths")]
    campaigns: Table[Campaign]
    advisories: Annotated[Table[AdvisoryState], StoredAs("councils")]

    # Rows that last from game to game.
    trust: Table[Trust]
    chances: Table[Chance]
    briefings: Table[Briefing]
    drills: Table[DrillSheet]
    history: Table[PastGame]
