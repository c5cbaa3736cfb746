"""The review of one game: why it was lost or won, and what to practise."""

from collections.abc import Callable, Mapping
from pathlib import Path

from quarkmind.model.game import findings, wording
from quarkmind.model.game.catalog import TYPES, Counts, label, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.log import GameLog
from quarkmind.model.game.review import Armies
from quarkmind.sinks.reports.files import write_page
from quarkmind.sinks.reports.pages import render_page
from quarkmind.sinks.reports.review import charts, trends

_BUILD_SHOWN_FOR = 6 * LOOPS_PER_MINUTE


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
