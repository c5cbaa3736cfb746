"""Charts of a player's measures from game to game."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from quarkmind.model.game import wording
from quarkmind.model.game.catalog import Race
from quarkmind.model.game.measures import MEASURES, Measure
from quarkmind.model.game.review import PastGame, Review
from quarkmind.model.game.stats import TREND_GAMES, Trend, comparable, trends_of
from quarkmind.sinks.reports.charts import Axis, Band, Series, chart, in_order
from quarkmind.sinks.reports.pages import in_utc

_CHARTED: tuple[Measure, ...] = ("spending_quotient", "workers", "supply", "workers_lost")


class Trends(NamedTuple):
    games: Sequence[PastGame]
    """The oldest first."""
    charts: list[Markup]
    rows: list[tuple[str, str, str, str]]
    """Each measure's title, its medians over the older and the newer half, and the change."""


def around(review: Review) -> Trends:
    """The games before and after the one under review, which is marked."""
    following = review.place.following
    games = (*review.trend, *following)[-TREND_GAMES:]
    place = len(games) - len(following) - 1
    return _trends(games, [Band("This game", place - 0.25, place + 0.25, "amber")], place)


def by_race(games: Sequence[PastGame]) -> dict[Race, Trends]:
    """The race played last comes first."""
    return {
        race: _trends(comparable([game for game in games if game.race == race]), rated=True)
        for race in dict.fromkeys(game.race for game in reversed(games))
    }


def _trends(
    games: Sequence[PastGame],
    bands: Sequence[Band] = (),
    selected: int | None = None,
    rated: bool = False,
) -> Trends:
    """With no game `selected`, each chart opens at the newest that has its measure."""
    trends = {trend.measure: trend for trend in trends_of(games) if trend.values[1:]}
    lines = [
        (MEASURES[name].title, [game.measures.get(name) for game in games], _caption(trends[name]))
        for name in _CHARTED
        if name in trends
    ]
    if rated and len(ratings := [game.mmr for game in games if game.mmr]) > 1:
        lines.insert(0, ("MMR", [game.mmr for game in games], f"{_went(ratings)}."))
    axis = _axis(games)
    charts = [
        chart(
            title,
            axis,
            [Series("You", values)],
            low=None,
            bands=bands,
            selected=_newest(values) if selected is None else selected,
            note=note,
        )
        for title, values, note in lines
    ]
    rows = [_row(trend) for trend in trends.values() if trend.earlier is not None]
    return Trends(games, charts, rows)


def _newest(values: Sequence[int | None]) -> int:
    return max(n for n, value in enumerate(values) if value is not None)


def _row(trend: Trend) -> tuple[str, str, str, str]:
    definition, (before, now) = MEASURES[trend.measure], trend.compared
    return definition.title, definition.shown(before), definition.shown(now), _change(trend)


def _axis(games: Sequence[PastGame]) -> Axis:
    labels = [f"{wording.day(g.began)} · {g.matchup} · {wording.RESULTS[g.result]}" for g in games]
    return in_order("Game", labels, [in_utc(game.began, "{0.day} {0:%b}") for game in games])


def _caption(trend: Trend) -> str:
    definition = MEASURES[trend.measure]
    if trend.earlier is None:
        went = _went(trend.values)
    else:
        went = f"a median of {trend.earlier:,} in the older half, and {trend.lately:,} in the newer"
    return f"{_change(trend)}: {went}.{'' if definition.more_is_better else ' Lower is better.'}"


def _went(values: Sequence[int]) -> str:
    return f"{values[0]:,} at first, and {values[-1]:,} most recently"


def _change(trend: Trend) -> str:
    before, now = trend.compared
    return MEASURES[trend.measure].verdict(now, before).capitalize() or "Much the same"
