"""A folder of games in the terminal: a line for each, and a summary."""

from collections.abc import Sequence

from quarkmind.cli.common.screen import Screen
from quarkmind.cli.game.stats import print_causes, print_record, print_tallies
from quarkmind.cli.game.timeline import print_drills
from quarkmind.model.game import findings, wording
from quarkmind.model.game.review import Drill, PastGame, Review
from quarkmind.model.game.stats import stats_of

_STYLES = {"win": "green", "loss": "red"}


class Summary:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._games: dict[str, dict[str, PastGame]] = {}
        self._names: dict[str, str] = {}
        self._drills: dict[str, dict[str, Sequence[Drill]]] = {}

    def add(self, review: Review, file: str) -> None:
        played, player = review.trend[-1], review.setup.player
        self._games.setdefault(player.handle, {})[review.recorded_as or review.game] = played
        self._names[player.handle] = player.name
        if not played.off_record:
            title = f"Drills for your next {played.race} game"
            self._drills.setdefault(player.handle, {})[title] = review.drills
        against = ", ".join(one.name for one in played.opponents)
        practice = " (practice)" * played.off_record
        why = "" if played.off_record else findings.cause_in_brief(review)
        self._screen.line(
            (f"{wording.day(played.began)}  {played.matchup}  ", "dim"),
            (f"{wording.result(review):<16}  ", _STYLES.get(review.result, "none")),
            f"vs {against}{practice}{': ' * bool(why)}{why}  [{file}]",
        )
        self._screen.flush()

    def close(self) -> None:
        for handle, games in self._games.items():
            stats = stats_of(games.values())
            print_record(self._screen, f"{self._names[handle]} in these games", stats)
            print_tallies(self._screen, "By matchup", stats.matchups)
            print_causes(self._screen, stats)
            for title, drills in self._drills.get(handle, {}).items():
                print_drills(self._screen, title, drills)
        self._screen.line()
        self._screen.line(("For a whole review, name its file, or give --full.", "dim"))
        self._screen.flush()
