"""A player's record over the games in their history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from statistics import median
from typing import NamedTuple

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.measures import MEASURES, Measure
from quarkmind.model.game.review import Cause, CauseKind, Drill, PastGame
from quarkmind.model.game.wording import day
from quarkmind.model.record import FOREVER, NEVER, Record

RECENT_LOSSES = 10
TREND_GAMES = 20
_FEWEST_TO_COMPARE = 4


class Tally(Record):
    name: str
    wins: int
    losses: int
    other: int
    """Ties, and games without a result."""

    @property
    def score(self) -> str:
        return f"{self.wins}–{self.losses}"

    @property
    def share_won(self) -> str:
        """Of the games that were decided. It is empty if none was."""
        return f"{self.wins / (self.wins + self.losses):.0%}" if self.wins or self.losses else ""


class Loss(Record):
    began: int
    matchup: str
    opponent: str
    cause: Cause


class Trend(Record):
    race: Race
    measure: Measure
    values: tuple[int, ...]
    """The oldest first."""
    earlier: int | None
    """The median of the older half, if there are games enough for halves."""
    lately: int

    @property
    def compared(self) -> tuple[int, int]:
        """The medians of its halves or, with too few games for halves, its first and last."""
        if self.earlier is None:
            return self.values[0], self.values[-1]
        return self.earlier, self.lately


class Selection(NamedTuple):
    """Which games count."""

    matchup: str = ""
    """As a game has it, with X for any race."""
    since: int = NEVER
    until: int = FOREVER
    practice: bool = False

    def __str__(self) -> str:
        days = (("from", self.since, 0), ("to", self.until, 1))
        dates = (f"{word} {day(at - less)}" for word, at, less in days if NEVER < at < FOREVER)
        return " ".join(filter(None, ("practice" * self.practice, self.matchup, *dates)))

    def covers(self, game: PastGame) -> bool:
        """Whether it is practice or not."""
        fits = not self.matchup or fnmatchcase(game.matchup, self.matchup.replace("X", "[TPZ]"))
        return fits and self.since <= game.began < self.until


_ALL = Selection()


class Stats(Record):
    overall: Tally
    left_out: int
    """Practice games or, in a record of those, the others."""
    matchups: tuple[Tally, ...]
    """The most played first, as are the next four."""
    openings: tuple[Tally, ...]
    opponent_openings: tuple[Tally, ...]
    maps: tuple[Tally, ...]
    opponents: tuple[Tally, ...]
    losses: tuple[Loss, ...]
    """The latest that have a cause, the newest first."""
    mmr: dict[Race, tuple[int, ...]]
    trends: tuple[Trend, ...]

    @property
    def causes(self) -> list[tuple[CauseKind, int]]:
        """How many of `losses` each cause has, the commonest first."""
        return Counter(loss.cause.kind for loss in self.losses).most_common()


class PlayerHistory(Record):
    name: str
    games: tuple[PastGame, ...]
    """The oldest first."""
    drills: dict[str, tuple[Drill, ...]]
    """The open ones, by race."""


def on_record(games: Iterable[PastGame]) -> list[PastGame]:
    return [game for game in games if not game.off_record]


def stats_of(history: Iterable[PastGame], wanted: Selection = _ALL) -> Stats:
    covered = sorted(filter(wanted.covers, history), key=lambda game: (game.began, game.game))
    games = [game for game in covered if game.off_record == wanted.practice]
    duels = [game for game in games if not game.is_team_game]
    # An account is one opponent, under the name that it used last.
    names = {player.handle: player.name for game in games for player in game.opponents}
    by_opponent = _tallies(games, lambda game: [player.handle for player in game.opponents])
    losses = [
        Loss(
            began=game.began,
            matchup=game.matchup,
            opponent=game.opponents[0].name,
            cause=game.cause,
        )
        for game in reversed(games)
        if game.result == "loss" and game.cause and game.opponents
    ]
    by_race = {
        race: _without_team_games([game for game in games if game.race == race])
        for race in dict.fromkeys(game.race for game in games)
    }
    ratings = {race: [g.mmr for g in played if g.mmr] for race, played in by_race.items()}
    return Stats(
        overall=_tally("All", games),
        left_out=len(covered) - len(games),
        matchups=_tallies(games, lambda game: [game.matchup]),
        openings=_tallies(duels, lambda game: [game.opening]),
        opponent_openings=_tallies(duels, lambda game: [game.opponent_opening]),
        maps=_tallies(games, lambda game: [game.map]),
        opponents=tuple(tally.but(name=names[tally.name]) for tally in by_opponent),
        losses=tuple(losses[:RECENT_LOSSES]),
        mmr={race: tuple(values[-TREND_GAMES:]) for race, values in ratings.items() if values},
        trends=tuple(
            trend for played in by_race.values() for trend in trends_of(comparable(played))
        ),
    )


def _tallies(
    games: Sequence[PastGame], names: Callable[[PastGame], list[str]]
) -> tuple[Tally, ...]:
    groups = defaultdict(list)
    for game in games:
        for name in filter(None, names(game)):
            groups[name].append(game)
    ranked = sorted(groups, key=lambda name: (-len(groups[name]), -groups[name][-1].began))
    return tuple(_tally(name, groups[name]) for name in ranked)


def _tally(name: str, games: Sequence[PastGame]) -> Tally:
    results = Counter(game.result for game in games)
    wins, losses = results["win"], results["loss"]
    return Tally(name=name, wins=wins, losses=losses, other=len(games) - wins - losses)


def comparable(games: Sequence[PastGame]) -> list[PastGame]:
    """The latest of the games that compare with the last. Both lists have the oldest first."""
    games = _without_team_games(games)
    return [game for game in games if game.is_like(games[-1])][-TREND_GAMES:]


def _without_team_games(games: Sequence[PastGame]) -> Sequence[PastGame]:
    """Unless there are no others. They are played differently, and have their own MMR."""
    return [game for game in games if not game.is_team_game] or games


def trends_of(games: Sequence[PastGame]) -> Iterator[Trend]:
    for measure in MEASURES:
        if values := [game.measures[measure] for game in games if measure in game.measures]:
            half = len(values) // 2 if len(values) >= _FEWEST_TO_COMPARE else 0
            yield Trend(
                race=games[-1].race,
                measure=measure,
                values=tuple(values),
                earlier=round(median(values[:half])) if half else None,
                lately=round(median(values[half:])),
            )
