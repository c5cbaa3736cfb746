"""What is said and done in a game: advice, advisories, commentary and the agent's actions."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from quarkmind.model.game.frame import CoachName, GameEvent, Strategy
from quarkmind.model.game.moments import Tier
from quarkmind.model.record import Record

Domain: TypeAlias = Literal["build", "military", "expand", "tech"]
Verdict: TypeAlias = Literal["endorsed", "challenged", "neutral", "superseded"]

WINDOW = 450
SHORTEST_WINDOW = 200
Lean: TypeAlias = Literal["press", "hold", "expand", "arm"]
Place: TypeAlias = Literal["home", "centre", "enemy_base"]


class Check(Record):
    """Start `count` of a unit or a building within `window` loops."""

    unit: str | None = None
    building: str | None = None
    count: int = Field(ge=1)
    window: int = Field(WINDOW, ge=SHORTEST_WINDOW)

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.unit is None) == (self.building is None):
            raise ValueError("a check names a unit or a building, never both")
        return self

    @property
    def subject(self) -> str:
        return self.unit or self.building or ""


class Advice(GameEvent):
    type: Literal["command"] = "command"
    id: str
    coach: CoachName
    tier: Tier
    domain: Domain
    moment: str
    """The kind of moment that prompted it."""
    play: str
    """Its entry in the playbook."""
    text: str
    worded_by: Literal["playbook", "model"] = "playbook"
    check: Check | None


class Outcome(GameEvent):
    advice: str
    outcome: Verdict
    coach: CoachName
    play: str
    started: int
    """How many of the check's subject were started inside the window."""
    chance: float
    heard: bool


class Compliance(GameEvent):
    """A coach's outcomes over one game. It is published when the game ends."""

    coach: CoachName
    heard: bool
    endorsed: int = 0
    challenged: int = 0
    neutral: int = 0
    superseded: int = 0
    expected: float = 0
    """How many of the checked pieces would be endorsed by chance."""


class Remark(GameEvent):
    type: Literal["status"] = "status"
    id: str
    text: str
    worded_by: Literal["playbook", "model"] = "playbook"


class Advisory(Remark):
    advisor: str
    role: Tier
    moment: str
    lean: Lean
    known: str = ""
    """This and the next three are the parts of the assessment, in the playbook's words."""
    reading: str = ""
    option: str = ""
    risk: str = ""


class Commentary(Remark):
    commentator: str
    kind: Literal["reactive", "narrative"]
    hindsight: bool = False
    """It tells what a replay knows and the player did not."""


class Action(GameEvent):
    """Make `count` of an item, move the army to a place, or send a worker to look at one."""

    kind: Literal["make", "move", "scout"]
    item: str | None = None
    count: int = 1
    to: Place | None = None
    by: Literal["economics", "tactics"]
    reason: str


class Route(GameEvent):
    """The strategy for one game, and why."""

    strategy: Strategy
    reason: str


class Assessment(GameEvent):
    """A piece of evidence about the strategy or an advisor."""

    kind: Literal["advisory", "milestone", "result"]
    agents: tuple[str, ...]
    """Their rows in the trust table."""
    advisory: str | None = None
    score: float
    """Dominance at a milestone, its change after an advisory, or 1 for a win and -1 for a loss."""
    weight: float = 1
