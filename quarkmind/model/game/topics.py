"""The topics of the StarCraft II side. All are keyed by the player's account."""

from typing import Annotated

from pydantic import Discriminator, Tag

from quarkmind.model.game.advice import (
    Action,
    Advice,
    Advisory,
    Assessment,
    Commentary,
    Compliance,
    Outcome,
    Route,
)
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.ladder import LADDER_OUTPUTS
from quarkmind.model.game.moments import Moment, Summary
from quarkmind.model.game.review import Briefing, Drill, GameResult, Notice, Review
from quarkmind.model.llm import replies_in
from quarkmind.model.record import Tick
from quarkmind.model.topic import Topic


def _type_of(value: object) -> object:
    """Frames written by scripts need no `type`."""
    return value.get("type", "frame") if isinstance(value, dict) else None


FRAMES = Topic(
    "sc2.frames",
    Annotated[
        Annotated[Frame, Tag("frame")] | Annotated[Tick, Tag("tick")], Discriminator(_type_of)
    ],
)
BRIEFINGS = Topic("sc2.briefings", Briefing)
NOTICES = Topic("sc2.notices", Notice)
MOMENTS = Topic("sc2.moments", Moment)
SUMMARIES = Topic("sc2.summaries", Summary)
ADVICE = Topic("sc2.advice", Advice)
OUTCOMES = Topic("sc2.outcomes", Outcome)
COMPLIANCE = Topic("sc2.compliance", Compliance)
RESULTS = Topic("sc2.results", GameResult)
DRILLS = Topic("sc2.drills", Drill)
REVIEWS = Topic("sc2.reviews", Review)
COMMENTARY = Topic("sc2.commentary", Commentary)
ADVISORIES = Topic("sc2.advisories", Advisory)
ROUTES = Topic("sc2.routes", Route)
ACTIONS = Topic("sc2.actions", Action)
ASSESSMENTS = Topic("sc2.assessments", Assessment)

OUTPUTS = (
    BRIEFINGS,
    NOTICES,
    MOMENTS,
    SUMMARIES,
    ADVICE,
    OUTCOMES,
    COMPLIANCE,
    RESULTS,
    DRILLS,
    REVIEWS,
    COMMENTARY,
    ADVISORIES,
    ROUTES,
    ACTIONS,
    ASSESSMENTS,
    *LADDER_OUTPUTS,
)


GAME_REPLIES = replies_in("sc2.replies")
