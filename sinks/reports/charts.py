"""Charts that can be read by tap or arrow key, each with its table.

    chart("Answers a day", days(times), [Series("Answers", counts)], bars=True)

Every label and value is formatted here, so a chart and its table cannot disagree. Drawing leaves
the page's own markup unchanged, and a chart that is added or changed later draws itself.
"""

import json
from collections.abc import Sequence
from math import ceil, floor, log10
from typing import Literal, NamedTuple

from markupsafe import Markup

from quarkmind.model.record import DAY
from quarkmind.sinks.reports.pages import in_utc, render_page

Colour = Literal["blue", "green", "red", "amber", "violet", "teal", "soft"]
_COLOURS: tuple[Colour, ...] = ("blue", "amber", "green", "violet", "red", "teal", "soft")
_MOST_TICKS = 12
_MOST_LEVELS = 6


class Axis(NamedTuple):
    """The horizontal axis: a place and a label for each point, in rising order."""

    title: str
    places: Sequence[float]
    labels: Sequence[str]
    ticks: Sequence[tuple[float, str]]
    """Evenly spaced. Some are skipped on a narrow screen."""
    tabled: Sequence[int] | None = None
    """The points that the table lists, if not all."""


class Series(NamedTuple):
    name: str
    values: Sequence[float | None]
    """One for each point of the axis; None where there is none."""
    colour: Colour | None = None
    dashed: bool = False


class Band(NamedTuple):
    """A shaded stretch of the axis. Its name is in the key, and is read out inside it."""

    name: str
    start: float
    end: float
    colour: Colour
    extent: str = ""
    """Its ends, as they are read out."""


def days(times: Sequence[int], form: str = "{0.day} {0:%b %Y}") -> Axis:
    """Epoch milliseconds, to scale. `form` is that of `in_utc`."""
    first, last = (ceil(times[0] / DAY), times[-1] // DAY) if times else (0, -1)
    midnights = range(first * DAY, last * DAY + 1, DAY * max(ceil((last - first) / _MOST_TICKS), 1))
    day = "{0.day} {0:%b}" if last - first < 365 else "{0:%b %Y}"
    ticks = [(at, in_utc(at, day)) for at in midnights]
    if len(ticks) < 2:
        ticks = [(at, in_utc(at, day + ", {0:%H:%M}")) for at in sorted({*times[:1], *times[-1:]})]
    return Axis("Date (UTC)", times, [in_utc(at, form) for at in times], ticks)


def in_order(title: str, labels: Sequence[str], ticks: Sequence[str] | None = None) -> Axis:
    """Evenly spaced points. `ticks` are shorter labels for under the chart."""
    return Axis(title, range(len(labels)), labels, list(enumerate(ticks or labels)))


def _plain(number: float) -> str:
    return f"{number:,.9f}".rstrip("0").rstrip(".")


def levels(values: Sequence[float], low: float | None, high: float | None) -> list[float]:
    """Round, evenly spaced values for the vertical axis, that cover these and `low` to `high`."""
    covered = [value for value in (*values, low, high) if value is not None] or [0]
    least, most = min(covered), max(covered)
    if least == most:
        least, most = (least - abs(least) / 10, most + abs(most) / 10) if most else (0, 1)
    unit = 10.0 ** floor(log10((most - least) / _MOST_LEVELS))
    if all(value % 1 == 0 for value in covered):
        unit = max(unit, 1)
    for step in (unit * factor for factor in (1, 2, 5, 10, 20)):
        counts = range(floor(round(least / step, 9)), ceil(round(most / step, 9)) + 1)
        if len(counts) <= _MOST_LEVELS:
            break
    return [count * step for count in counts]


def chart(
    title: str,
    axis: Axis,
    series: Sequence[Series],
    *,
    form: str = "{:,.0f}",
    bars: bool = False,
    low: float | None = 0,
    high: float | None = None,
    bands: Sequence[Band] = (),
    selected: int = -1,
    note: str = "",
) -> Markup:
    """Lines, or stacked bars of values from zero up.

    `form` formats a value, and `selected` is the point read at first.
    The vertical axis covers at least `low` to `high`; None fits that end to the values.
    """
    columns = [["–" if v is None else form.format(v) for v in each.values] for each in series]
    rows = list(zip(axis.labels, *columns, strict=True))
    prefix, suffix = form.partition("{")[0], form.rpartition("}")[2]
    heights = [value for each in series for value in each.values if value is not None]
    if bars:
        stacks = zip(*(each.values for each in series), strict=True)
        heights = [0, *(sum(filter(None, stack)) for stack in stacks)]
    drawing = {
        "title": title,
        "places": list(axis.places),
        "labels": list(axis.labels),
        "ticks": list(axis.ticks),
        "series": [
            {**each._asdict(), "colour": each.colour or _COLOURS[n % len(_COLOURS)], "texts": texts}
            for n, (each, texts) in enumerate(zip(series, columns, strict=True))
        ],
        "bands": [band._asdict() for band in bands],
        "bars": bars,
        "levels": [(at, prefix + _plain(at) + suffix) for at in levels(heights, low, high)],
        "selected": selected % max(len(rows), 1),
    }
    page = render_page(
        "kit/chart.html.j2",
        {},
        title=title,
        note=note,
        bands=[band for band in bands if band.extent],
        drawing=json.dumps(drawing, separators=(",", ":"), default=list) if rows else None,
        headings=[axis.title, *(each.name for each in series)],
        rows=rows if axis.tabled is None else [rows[n] for n in axis.tabled],
    )
    return Markup(page)
