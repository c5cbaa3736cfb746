"""Chooses the part of a history that stands for a usual month, and scales amounts to one."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from quarkmind.model.record import DAY, HOUR
from quarkmind.model.rehearsal import MONTH, SHORTEST_PERIOD, Period, Range, Spread, Stretch

_STRAY_SHARE = 0.05  # of all messages, at most, besides those of slow channels
_MAIN_SHARE = 0.25  # of all messages; a lively channel with fewer sets no pace
_SPARSER = 10  # times, than the rest of the history
_FEWEST_WITH_A_STRAY = 5
_FEWEST_IN_A_STRETCH = 10  # on average; with fewer, long silences are how this place talks
_WEEK = 7
_LEAST_DAYS: dict[Spread, int] = {"weeks": 2 * _WEEK, "days": 3, "guess": 0}


@dataclass(slots=True)
class Talk:
    """The messages of one hour, or of one channel."""

    messages: int
    first: int
    last: int

    @property
    def per_day(self) -> float:
        return self.messages * DAY / max(self.last - self.first, DAY)


def choose_period(hours: Mapping[int, Talk], channels: Collection[Talk] = ()) -> Period:
    """Leave out stray messages at either end, and then silences of over a month."""
    talk = [hours[hour] for hour in sorted(hours)]
    total = sum(hour.messages for hour in talk)
    most = max(int(total * _STRAY_SHARE), total >= _FEWEST_WITH_A_STRAY) + _in_slow(channels)
    strays = 0
    while True:
        early = _stray_hours([(one.first, one.messages) for one in talk], most - strays)
        late = (
            0 if early else _stray_hours([(-t.last, t.messages) for t in talk[::-1]], most - strays)
        )
        if not (early or late):
            break
        talk = talk[early : len(talk) - late]
        strays = total - sum(hour.messages for hour in talk)

    silences = [Stretch(before.last, after.first) for before, after in pairwise(talk)]
    holes = [silence for silence in silences if silence.days > MONTH]
    if total - strays < _FEWEST_IN_A_STRETCH * (len(holes) + 1):
        holes = []
    edges = [talk[0].first, *(edge for hole in holes for edge in hole), talk[-1].last]
    longest = max((silence.days for silence in {*silences} - {*holes}), default=0)
    return Period([*map(Stretch, edges[::2], edges[1::2])], strays, longest)


def _in_slow(channels: Collection[Talk]) -> int:
    """The messages of channels far slower than the main ones.

    A channel of announcements is often exported whole, beside a week of the busy ones.
    """
    left = _MAIN_SHARE * sum(channel.messages for channel in channels)
    for main in sorted(channels, key=lambda channel: -channel.per_day):
        if (left := left - main.messages) <= 0:
            return sum(one.messages for one in channels if one.per_day * _SPARSER < main.per_day)
    return 0


def _stray_hours(talk: Sequence[tuple[int, int]], most: int) -> int:
    """How many of the first hours lie a day or more before the rest, and are far sparser."""
    start, end, total = talk[0][0], talk[-1][0], sum(messages for _, messages in talk)
    best, cut, dropped = 0.0, 0, 0
    for place, (at, messages) in enumerate(talk):
        if dropped > most:
            break
        usual_gap = max(end - at, DAY) / (total - dropped)
        surplus = at - start - dropped * usual_gap * _SPARSER
        if at - start >= DAY and surplus > best:
            best, cut = surplus, place
        dropped += messages
    return cut


def spread_of(period: Period) -> Spread:
    # From half a day on, the two ends of `hours` would lie closer than so little data warrants.
    if period.days < len(period.stretches) / 2:
        return "hours"
    return next(spread for spread, least in _LEAST_DAYS.items() if round(period.days) >= least)


def monthly(by_hour: Mapping[int, float], period: Period) -> Range:
    """A month at the period's mean rate, within a range that `spread_of` names."""
    daily = daily_amounts(by_hour, period)
    total, spread = sum(daily), spread_of(period)
    if spread == "hours":
        whole_days = sum(max(stretch.days, 1) for stretch in period.stretches)
        days = max(period.days, SHORTEST_PERIOD)
        return Range(total * MONTH / whole_days, None, total * MONTH / days)
    likely = total * MONTH / period.days
    if spread == "guess":
        return Range(likely / 2, likely, likely * 2)
    width = _WEEK if spread == "weeks" else 1
    sums = [0.0, *accumulate(daily[: int(period.days)])]
    rates = [
        (after - before) * MONTH / width for before, after in zip(sums, sums[width:], strict=False)
    ]
    return Range(min(likely, *rates), likely, max(likely, *rates))


def daily_amounts(by_hour: Mapping[int, float], period: Period) -> list[float]:
    """The sums of each 24 hours of the period, with its stretches laid end to end."""
    starts = [stretch.first // HOUR for stretch in period.stretches]
    offsets = [0.0, *accumulate(stretch.days for stretch in period.stretches)]
    daily = [0.0] * (int(period.days) + 1)
    for hour, amount in by_hour.items():
        place = bisect_right(starts, hour) - 1
        # The answer to a stretch's last message may fall into the next hour.
        if place >= 0 and hour <= period.stretches[place].last // HOUR + 1:
            day = offsets[place] + (hour - starts[place]) * HOUR / DAY
            daily[min(int(day), len(daily) - 1)] += amount
    return daily
