"""The page of a game's review, and a folder of them with an index."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from quarkmind.model.errors import InputError
from quarkmind.model.game import findings, wording
from quarkmind.model.game.catalog import TYPES, Counts, label, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.review import Armies
from quarkmind.model.game.stats import PlayerHistory, stats_of
from quarkmind.model.game.wording import GameLog
from quarkmind.sinks.reports.pages import check_destination, render_page, write_page
from quarkmind.sinks.reports.review import charts, trends

_BUILD_SHOWN_FOR = 6 * LOOPS_PER_MINUTE
_PAGES = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-*.html"
_DATE = len("2000-01-01-")


def write_report(path: Path, log: GameLog, armies: Armies | None) -> None:
    write_page(path, render(log, armies))


def render(log: GameLog, armies: Armies | None, index: str | None = None) -> str:
    """`index` is the page to link back to."""
    review = log.review
    assert review
    return render_page(
        "review/page.html.j2",
        FILTERS,
        log=log,
        review=review,
        setup=review.setup,
        armies=armies,
        index=index,
        findings=findings,
        wording=wording,
        builds_until=_BUILD_SHOWN_FOR,
        odds_chart=charts.odds_chart(review),
        game_charts=charts.game_charts(review, log.frames),
        trends=trends.around(review),
    )


def _dearest_first(army: Counts) -> list[tuple[str, int, int]]:
    rows = [(name, count, TYPES[name].value * count) for name, count in army.items()]
    return sorted(rows, key=lambda row: (-row[2], row[0]))


FILTERS: Mapping[str, Callable[..., object]] = {
    "clock": game_time,
    "label": label,
    "value": value_of,
    "dearest_first": _dearest_first,
    "sentence": lambda text: text[:1].upper() + text[1:],
}


class ReportFolder:
    """Raises `InputError` for a folder that is missing or cannot take the index."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise InputError(path, "there is no such folder")
        self._path, self._index = path, path / "index.html"
        try:
            check_destination(self._index)
        except InputError:  # the folder has an index.html of its own
            self._index = path / "reviews.html"
            check_destination(self._index)

    def write_review(self, log: GameLog, armies: Armies | None) -> Path:
        review = log.review
        assert review
        game = quote(review.recorded_as or review.game, safe="")
        page = self._path / f"{wording.day(review.trend[-1].began)}-{game}.html"
        write_page(page, render(log, armies, index=self._index.name))
        return page

    def write_index(self, players: Sequence[PlayerHistory]) -> Path:
        pages = {page.stem[_DATE:]: page.name for page in sorted(self._path.glob(_PAGES))}
        links = {
            game.game: pages.pop(quote(game.game, safe=""), None)
            for player in players
            for game in player.games
        }
        index = render_page(
            "review/index.html.j2",
            FILTERS,
            players=[(one, stats_of(one.games), trends.by_race(one.games)) for one in players],
            links=links,
            other_pages=sorted(pages.values(), reverse=True),
            findings=findings,
            wording=wording,
        )
        write_page(self._index, index)
        return self._index
