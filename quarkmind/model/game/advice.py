"""Advice, the commitment that it opens, and how that ends."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from quarkmind.model.game.frame import CoachName, GameEvent
from quarkmind.model.game.moments import Tier
from quarkmind.model.game.remarks import Advisory, Commentary
from quarkmind.model.record import Record

Domain: TypeAlias = Literal["build", "military", "expand", "tech"]
Verdict: TypeAlias = Literal["endorsed", "challenged", "neutral", "superseded"]

WINDOW = 450
SHORTEST_WINDOW = 200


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


class Option(Record):
    """Advice that could be given, as fixed on the frame that prompted it."""

    advice: Advice
    baseline: int
    """How many of the check's subject had been started by then."""
    chance: float
    """How often the check is met when nobody hears the advice."""


class Commitment(Record):
    chosen: Option
    others: tuple[Option, ...] = ()
    """What a model may choose instead, until the advice is delivered."""
    known_types: tuple[str, ...] = ()
    """The types that a model's wording may name."""
    started: int = 0
    """Since the advice."""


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


class Question(Record):
    """A request to the model that is still unanswered."""

    id: str
    game: str
    purpose: str
    speaker: str = ""
    """The trust row of the agent that asks."""
    draft: Advisory | Commentary | None = None
    """What goes out unless the model words it better. Advice waits in its commitment."""
    due: int
    """The last loop at which its answer is of use."""


class Waiting(Record):
    """A moment that has not been advised on yet."""

    kind: str
    subject: str | None = None
    until: int


class WaitingMoments(Record):
    """A game's moments that wait for their turn, the newest first."""

    waiting: tuple[Waiting, ...] = ()
