import pytest

from quarkmind.model.game.review import PastGame
from quarkmind.sinks.reports.review.trends import by_race


@pytest.mark.parametrize(
    ("measure", "values", "caption"),
    [
        ("workers", (44, 30), "Worse: 44 at first, and 30 most recently."),
        ("workers", (30, 50, 31), "Much the same: 30 at first, and 31 most recently."),
        ("workers", (30, 32, 40, 42), "Better: a median of 31 in the older half, and 41 in the"),
        ("workers_lost", (9, 2), "Better: 9 at first, and 2 most recently. Lower is better."),
    ],
)
def test_a_caption_runs_from_the_oldest_game_to_the_newest(measure, values, caption):
    alike = {"race": "Zerg", "matchup": "ZvZ", "starting_workers": 12, "result": "win", "loops": 1}
    games = [
        PastGame(game=str(n), began=n, coach="rally", measures={measure: value}, **alike)
        for n, value in enumerate(values)
    ]
    (chart,) = by_race(games)["Zerg"].charts
    assert caption in chart
