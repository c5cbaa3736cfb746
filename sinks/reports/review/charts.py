"""The charts of one game, on its clock."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from math import ceil
from typing import TypeVar

from markupsafe import Markup

from quarkmind.model.game import findings
from quarkmind.model.game.catalog import MAX_SUPPLY, army_of, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.review import Odds, Review
from quarkmind.sinks.reports.charts import Axis, Band, Colour, Series, chart

Reading = TypeVar("Reading", Frame, Odds)

_MOST_POINTS = 80  # so that a finger can pick one on a phone
_MOST_TICKS = 12


def odds_chart(review: Review) -> Markup | None:
    if not review.odds:
        return None
    turn = findings.odds_around_turn(review) or ()
    axis = _clock(review.loop, [point.loop for point in turn])
    chances = [findings.percentage(point.win) for point in _read(review.odds, axis)]
    cause = review.cause if turn else None
    return chart(
        "Your chance of winning",
        axis,
        [Series("Chance", chances, "violet")],
        form="{}%",
        high=100,
        bands=[_band("The game turns", cause.loop, cause.end, "violet")] if cause else (),
        selected=_point_at(axis, turn[-1].loop if turn else review.loop),
        note=findings.odds_swing(review),
    )


def game_charts(review: Review, frames: Sequence[Frame]) -> list[Markup]:
    """Each opens at the moment of the dearest cost that shows in it."""
    if not frames:
        return []
    moments = {cost.shows_in: cost.loop for cost in reversed(review.costs)}
    axis = _clock(review.loop, moments.values())
    read, card = _read(frames, axis), review.scorecard
    fights = [_band("Fight", fight.start, fight.end, "red") for fight in card.fights]
    blocks = [
        _band("Supply block", block.start, block.end, "amber")
        for block in card.blocks
        if not block.planned
    ]

    def draw(title: str, bands: Sequence[Band], *series: Series) -> Markup:
        at = next((loop for name, loop in moments.items() if name == title), review.loop)
        return chart(title, axis, series, bands=bands, selected=_point_at(axis, at))

    cap = Series("Cap", [min(f.supply_cap, MAX_SUPPLY) for f in read], "soft", dashed=True)
    gas = Series("Gas", [frame.gas for frame in read], "green")
    return [
        draw("Workers", fights, Series("Workers", [frame.workers for frame in read])),
        draw("Supply", blocks, Series("Used", [frame.supply_used for frame in read]), cap),
        draw("Bank", blocks, Series("Minerals", [frame.minerals for frame in read]), gas),
        draw("Army value", fights, Series("Army", [value_of(army_of(f.units)) for f in read])),
    ]


def _band(name: str, start: int, end: int, colour: Colour) -> Band:
    return Band(name, start, end, colour, " to ".join(dict.fromkeys(map(game_time, (start, end)))))


def _clock(length: int, moments: Iterable[int]) -> Axis:
    """A point at every whole minute and some between, at these moments, and at the end."""
    minutes = range(0, length + 1, LOOPS_PER_MINUTE)
    parts = next((parts for parts in (4, 2) if len(minutes) * parts <= _MOST_POINTS), 1)
    between = range(0, length, LOOPS_PER_MINUTE // parts)
    # Of two points in one second, the later in this list stays.
    points = {game_time(loop): loop for loop in (*between, *moments, length, *minutes)}
    places = sorted(points.values())
    every = ceil(len(minutes) / _MOST_TICKS)
    return Axis(
        "Time",
        places,
        [game_time(loop) for loop in places],
        [(loop, game_time(loop)) for loop in minutes[::every]],
        tabled=[n for n, loop in enumerate(places) if loop in minutes or loop == length],
    )


def _read(readings: Sequence[Reading], axis: Axis) -> list[Reading]:
    """For each point, the first reading at or after it, which is how measures are taken."""
    loops = [reading.loop for reading in readings]
    return [readings[min(bisect_left(loops, place), len(loops) - 1)] for place in axis.places]


def _point_at(axis: Axis, loop: int) -> int:
    return min(range(len(axis.places)), key=lambda n: abs(axis.places[n] - loop))
