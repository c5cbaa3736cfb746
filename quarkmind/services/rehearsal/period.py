"""Scales what was spent in each channel to a month at that channel's recent rate, and sums them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

from quarkmind.model.record import DAY, HOUR
from quarkmind.model.rehearsal import MONTH, SHORTEST_PERIOD, WEEK, Period, Range, Spread

_NEARLY_A_WEEK = 6  # days; a week's export is shorter than 7 from its first message to its last
_HALF_A_DAY = 0.5
_ENOUGH = 10  # messages, for a short stretch to be told from chance
_LEAST_DAYS: dict[Spread, int] = {"weeks": 2 * WEEK, "days": 3, "guess": 0}


@dataclass(slots=True)
class Talk:
    """The messages of one hour in one channel."""

    messages: int
    first: int
    last: int


Channels: TypeAlias = Mapping[str, Sequence[Talk]]
"""Each one's hours of talk, in order."""
Amounts: TypeAlias = Mapping[tuple[str, int], float]
"""By channel, and hour since the epoch."""


def choose_period(channels: Channels, names: Mapping[str, str] = {}) -> Period:
    """The recent stretch of the busiest channel. A short burst that is over does not count."""
    end = max(talk[-1].last for talk in channels.values())

    def weight(talk: Sequence[Talk]) -> tuple[bool, int, int]:
        is_usual = end - talk[-1].last < DAY or _recent_days(talk) >= _NEARLY_A_WEEK
        return is_usual, _count(talk, _NEARLY_A_WEEK), talk[-1].last

    main = max(channels.values(), key=weight)
    older = sum(_count(talk) - _count(talk, MONTH) for talk in channels.values())
    period = Period(_recent_start(main), main[-1].last, len(channels), older)

    def is_thinned(talk: Sequence[Talk]) -> bool:
        is_short = 2 * _recent_days(talk) < min(period.days, _NEARLY_A_WEEK)
        return is_short and _count(talk, WEEK) >= _ENOUGH and not _was_cut_short(talk, period)

    by_size = sorted(channels.items(), key=lambda channel: -_count(channel[1], MONTH))
    named = [(names.get(channel, channel), talk) for channel, talk in by_size]
    return period._replace(
        ended=tuple(name for name, talk in named if end - talk[-1].last > MONTH * DAY),
        brief=tuple(name for name, talk in named if is_thinned(talk)),
    )


def spread_of(period: Period) -> Spread:
    # From half a day on, the two ends of `hours` would lie closer than so little data warrants.
    if period.days < _HALF_A_DAY:
        return "hours"
    return next(spread for spread, least in _LEAST_DAYS.items() if round(period.days) >= least)


def monthly(amounts: Amounts, channels: Channels, period: Period) -> Range:
    """A month of all channels, within a range that `spread_of` names."""
    by_channel: dict[str, dict[int, float]] = {}
    for (channel, hour), amount in amounts.items():
        by_channel.setdefault(channel, {})[hour] = amount

    def over(days: float) -> float:
        return MONTH * sum(
            _rate(its, channels[name], 0 if _was_cut_short(channels[name], period) else days)
            for name, its in by_channel.items()
        )

    if (spread := spread_of(period)) == "hours":
        return Range(over(1), None, over(max(period.days, SHORTEST_PERIOD)))
    likely = over(period.days)
    if spread == "guess":
        return Range(likely / 2, likely, likely * 2)
    width = WEEK if spread == "weeks" else 1
    sums = [0.0, *accumulate(daily_amounts(amounts, period)[: int(period.days)])]
    rates = [(b - a) * MONTH / width for a, b in zip(sums, sums[width:], strict=False)]
    return Range(min(likely, *rates), likely, max(likely, *rates))


def daily_amounts(amounts: Amounts, period: Period) -> list[float]:
    """The sums of each 24 hours of the period, over all channels."""
    days = defaultdict[int, float](float)
    for (_, hour), amount in amounts.items():
        days[(hour - period.first // HOUR) * HOUR // DAY] += amount
    return [days[day] for day in range(int(period.days) + 1)]


def _rate(by_hour: Mapping[int, float], talk: Sequence[Talk], exported: float) -> float:
    """A day's amount, in the dearest of the stretches that run up to the channel's last message.

    Older history only adds stretches to choose from, so it cannot lower a week's rate. A channel
    with a shorter history was presumably `exported` for as many days as the busiest.
    """
    last = talk[-1].last
    least = min(max(_recent_days(talk), exported), _NEARLY_A_WEEK)
    hours, total, rates = sorted(by_hour), 0.0, []
    for start in (hour.first for hour in reversed(talk) if last - hour.first <= MONTH * DAY):
        while hours and hours[-1] >= start // HOUR:
            total += by_hour[hours.pop()]
        rates.append(total / max((last - start) / DAY, least))
    return max(rates)


def _was_cut_short(talk: Sequence[Talk], period: Period) -> bool:
    """A channel with a day or more of talk up to the end may have been exported for only that."""
    is_current = talk[-1].last > period.last - DAY
    return is_current and talk[-1].last - talk[0].first >= DAY and _count(talk) >= _ENOUGH


def _recent_days(talk: Sequence[Talk]) -> float:
    return (talk[-1].last - _recent_start(talk)) / DAY


def _recent_start(talk: Sequence[Talk]) -> int:
    """A month before its end, or after a week's silence if enough was said since."""
    start, messages, earliest = talk[-1].last, 0, talk[-1].last - MONTH * DAY
    for hour in reversed(talk):
        if start <= earliest or (messages >= _ENOUGH and start - hour.last > WEEK * DAY):
            break
        start, messages = hour.first, messages + hour.messages
    return max(start, earliest)


def _count(talk: Sequence[Talk], days: float = float("inf")) -> int:
    """The messages of its last so many days."""
    return sum(hour.messages for hour in talk if talk[-1].last - hour.first <= days * DAY)
