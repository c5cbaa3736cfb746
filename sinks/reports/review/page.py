"""Fills in and writes the report. Every value is escaped, and the page runs no script."""

from pathlib import Path

from quarkmind.model.game import findings, wording
from quarkmind.model.game.catalog import TYPES, Counts, label, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time, seconds
from quarkmind.model.game.log import GameLog
from quarkmind.model.game.review import Armies
from quarkmind.sinks.reports.files import write_page
from quarkmind.sinks.reports.pages import render_page
from quarkmind.sinks.reports.review import charts

_BUILD_SHOWN_FOR = 6 * LOOPS_PER_MINUTE


def write_report(path: Path, log: GameLog, armies: Armies | None) -> None:
    write_page(path, render(log, armies))


def render(log: GameLog, armies: Armies | None) -> str:
    review = log.review
    assert review
    return render_page(
        "review/page.html.j2",
        {
            "clock": game_time,
            "seconds": seconds,
            "label": label,
            "value": value_of,
            "dearest_first": _dearest_first,
            "share": charts.share,
        },
        log=log,
        review=review,
        setup=review.setup,
        armies=armies,
        findings=findings,
        odds=charts.odds(review.odds, review.loop),
        builds_until=_BUILD_SHOWN_FOR,
        wording=wording,
        charts=charts.charts(log.frames, review.loop),
        ticks=charts.ticks(review.loop),
        trends=list(charts.trends(review.trend)),
    )


def _dearest_first(army: Counts) -> list[tuple[str, int, int]]:
    rows = [(name, count, TYPES[name].value * count) for name, count in army.items()]
    return sorted(rows, key=lambda row: (-row[2], row[0]))
