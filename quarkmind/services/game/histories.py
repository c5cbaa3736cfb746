"""What a store holds about each player, for the index of their reviews."""

from collections import defaultdict

from quarkmind.model.game.review import Briefing, Drill, DrillSheet, PastGame
from quarkmind.model.game.stats import PlayerHistory
from quarkmind.services.game.reviews import ReviewRunner


def player_histories(runner: ReviewRunner) -> list[PlayerHistory]:
    """The player with the most games first. The practice game's simulated player is left out."""
    games = defaultdict(list)
    drills: defaultdict[str, dict[str, tuple[Drill, ...]]] = defaultdict(dict)
    for row in runner.rows("history"):
        games[row.key].append(PastGame.model_validate_json(row.payload or b""))
    for row in runner.rows("drills"):
        drills[row.key][row.name] = DrillSheet.model_validate_json(row.payload or b"").drills
    setups = {
        row.key: Briefing.model_validate_json(row.payload or b"").setup
        for row in runner.rows("briefings")
    }
    histories = [
        PlayerHistory(
            name=setup.player.name,
            games=tuple(sorted(games[key], key=lambda game: (game.began, game.game))),
            drills=drills[key],
        )
        for key, setup in setups.items()
        if games[key] and not setup.practice
    ]
    return sorted(histories, key=lambda history: -len(history.games))
