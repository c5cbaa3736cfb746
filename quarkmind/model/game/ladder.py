"""A ladder game as the client shows it, what the coach says during it, and how that went."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.frame import CoachName, GameEvent
from quarkmind.model.game.hindsight import Build
from quarkmind.model.record import Record
from quarkmind.model.topic import Topic

PromptKind: TypeAlias = Literal["build", "drill"]


class Entrant(Record):
    """All that the client tells of a player."""

    name: str
    race: Race | None
    """None for Random."""
    human: bool = True


class ChosenBuild(Record):
    """The opening of one of the player's own games, to be played again."""

    game: str
    title: str
    race: Race
    against: Race | None
    steps: Build


class MatchFound(GameEvent):
    """A game of one against one is loading, or was under way when the coach first looked."""

    type: Literal["found"] = "found"
    player: Entrant
    opponent: Entrant
    coach: CoachName | None = None
    """The coach that the player asked for."""
    drill_prompts: bool = False
    builds: tuple[ChosenBuild, ...] = ()


class ClockReading(GameEvent):
    """The game clock has moved. None comes during a pause, or while a replay is watched."""

    type: Literal["clock"] = "clock"
    heard: tuple[str, ...] = ()
    """The ids of the prompts that have reached the player since the reading before."""


class BriefingLine(Record):
    label: str
    text: str


class MatchBriefing(GameEvent):
    title: str
    lines: tuple[BriefingLine, ...]
    text: str
    """A shorter version, to be spoken."""


class Target(Record):
    """Start `count` of a type, of a role or of any "upgrade" between two loops."""

    name: str
    count: int = 1
    since: int
    until: int


class Prompt(GameEvent):
    type: Literal["command"] = "command"
    id: str
    coach: CoachName
    kind: PromptKind
    text: str
    targets: tuple[Target, ...]
    source: str


class TargetResult(Record):
    prompt: str
    kind: PromptKind
    target: Target
    outcome: Literal["endorsed", "challenged", "neutral"]
    usual: float | None
    """How often it is met in games without prompts. None if there are too few of those."""
    chance: float | None
    """The same with one success added, so that luck in a few games does not pass for influence."""


class PromptReport(GameEvent):
    """The prompts that were heard in a game, checked against its replay."""

    coach: CoachName
    results: tuple[TargetResult, ...]
    lines: tuple[BriefingLine, ...]


CLIENT = Topic("sc2.client", Annotated[MatchFound | ClockReading, Field(discriminator="type")])
MATCH_BRIEFINGS = Topic("sc2.match_briefings", MatchBriefing)
PROMPTS = Topic("sc2.prompts", Prompt)
PROMPT_REPORTS = Topic("sc2.prompt_reports", PromptReport)

LADDER_OUTPUTS = (MATCH_BRIEFINGS, PROMPTS, PROMPT_REPORTS)
