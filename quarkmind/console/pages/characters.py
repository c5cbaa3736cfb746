"""Characters: `quarkmind character show`, with its weeks and days as charts."""

from contextlib import aclosing
from typing import NamedTuple

from markupsafe import Markup

from quarkmind.console.pages.visit import Content, Visit
from quarkmind.model.mind.records import describe_temperament
from quarkmind.model.record import DAY
from quarkmind.model.spend import TOTAL, Spend
from quarkmind.model.topic import live_key
from quarkmind.operators.chat.membership import Membership
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat import lookups
from quarkmind.services.chat.lookups import Standing
from quarkmind.sinks.reports.charts import Series, chart, days
from quarkmind.wall_clock import wall_clock

_MOST = 24
_STEADY = 0.05  # a weight that moved less than this is drawn faintly


class Card(NamedTuple):
    standing: Standing
    in_dm: bool
    spent: Spend
    behaviour: str
    disposition: Markup
    needs: Markup


async def content(visit: Visit) -> Content:
    backend, cards = visit.backend, []
    for member, in_dm in await _members(backend, visit.given("key")):
        if standing := await lookups.standing(backend, member.server, member.key, wall_clock()):
            spent = await lookups.spent_today(backend, member.key)
            behaviour = describe_temperament(standing.grown.temperament)
            cards.append(Card(standing, in_dm, spent, behaviour, _weeks(standing), _days(standing)))
    return {"cards": cards, "most": _MOST, "total": await lookups.spent_today(backend, TOTAL)}


async def _members(backend: Backend, wanted: str | None) -> list[tuple[Membership, bool]]:
    """Each with whether it is in a DM. Those come last, as there is one for every person."""
    found: dict[bool, list[Membership]] = {False: [], True: []}
    async with aclosing(backend.rows(lookups.MEMBERS)) as rows:
        async for row in rows:
            names = (row.key, live_key(row.key), row.name, row.value.server_name)
            if wanted and wanted.casefold() not in map(str.casefold, names):
                continue
            alike = found[await lookups.is_dm(backend, row.key)]
            if len(alike) < _MOST:
                alike.append(row.value)
            if len(found[False]) == _MOST:
                break
    return [(member, in_dm) for in_dm, members in found.items() for member in members][:_MOST]


def _weeks(standing: Standing) -> Markup:
    weeks, profile = dict(sorted(standing.grown.weeks.items())), standing.profile
    series = []
    for term in sorted(standing.weights, key=lambda term: -standing.weights[term]):
        values = [week.get(term, 0) for week in weeks.values()]
        moved = max(values, default=0) - min(values, default=0) >= _STEADY
        faint = not moved and term not in (profile.dominant, profile.auxiliary)
        series.append(Series(term, values, "soft" if faint else None, dashed=faint))
    axis = days([day * DAY for day in weeks], "Week of {0.day} {0:%b %Y}")
    note = "The weight of each trait, as last seen in that week."
    return chart("Disposition, week by week", axis, series, form="{:.2f}", note=note)


def _days(standing: Standing) -> Markup:
    by_day = dict(sorted(standing.needs.days.items()))
    series = [Series(need, [day[need] for day in by_day.values()]) for need in standing.levels]
    note = "From 0 to 100, at each day's first change."
    return chart("Needs, day by day", days([n * DAY for n in by_day]), series, high=100, note=note)
