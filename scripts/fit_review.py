"""Fit the review's two odds models and its league tables to folders of replays.

    python -m scripts.fit_review FOLDER... --source "where the games come from" [--out DIR]
    python -m scripts.fit_review FOLDER... --check

Only finished games between two people count, and each of them once. With --check nothing is
written, and the shipped model is judged on the games instead.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import correlation, median, quantiles
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from quarkmind.model.errors import InputError
from quarkmind.model.game.catalog import Race, army_of, value_of
from quarkmind.model.game.frame import Frame, Player
from quarkmind.model.game.hindsight import Side
from quarkmind.model.game.measures import LEAGUES, MEASURES, Measure, Measures
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.topics import REVIEWS
from quarkmind.operators.game.review import fights, leagues, odds
from quarkmind.operators.game.review.leagues import Band, Evidence, LeagueTables, RaceTable
from quarkmind.operators.game.review.player_side import PlayerSide
from quarkmind.runtime.embedded.driver import Driver
from quarkmind.streams.sources.sc2.replay.file import Recording, read_recording
from quarkmind.streams.sources.sc2.replay.folder import replays_under
from quarkmind.streams.sources.sc2.replay.frames import envelopes

FEWEST_GAMES = 30
_FOLDS = 5
_SHRINKAGE = 0.05
_SMALLEST_TRADE = 400
_FEWEST_IN_A_BAND, _FEWEST_FOR_A_MEDIAN = 20, 10
_MOST_PER_ACCOUNT = 12  # games, so that one keen player does not become a league

Array = NDArray[np.float64]


class Played(NamedTuple):
    player: Player
    side: Side
    measures: Measures
    starting_workers: int
    fights: Sequence[Fight]


class Game(NamedTuple):
    winner: Played
    loser: Played


def game_of(recording: Recording) -> Game | None:
    people = [player for player in recording.players if player.human]
    results = {recording.results[player.number]: player for player in people}
    if recording.resumed or len(recording.players) != 2 or results.keys() != {"win", "loss"}:
        return None
    return Game(_played(recording, results["win"]), _played(recording, results["loss"]))


def _played(recording: Recording, player: Player) -> Played:
    sent = list(envelopes(recording, player))
    with Driver() as driver:
        driver.run(sent)
        (review,) = driver.records(REVIEWS)
    last, card = sent[-1].value, review.scorecard
    assert isinstance(last, Frame) and last.hindsight
    return Played(player, last.hindsight.own, card.measures, card.starting_workers, card.fights)


def read_games(folders: Iterable[Path]) -> Iterator[Game]:
    for path in (path for folder in folders for path in replays_under(folder)):
        try:
            if game := game_of(read_recording(path)):
                yield game
        except InputError as error:
            print(f"Skipped {error}", file=sys.stderr)


def distinct(games: Iterable[Game]) -> list[Game]:
    """Both players save the same game, under different dates."""
    return list({(g.winner.side.build[:20], g.loser.side.build[:20]): g for g in games}.values())


def _inputs(game: Game) -> Array:
    winner, loser = game
    rows = odds.model_inputs(winner.side, loser.side, winner.player.race, loser.player.race)
    return np.array([inputs for _, inputs in rows])


def fit_weights(inputs: Sequence[Array]) -> Array:
    """Newton's method. Rows are from the winner's side, and each game weighs the same."""
    x = np.concatenate(inputs)
    weight = np.concatenate([np.full(len(rows), 1 / len(rows)) for rows in inputs])
    fitted = np.zeros(x.shape[1])
    for _ in range(12):
        win = _chances(x, fitted)
        curvature = (x.T * weight * win * (1 - win)) @ x + _SHRINKAGE * np.eye(len(fitted))
        fitted += np.linalg.solve(curvature, x.T @ (weight * (1 - win)) - _SHRINKAGE * fitted)
    return fitted


def _chances(inputs: Array, weights: Array) -> Array:
    chances: Array = 1 / (1 + np.exp(-inputs @ weights))
    return chances


def fit_odds(games: Sequence[Game], source: str) -> tuple[odds.OddsModel, list[Array]]:
    """The model, and each game's odds from a model that was fitted without it."""
    inputs = [_inputs(game) for game in games]
    folds = [
        fit_weights([rows for n, rows in enumerate(inputs) if n % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    weights = fit_weights(inputs).round(3).reshape(len(odds.FEATURES), -1).tolist()
    model = odds.OddsModel(
        source=source, games=len(games), weights=dict(zip(odds.FEATURES, weights, strict=True))
    )
    return model, [_chances(rows, folds[n % _FOLDS]) for n, rows in enumerate(inputs)]


def _trades(games: Sequence[Game]) -> Array:
    """A row for each fight between armies, from the side that lost less of its army."""
    rows = []
    for game in games:
        sides = [PlayerSide(one.side, one.player.race, is_reader=False) for one in game]
        for fight in game.winner.fights:
            lost, killed = (value_of(army_of(fallen)) for fallen in (fight.lost, fight.killed))
            if lost != killed and lost + killed >= _SMALLEST_TRADE:
                rows.append(np.sign(killed - lost) * np.array(fights.model_inputs(fight, *sides)))
    return np.array(rows, dtype=float).reshape(-1, len(fights.FEATURES))


def fit_fights(games: Sequence[Game], source: str) -> odds.OddsModel:
    trades = _trades(games)
    fitted = fit_weights(list(trades[:, None])) if len(trades) else np.zeros(len(fights.FEATURES))
    weights = dict(zip(fights.FEATURES, fitted.round(3)[:, None].tolist(), strict=True))
    return odds.OddsModel(source=source, games=len(games), weights=weights)


def calibration(winners_odds: Sequence[Array]) -> Iterator[str]:
    """How often the side that the odds favoured went on to win. Each game weighs the same."""
    said = np.concatenate(winners_odds)
    weight = np.concatenate([np.full(len(game), 1 / len(game)) for game in winners_odds])
    favourite, won = np.maximum(said, 1 - said), (said > 0.5) + (said == 0.5) / 2
    yield "| Odds of the favourite | Said | Won | Share of the time |\n|---|---|---|---|"
    for low in range(50, 100, 10):
        inside = weight * (np.minimum(favourite * 100 // 10 * 10, 90) == low)
        if inside.any():
            figures = (np.average(favourite, weights=inside), np.average(won, weights=inside))
            shares = " | ".join(f"{x:.0%}" for x in (*figures, inside.sum() / weight.sum()))
            yield f"| {low}–{low + 10}% | {shares} |"
    yield f"Brier score {np.average((1 - said) ** 2, weights=weight):.3f}; a coin has 0.250"


def fit_tables(games: Sequence[Game], source: str) -> LeagueTables:
    games = [g for g in games if g.winner.starting_workers == leagues.STARTING_WORKERS]
    seen: Counter[tuple[str, Race]] = Counter()
    sides = []
    for played in (played for game in games for played in game):
        seen[account := (played.player.handle, played.player.race)] += 1
        sides += [played] if seen[account] <= _MOST_PER_ACCOUNT else []
    races = {race: [s for s in sides if s.player.race == race] for race in get_args(Race)}
    return LeagueTables(
        source=source,
        races={race: _race_table(played) for race, played in races.items()},
        evidence={measure: _evidence(measure, games, sides) for measure in MEASURES},
    )


def _values(sides: Sequence[Played]) -> dict[Measure, list[int]]:
    found = {m: [s.measures[m] for s in sides if m in s.measures] for m in MEASURES}
    return {
        measure: values for measure, values in found.items() if len(values) >= _FEWEST_FOR_A_MEDIAN
    }


def _race_table(sides: Sequence[Played]) -> RaceTable:
    groups: list[list[int]] = [[]]
    for league in range(1, len(LEAGUES) + 1):
        if sum(side.player.league in groups[-1] for side in sides) >= _FEWEST_IN_A_BAND:
            groups.append([])
        groups[-1].append(league)
    if groups[1:] and sum(s.player.league in groups[-1] for s in sides) < _FEWEST_IN_A_BAND:
        groups[-2:] = [groups[-2] + groups[-1]]
    cuts = {m: quantiles(v, n=100, method="inclusive") for m, v in _values(sides).items()}
    return RaceTable(
        bands=tuple(
            _band(_band_name(group), group, [s for s in sides if s.player.league in group])
            for group in groups
        ),
        everyone=_band("All leagues", [], sides),
        best={m: round(cut[97 if MEASURES[m].more_is_better else 1]) for m, cut in cuts.items()},
        spread={measure: round(cut[74] - cut[24]) for measure, cut in cuts.items()},
    )


def _band_name(group: Sequence[int]) -> str:
    return "–".join(dict.fromkeys((LEAGUES[group[0] - 1], LEAGUES[group[-1] - 1])))


def _band(name: str, group: Sequence[int], sides: Sequence[Played]) -> Band:
    ratings = [side.player.mmr for side in sides if side.player.mmr]
    return Band(
        name=name,
        leagues=tuple(group),
        players=len(sides),
        mmr=round(median(ratings)) if ratings else None,
        medians={measure: round(median(values)) for measure, values in _values(sides).items()},
    )


def _evidence(measure: Measure, games: Sequence[Game], sides: Sequence[Played]) -> Evidence:
    sign = 1 if MEASURES[measure].more_is_better else -1
    gaps = [
        sign * (winner.measures[measure] - loser.measures[measure])
        for winner, loser in games
        if measure in winner.measures and measure in loser.measures
    ]
    unequal = [gap > 0 for gap in gaps if gap]
    rated = [s for s in sides if s.player.league and measure in s.measures]
    columns = [sign * s.measures[measure] for s in rated], [s.player.league or 0 for s in rated]
    varied = all(len(set(column)) > 1 for column in columns)
    return Evidence(
        winner_better=round(sum(unequal) / len(unequal), 2) if unequal else 0.5,
        games=len(unequal),
        with_league=round(correlation(*map(_ranks, columns)), 2) if varied else 0,
        players=len(rated),
    )


def _ranks(values: Sequence[int]) -> list[float]:
    ordered = np.sort(values)
    ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2
    return [float(rank) for rank in ranks]


def check(games: Sequence[Game]) -> None:
    model = odds.shipped_model()
    weights = np.concatenate([model.weights[feature] for feature in odds.FEATURES])
    print(f"The shipped odds on {len(games)} games")
    print(*calibration([_chances(_inputs(game), weights) for game in games]), sep="\n")
    weights = np.concatenate([fights.shipped_model().weights[name] for name in fights.FEATURES])
    if len(trades := _trades(games)):
        print(f"\nThe shipped odds of a fight, on {len(trades)} fights")
        print(*calibration(list(_chances(trades, weights)[:, None])), sep="\n")


def fit(games: Sequence[Game], source: str, out: Path) -> None:
    (model, left_out), tables = fit_odds(games, source), fit_tables(games, source)
    out.mkdir(parents=True, exist_ok=True)
    for name, data in (("odds", model), ("leagues", tables), ("fights", fit_fights(games, source))):
        text = json.dumps(data.model_dump(mode="json"), indent=1, ensure_ascii=False)
        (out / f"{name}.json").write_text(text + "\n", encoding="utf-8")
    print(f"{len(games)} games. The odds, each game's from a fit without it:")
    print(*calibration(left_out), sep="\n")
    print("\n| Measure | The winner does better | Games | With league | Players |")
    print("|---|---|---|---|---|")
    for measure, found in tables.evidence.items():
        figures = f"{found.winner_better:.0%} | {found.games} | {found.with_league:+.2f}"
        print(f"| {MEASURES[measure].title} | {figures} | {found.players} |")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--out", type=Path, default=Path(odds.__file__).parent / "data")
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--source", help="the credit that goes into the files")
    job.add_argument("--check", action="store_true")
    given = parser.parse_args(arguments)
    for folder in given.folders:
        if not folder.is_dir():
            parser.error(f"{folder}: there is no such folder")
    games = distinct(read_games(given.folders))
    if len(games) < (fewest := 1 if given.check else FEWEST_GAMES):
        parser.error(f"found {len(games)} finished games between two people, and need {fewest}")
    if given.check:
        check(games)
    else:
        fit(games, given.source, given.out)


if __name__ == "__main__":
    main()
