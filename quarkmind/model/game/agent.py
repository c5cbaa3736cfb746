"""What the playing agent decides, and how that is judged."""

from typing import Literal, TypeAlias

from quarkmind.model.game.frame import GameEvent, Strategy

Place: TypeAlias = Literal["home", "centre", "enemy_base"]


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
