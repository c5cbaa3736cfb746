"""The case that the specialists share. Each reads the findings before it, and adds its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Literal

from quarkmind.model.game.advice import Lean, Place
from quarkmind.model.game.catalog import army_of, count_role, value_of
from quarkmind.model.game.frame import Frame, Strategy
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.analysis import FrameAnalysis, Game, gated
from quarkmind.operators.game.lifecycle import ONE_PER_GAME
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.remarks.tables import RemarkTables
from quarkmind.operators.stage import Operator, stage


class Campaign(Record):
    """The agent's state in one game."""

    strategy: Strategy
    army_at: Place = "home"
    """Where it was last sent."""
    set_out_with: int = 0
    next_scout: int = 0
    milestones: int = 0
    """How many have been passed."""


class Enemy(Record):
    """Scouting's finding: the least that the enemy has."""

    army: int
    bases: int
    production: int


class Stance(Record):
    """Strategy's finding: what to aim for now."""

    workers: int
    bases: int
    barracks: int
    tanks: bool
    attack_at: int
    """The army's value."""
    army_first: bool = False


class Need(IntEnum):
    """Lower is paid for first."""

    SUPPLY = 0
    DEFENCE = 1
    WORKERS = 2
    BASE = 3
    ARMY = 4
    PRODUCTION = 5


class Wish(Record):
    item: str
    count: int = 1
    need: Need
    by: Literal["economics", "tactics"]
    reason: str


class March(Record):
    kind: Literal["move", "scout"]
    to: Place
    reason: str


class Case(Record):
    game: Game
    frame: Frame
    campaign: Campaign
    enemy: Enemy
    lean: Lean | None
    """Of the latest advisory, while it stands."""
    stance: Stance | None = None
    wishes: tuple[Wish, ...] = ()
    marches: tuple[March, ...] = ()

    @property
    def position(self) -> Position:
        return Position(self.game.setup.player.race, self.frame)


@dataclass(frozen=True)
class AgentTables:
    campaigns: Annotated[Table[Campaign], ONE_PER_GAME]


@stage(emits=Case)
def open_case(agent: AgentTables, remarks: RemarkTables) -> Operator:
    """Open a case on each frame of a game that has a campaign, with what scouting knows.

    Scouting only observes: it asks for nothing and moves nothing. It keeps nothing here.
    """
    campaigns, advisories = agent.campaigns, remarks.advisories

    def brief(analysis: FrameAnalysis) -> Iterator[Record]:
        frame, campaign = analysis.frame, campaigns.get(analysis.game.id)
        if campaign is None or frame.result:
            return
        seen = analysis.intel.strength
        advised = advisories.get(frame.game)
        yield Case(
            game=analysis.game,
            frame=frame,
            campaign=campaign,
            enemy=Enemy(
                army=value_of(army_of(seen)),
                bases=count_role(seen, "base"),
                production=count_role(seen, "production"),
            ),
            lean=advised.lean if advised and frame.loop < advised.lean_until else None,
        )

    return gated("scouting", FrameAnalysis, brief, keep=True)
