"""What one player knows at one loop. Replays and running games give the same frames."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from pydantic import Field

from quarkmind.model.game.catalog import Counts, Race
from quarkmind.model.game.hindsight import Hindsight, Point
from quarkmind.model.record import Event, Record

Result: TypeAlias = Literal["win", "loss", "tie", "unknown"]
CoachName: TypeAlias = Literal["commander", "rally", "instructor", "mentor"]
Mode: TypeAlias = Literal["coach", "ai"]
Strategy: TypeAlias = Literal["adaptive", "early_pressure", "economic_expansion"]


class GameEvent(Event):
    game: str
    loop: int


class Player(Record):
    number: int
    name: str
    race: Race
    handle: str
    """The account, which stays the same when the name changes."""
    team: int
    human: bool = True
    league: int | None = None
    """The best that the account has reached, from 1 for Bronze to 7 for Grandmaster."""
    mmr: int | None = None


def is_off_record(opponents: Sequence[Player], resumed: bool) -> bool:
    """A game with no person on the other side, or a second try at one, is only practice."""
    return resumed or (bool(opponents) and not any(one.human for one in opponents))


class Setup(Record):
    """What is known before the first loop."""

    player: Player
    allies: tuple[Player, ...] = ()
    opponents: tuple[Player, ...] = ()
    map: str
    patch: tuple[int, ...]
    mode: Mode = "coach"
    """Who plays: a person with a coach, or the agent."""
    practice: bool = False
    """The game is the practice model, and its player is simulated."""
    narrated: bool = False
    """Someone follows the commentary, so it is worth a model's wording."""
    strategy: Strategy | None = None
    """The strategy that the agent was told to play."""
    live: bool = False
    """The game is running on the wall clock, so silence means that it was abandoned."""
    heard: bool = False
    """The player gets the advice while playing. Only then is it evidence about the coach."""
    coach: CoachName | None = None
    """The coach that the player asked for."""
    reviewed_at: int | None = None
    """When the player reads this replay's review, and so learns of its drills."""
    resumed: bool = False
    """It was taken up from a replay, part of the way through."""

    @property
    def off_record(self) -> bool:
        return is_off_record(self.opponents, self.resumed)

    @property
    def is_team_game(self) -> bool:
        return bool(self.allies) or len(self.opponents) > 1

    @property
    def one_on_one(self) -> bool:
        return len(self.opponents) == 1 and not self.allies

    @property
    def matchup(self) -> str:
        sides = ((self.player, *self.allies), self.opponents)
        return "v".join("".join(player.race[0] for player in side) for side in sides if side)


class Casualty(Record):
    type: str
    at_home: bool
    """It fell near one of the player's bases."""
    place: Point | None = None
    """The practice game has no map."""
    by: str = ""
    """The type that killed it, if the source tells."""


class Frame(GameEvent):
    type: Literal["frame"] = "frame"
    workers: int
    supply_used: float
    supply_cap: float
    minerals: int
    gas: int
    mineral_income: int = 0
    """Per minute on the game clock, as is `gas_income`."""
    gas_income: int = 0
    fresh: bool = True
    """Supply, bank and income were read on this loop. Replays hold them every 160 loops."""
    units: Counts
    """Finished and alive, as are `buildings`."""
    buildings: Counts
    started: Counts
    """Ever started, whatever became of them."""
    pending: Counts = Field(default_factory=dict)
    """Units, buildings and upgrades that are under way."""
    upgrades: tuple[str, ...] = ()
    research_known: bool = True
    """A replay shows only research that finished, so in its last minutes there may be more."""
    larvae: int = 0
    gates_recharging: int = 0
    next_base: int | None = None
    """The loop at which the first unfinished base is due."""
    losses: tuple[Casualty, ...] = ()
    """Since the frame before, as are `kills`. Morphs and cancelled buildings are not losses."""
    kills: tuple[Casualty, ...] = ()
    enemies: tuple[str, ...] = ()
    """Enemy types in sight. A replay gives only those that just killed or were killed."""
    attackers: tuple[str, ...] = ()
    """The enemy types that caused the losses."""
    sighted: Counts = Field(default_factory=dict)
    """How many of each enemy type are in sight. A replay gives none, and no `threat`."""
    threat: int = 0
    """The value of the enemy army that is in sight of the player's bases."""
    last_scouted: int | None = None
    """The last loop at which the player sent a unit or a scan to an enemy base. It is 0 for
    never, and None if the source cannot tell."""
    promised: int = 0
    """Minerals for buildings that a worker is still walking to."""
    playing: bool = True
    """False once the player has left a game that runs on."""
    setup: Setup | None = None
    """On the first frame only."""
    result: Result | None = None
    """On the last frame only."""
    hindsight: Hindsight | None = None
    """On a replay's first and last frames. It is taken off before the coach sees them."""
