"""The geometry of the report's charts. Places are percentages, so a chart fits any width."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from quarkmind.model.game.catalog import MAX_SUPPLY, army_of, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, game_time
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.measures import MEASURES, Measure
from quarkmind.model.game.review import Odds, PastGame

_MOST_TICKS = 6
_TRENDS: tuple[Measure, ...] = ("spending_quotient", "workers", "supply", "workers_lost")


class Line(NamedTuple):
    name: str
    style: str
    points: str
    peak: int


class Chart(NamedTuple):
    title: str
    top: int
    lines: list[Line]


class Dot(NamedTuple):
    x: float
    y: float
    value: int
    game: PastGame


class Trend(NamedTuple):
    title: str
    hint: str
    dots: list[Dot]
    current: int | None


def share(part: float, whole: float) -> float:
    return round(100 * part / max(whole, 1), 2)


def charts(frames: Sequence[Frame], length: int) -> list[Chart]:
    def chart(title: str, *series: tuple[str, str, Iterable[float]]) -> Chart:
        rows = [(name, style, list(values)) for name, style, values in series]
        top = _round_up(max(value for _, _, values in rows for value in values))
        lines = [Line(name, style, points(v, top), round(max(v))) for name, style, v in rows]
        return Chart(title, top, lines)

    def points(values: Sequence[float], top: int) -> str:
        pairs = zip(frames, values, strict=True)
        return " ".join(f"{share(f.loop, length)},{share(top - value, top)}" for f, value in pairs)

    return [
        chart("Workers", ("workers", "main", (f.workers for f in frames))),
        chart(
            "Supply",
            ("used", "main", (f.supply_used for f in frames)),
            ("cap", "limit", (min(f.supply_cap, MAX_SUPPLY) for f in frames)),
        ),
        chart(
            "Bank",
            ("minerals", "main", (f.minerals for f in frames)),
            ("gas", "gas", (f.gas for f in frames)),
        ),
        chart("Army value", ("army", "main", (value_of(army_of(f.units)) for f in frames))),
    ]


def odds(points: Sequence[Odds], length: int) -> str:
    return " ".join(
        f"{share(point.loop, length)},{100 - share(point.win, 1):.2f}" for point in points
    )


def ticks(length: int) -> list[tuple[float, str]]:
    step = LOOPS_PER_MINUTE * max(ceil(length / LOOPS_PER_MINUTE / _MOST_TICKS), 1)
    return [(share(loop, length), game_time(loop)) for loop in range(0, length * 19 // 20, step)]


def trends(games: Sequence[PastGame]) -> Iterator[Trend]:
    for measure in _TRENDS:
        definition = MEASURES[measure]
        title, hint = (
            definition.title,
            f"{'higher' if definition.more_is_better else 'lower'} is better",
        )
        scored = [(n, g, g.measures[measure]) for n, g in enumerate(games) if measure in g.measures]
        if scored:
            low, high = min(v for *_, v in scored), max(v for *_, v in scored)
            dots = [
                Dot(
                    share(n, len(games) - 1),
                    share(high - v, high - low) if high > low else 50,
                    v,
                    g,
                )
                for n, g, v in scored
            ]
            yield Trend(title, hint, dots, games[-1].measures.get(measure))


def _round_up(value: float) -> int:
    """To a round number whose half is round too."""
    step = 2 * 10 ** max(floor(log10(max(value, 1) / 2.1)), 0)
    return int(step * max(ceil(value / step), 1))
