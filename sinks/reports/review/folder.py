"""A folder with a page for each game, and an index that links them."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from quarkmind.model.errors import InputError
from quarkmind.model.game import findings, wording
from quarkmind.model.game.log import GameLog
from quarkmind.model.game.review import Armies
from quarkmind.model.game.stats import PlayerHistory, stats_of
from quarkmind.sinks.reports.files import check_destination, write_page
from quarkmind.sinks.reports.pages import render_page
from quarkmind.sinks.reports.review import trends
from quarkmind.sinks.reports.review.page import FILTERS, render

_PAGES = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-*.html"
_DATE = len("2000-01-01-")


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
