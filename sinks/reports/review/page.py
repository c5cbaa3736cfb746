"""The page of a game's review, and a folder of them with an index."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from quarkmind.model.errors import InputError
from quarkmind.model.game import findings, wording
from quarkmind.model.game.catalog import TYPES, Counts, label, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.snapshot import Snapshot
from quarkmind.model.game.stats import PlayerHistory, on_record, stats_of
from quarkmind.model.game.wording import GameLog
from quarkmind.sinks.reports.pages import check_destination, render_page, write_page
from quarkmind.sinks.reports.review import charts, trends

_BUILD_SHOWN_FOR = 6 * LOOPS_PER_MINUTE
_PAGES = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-*.html"
_MARGIN = 10
_DATE = len("2000-01-01-")


def write_report(path: Path, log: GameLog, snapshot: Snapshot | None) -> None:
    write_page(path, render(log, snapshot))


def render(log: GameLog, snapshot: Snapshot | None, index: str | None = None) -> str:
    """`index` is the page to link back to."""
    review = log.review
    assert review
    return render_page(
        "review/page.html.j2",
        FILTERS,
        log=log,
        review=review,
        setup=review.setup,
        snapshot=snapshot,
        plan_box=_bounds(snapshot) if snapshot else None,
        index=index,
        findings=findings,
        wording=wording,
        builds_until=_BUILD_SHOWN_FOR,
        odds_chart=charts.odds_chart(review),
        game_charts=charts.game_charts(review, log.frames),
        trends=trends.around(review),
    )


def _bounds(snapshot: Snapshot) -> tuple[int, int, int, int] | None:
    """The plan's left, top, width and height. The game's y runs upwards, so it is negated."""
    points = [*snapshot.minerals]
    for camp in (snapshot.own, snapshot.enemy):
        points += [*camp.bases, *camp.defences, *camp.died_earlier, *camp.died]
    if not points:
        return None
    xs, ys = zip(*points, strict=True)
    width, height = (max(axis) - min(axis) + 2 * _MARGIN for axis in (xs, ys))
    return min(xs) - _MARGIN, -max(ys) - _MARGIN, width, height


def _dearest_first(army: Counts) -> list[tuple[str, int, int]]:
    rows = [(name, count, TYPES[name].value * count) for name, count in army.items()]
    return sorted(rows, key=lambda row: (-row[2], row[0]))


def _units(counts: Counts) -> str:
    ranked = _dearest_first({name: count for name, count in counts.items() if name in TYPES})
    return ", ".join(f"{count} {label(name, count)}" for name, count, _ in ranked) or "none"


FILTERS: Mapping[str, Callable[..., object]] = {
    "clock": game_time,
    "label": label,
    "value": value_of,
    "units": _units,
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

    def write_review(self, log: GameLog, snapshot: Snapshot | None) -> Path:
        review = log.review
        assert review
        game = quote(review.recorded_as or review.game, safe="")
        page = self._path / f"{wording.day(review.trend[-1].began)}-{game}.html"
        write_page(page, render(log, snapshot, index=self._index.name))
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
            players=[
                (one, stats_of(one.games), trends.by_race(on_record(one.games))) for one in players
            ],
            links=links,
            other_pages=sorted(pages.values(), reverse=True),
            findings=findings,
            wording=wording,
        )
        write_page(self._index, index)
        return self._index
