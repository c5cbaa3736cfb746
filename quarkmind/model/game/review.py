"""A game from its briefing to its review, and the drills that lead to the next."""

from typing import Literal, TypeAlias

from pydantic import ConfigDict, Field

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.fights import ReviewedFight
from quarkmind.model.game.frame import CoachName, GameEvent, Player, Result, Setup, is_off_record
from quarkmind.model.game.hindsight import Build
from quarkmind.model.game.measures import Measure, Measures
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.reference import Against
from quarkmind.model.record import Record

CauseKind: TypeAlias = Literal[
    "raid",
    "all_in",
    "tech",
    "fight",
    "base_trade",
    "failed_attack",
    "economy",
    "unspent",
    "left",
    "unclear",
]
Root: TypeAlias = Literal[
    "no_detection",
    "no_anti_air",
    "unscouted",
    "greed",
    "army_away",
    "undefended",
    "slow_pull",
    "static_defence",
    "poor_odds",
    "gamble",
    "upgrade_timing",
    "upgrades",
    "unspent",
    "workers",
    "expansion",
    "mining",
    "earlier_raids",
    "earlier_fights",
    "reinforcements",
    "good_odds",
    "even_odds",
    "left",
]
CostKind: TypeAlias = Literal["blocks", "worker_gaps", "bank", "workers_lost", "fight"]


class Briefing(GameEvent):
    """Opens a game: who coaches it, and why."""

    setup: Setup
    coach: CoachName
    reason: str


class Notice(GameEvent):
    text: str


class GameResult(GameEvent):
    result: Result


class Block(Record):
    start: int
    end: int
    held_up: int
    """Resources that came in meanwhile and were still unspent."""
    forced: bool = False
    """It began with supply over the cap, so with supply lost to the enemy."""
    planned: bool = False
    """An opening ran to the cap on purpose."""


class Scorecard(Record):
    """Running totals of one game."""

    # A review of format 2 has totals that are no longer kept, and must open whole.
    model_config = ConfigDict(extra="allow")

    starting_workers: int
    loop: int = 0
    blocked: bool = False
    blocks: tuple[Block, ...] = ()
    fights: tuple[Fight, ...] = ()
    """Those of any size, raids included, in the order that they began."""
    workers_lost: int = 0
    stalled: int = 0
    """Loops without a worker in production, where one was wanted."""
    workers_short: float = 0
    """How many more there would be now, but for those gaps."""
    most_short: int = 0
    most_short_loop: int = 0
    worker_loops_missed: int = 0
    last_maxed: int | None = None
    bank_loops: int = 0
    """Unspent resources, summed over loops."""
    peak_bank: int = 0
    peak_bank_loop: int = 0
    income_loops: int = 0
    """Income per minute, summed over the last `income_span` loops."""
    income_span: int = 0
    production_loops: int = 0
    """Buildings that make army, summed over loops, as are those of them in `idle_loops`."""
    idle_loops: int = 0
    first_scout: int | None = None
    """It is 0 until there is one, and None if the source cannot tell."""
    looks: int = 0
    last_look: int = 0
    measures: Measures = Field(default_factory=dict)

    @property
    def loops_blocked(self) -> int:
        return sum(block.end - block.start for block in self.blocks if not block.planned)


class Cost(Record):
    """Something that went wrong, priced roughly in resources so that it can be ranked."""

    title: str
    detail: str
    resources: int
    loop: int
    shows_in: Literal["Workers", "Supply", "Bank", "Army value"]
    kind: CostKind | None = None


class Odds(Record):
    loop: int
    win: float
    """The chance of winning, from both sides' state up to this loop."""


class Cause(Record):
    """Why a game was lost or won. Its kind is what befell the loser."""

    kind: CauseKind
    loop: int
    """When the game began to turn."""
    text: str
    """What happened, what led up to it, and any far heavier loss that followed."""
    end: int = 0
    """When the turn was over."""
    fight: int | None = None
    """The loop at which the fight that it names began. It may come after a slide's `end`."""
    root: Root | None = None
    """The decision behind it. It takes a replay."""
    lesson: str = ""
    """What the player could have changed, after a loss."""
    hindsight: bool = True
    """False if it rests on the player's own side alone, as in a live game."""


class Comparison(Record):
    """A measure beside the medians of other players of the race."""

    measure: Measure
    value: int
    peers: int | None = None
    above: int | None = None
    wins: int | None = None
    """Where the leagues give none, the median of the player's own wins, and of the opponents."""
    opponents: int | None = None


class Standing(Record):
    peers: str
    """Whom the player is compared with: a league, several, or all."""
    above: str | None
    comparisons: tuple[Comparison, ...]


class PastBuild(Record):
    wide = True

    game: str
    began: int
    result: Result
    starting_workers: int
    opening: str
    spent: int
    """On what was started in the first six minutes."""
    build: Build
    """Without workers."""


class PastGame(Record):
    game: str
    began: int
    loops: int
    race: Race
    matchup: str
    starting_workers: int
    result: Result
    coach: CoachName
    measures: Measures
    heard: bool = False
    map: str = ""
    opponents: tuple[Player, ...] = ()
    """Games reviewed before format 2 have neither these nor the fields below."""
    allies: tuple[Player, ...] = ()
    opening: str = ""
    """A phrase that can follow "opened with", as is `opponent_opening`."""
    opponent_opening: str = ""
    cause: Cause | None = None
    mmr: int | None = None
    opponent_measures: Measures = Field(default_factory=dict)
    untested: tuple[Measure, ...] = ()
    """Those of `measures` that are 0 only because the threat never came."""
    resumed: bool = False

    @property
    def off_record(self) -> bool:
        return is_off_record(self.opponents, self.resumed)

    @property
    def is_team_game(self) -> bool:
        # Older rows do not list their allies.
        return bool(self.allies) or len(self.matchup) > len("TvZ")

    def is_like(self, other: "PastGame") -> bool:
        """Measures compare within a race and a kind of game, on patches that start alike."""
        return (
            self.race == other.race
            and self.is_team_game == other.is_team_game
            and self.off_record == other.off_record
            and self.starting_workers == other.starting_workers
        )


class Drill(GameEvent):
    """A target for the next game. It is published when set, and again with its verdict."""

    id: str
    race: Race
    starting_workers: int
    coach: CoachName
    measure: Measure
    target: int
    by: int
    """The loop at which it is measured. 0 is the game's end."""
    text: str
    last: int | None
    """The measure in the game that set it."""
    chance: float
    status: Literal["open", "met", "missed", "unplayed"] = "open"
    """It is unplayed when the next game ended before its time, or began unlike this one."""
    actual: int | None = None
    follows_cause: bool = False
    """It is the remedy for what lost the game that set it."""
    follows_cost: bool = False
    """It is the remedy for what cost most in that game."""
    held: int = 0
    """For the first drill, how many games before that one had it as their first too."""
    off_record: bool = False
    """It is for the next practice game, and its verdict says nothing about the coach."""


class Replaced(Record):
    """Says that a later game set the open drills."""

    by_game_of: int
    """When that game began."""
    drills: tuple[Drill, ...]
    """What the game under review set in its time, or would have."""


class Place(Record):
    """Where a game stands in the player's history, by when it was played."""

    earlier: int = 0
    later: int = 0
    """Games of any race and patch, as is `earlier`."""
    following: tuple[PastGame, ...] = ()
    """The first of the later games that compare with it."""


class Review(GameEvent):
    setup: Setup
    coach: CoachName
    result: Result
    repeat: bool
    scorecard: Scorecard
    costs: tuple[Cost, ...]
    """The dearest first."""
    trend: tuple[PastGame, ...]
    """The player's comparable games, up to this one."""
    place: Place = Place()
    recorded_as: str | None = None
    verdicts: tuple[Drill, ...] = ()
    drills: tuple[Drill, ...] = ()
    """Those that are open."""
    replaced: Replaced | None = None
    cause: Cause | None = None
    """In a game of one against one that was won or lost."""
    odds: tuple[Odds, ...] = ()
    """Hindsight, so only from a replay of one against one, as are the opponent's fields."""
    fights: tuple[ReviewedFight, ...] = ()
    """Those of `scorecard`, with what the replay adds."""
    build: Build = ()
    opening: str = ""
    opponent_build: Build = ()
    opponent_opening: str = ""
    opponent_measures: Measures = Field(default_factory=dict)
    best: PastBuild | None = None
    """The player's best recent game of this matchup."""
    against: Against | None = None
    """If the player named a reference game."""
    standing: Standing | None = None
    notes: tuple[str, ...] = ()

    @property
    def own_drills(self) -> tuple[Drill, ...]:
        """Those that follow from this game, open or not."""
        return self.replaced.drills if self.replaced else self.drills

    @property
    def blamed(self) -> ReviewedFight | None:
        """The fight that the cause names."""
        loop = self.cause.fight if self.cause else None
        named = (fight for fight in self.fights if fight.loop == loop)
        return max(named, key=lambda fight: abs(fight.net_loss), default=None)

    @property
    def lost_by(self) -> int | None:
        """When the turn of a lost game was over."""
        return self.cause.end if self.cause and self.result == "loss" else None
