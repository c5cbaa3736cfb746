"""One self-contained page: what a character would say here, and what it would cost."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from quarkmind.model.record import DAY
from quarkmind.model.rehearsal import Forecast, Period, Rehearsal, Scene
from quarkmind.sinks.reports.charts import Series, chart, days
from quarkmind.sinks.reports.pages import render_page, write_page
from quarkmind.sinks.reports.rehearsal import wording

_MOST_BARS = 60


def write_rehearsal(
    path: Path, names: Sequence[str], run: Rehearsal, forecast: Forecast | None
) -> None:
    page = render_page(
        "rehearsal/page.html.j2",
        {"in_groups": _in_groups},
        names=names,
        run=run,
        forecast=forecast,
        say=wording,
        how_often=forecast and _how_often(run, forecast.period),
    )
    write_page(path, page)


def _in_groups(scenes: Sequence[Scene], most: int) -> list[Sequence[Scene]]:
    """Runs of about equal length, in order."""
    count = min(most, len(scenes))
    return [scenes[n * len(scenes) // count : (n + 1) * len(scenes) // count] for n in range(count)]


def _how_often(run: Rehearsal, period: Period) -> Markup | None:
    """Actions by day, or by several days where there are many."""
    shown = (period.first // DAY, period.last // DAY, *run.by_day)
    span = range(min(shown), max(shown) + 1)
    if len(span) < 2 or not run.by_day:
        return None
    step = math.ceil(len(span) / _MOST_BARS)
    bars = [Counter[str]() for _ in span[::step]]
    for day, counts in run.by_day.items():
        bars[(day - span.start) // step].update(counts)
    series = [
        Series("Answers", [bar["answers"] for bar in bars], "blue"),
        Series("Unprompted posts", [bar["unprompted"] for bar in bars], "violet"),
    ]
    title = "Each day" if step == 1 else f"In {step} days from each date"
    return chart(title, days([day * DAY for day in span[::step]]), series, bars=True)
