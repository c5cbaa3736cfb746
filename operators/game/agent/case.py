"""The case that the specialists share. Each reads the findings before it, and adds its own."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Literal

from quarkmind.model.game.agent import Campaign, Place
from quarkmind.model.game.catalog import army_of, count_role, value_of
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.remarks import AdvisoryState, Lean
from quarkmind.model.game.review import Game
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.modes import gated
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator, stage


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


@stage(emits=Case)
def open_case(campaigns: Table[Campaign], advisories: Table[AdvisoryState]) -> Operator:
    """Open a case on each frame of a game that has a campaign, with what scouting knows.

    Scouting only observes: it asks for nothing and moves nothing. It keeps nothing here.
    """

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
