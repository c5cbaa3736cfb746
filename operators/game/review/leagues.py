"""How other players of a race do, league by league. `scripts/fit_review.py` makes the tables."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from statistics import median

from quarkmind.model.game.catalog import Race
from quarkmind.model.game.frame import Player
from quarkmind.model.game.measures import MEASURES, Measure, Measures
from quarkmind.model.game.review import Comparison, PastGame, Standing
from quarkmind.model.record import Record

STARTING_WORKERS = 12
"""Of the games that the tables are made from."""


class Band(Record):
    """One league, or neighbouring ones that have too few games apart."""

    name: str
    leagues: tuple[int, ...]
    players: int
    mmr: int | None
    medians: Measures


class RaceTable(Record):
    bands: tuple[Band, ...]
    """The lowest first."""
    everyone: Band
    best: Measures
    """What one game in fifty reaches."""
    spread: Measures
    """Between the quartiles."""


class Evidence(Record):
    """Whether a measure tracks skill."""

    winner_better: float
    """The share of games in which the winner did better at it."""
    games: int
    with_league: float
    """Its rank correlation with league, signed so that above zero is better with league."""
    players: int


class LeagueTables(Record):
    source: str
    races: dict[Race, RaceTable]
    evidence: dict[Measure, Evidence]


@cache
def shipped_tables() -> LeagueTables:
    return LeagueTables.from_json(files(__package__).joinpath("data/leagues.json").read_bytes())


def pace(starting_workers: int) -> float:
    """Roughly how far along a game is by a fixed time, beside those that the tables come from."""
    return (10 + starting_workers) / (10 + STARTING_WORKERS)


def bands_for(player: Player) -> tuple[Band, Band | None]:
    """The player's own band and the one above. With no league, MMR decides."""
    table = shipped_tables().races[player.race]
    places = [n for n, band in enumerate(table.bands) if player.league in band.leagues]
    if not places and player.mmr:
        gaps = {n: abs(band.mmr - player.mmr) for n, band in enumerate(table.bands) if band.mmr}
        places = sorted(gaps, key=gaps.__getitem__)
    if not places:
        return table.everyone, None
    return table.bands[places[0]], next(iter(table.bands[places[0] + 1 :]), None)


def standing(player: Player, trend: Sequence[PastGame]) -> Standing:
    """Of the last of `trend`. Where the leagues give no median, the player's own games do."""
    (peers, above), played = bands_for(player), trend[-1]
    wins = [game.measures for game in trend[:-1] if game.result == "win"]
    met = [game.opponent_measures for game in trend]

    def compared(measure: Measure, value: int) -> Comparison:
        alike = played.starting_workers == STARTING_WORKERS or not MEASURES[measure].follows_start
        if alike and measure in peers.medians:
            higher = above.medians.get(measure) if above else None
            return Comparison(
                measure=measure, value=value, peers=peers.medians[measure], above=higher
            )
        return Comparison(
            measure=measure,
            value=value,
            wins=_median(wins, measure),
            opponents=_median(met, measure),
        )

    return Standing(
        peers=peers.name,
        above=above.name if above else None,
        comparisons=tuple(compared(*pair) for pair in played.measures.items()),
    )


def _median(games: Sequence[Measures], measure: Measure) -> int | None:
    values = [measures[measure] for measures in games if measure in measures]
    return round(median(values)) if values else None
