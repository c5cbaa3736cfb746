"""Works out when the words of a time are. Pieces that disagree are refused."""

import re
from datetime import UTC, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from quarkmind.model.record import SECOND
from quarkmind.model.wording import WEEKDAYS
from quarkmind.operators.chat.reminders.phrases import (
    COUNTS,
    DAYS_AHEAD,
    NTH,
    PARTS,
    SPELLED,
    Phrase,
    UnclearTime,
    amounts,
    is_instant,
)
from quarkmind.operators.chat.reminders.zones import find_zone

_EARLIEST_BARE_HOUR = 7  # "at 5" is in the afternoon
_USUAL_HOUR = 9
_DISAGREE = "The parts of that time do not agree."


def resolve(phrase: Phrase, now: int, home_zone: str) -> tuple[int, str]:
    """The time, and the name of the zone in which it was read. Raises `UnclearTime`."""
    named = re.sub(r"^in |[()]", "", phrase.get("zone", home_zone), flags=re.IGNORECASE)
    if (zone := find_zone(named)) is None:
        raise UnclearTime('I don\'t know that time zone. Name one such as "Europe/Berlin".')
    words = {kind: piece.lower() for kind, piece in phrase.items() if kind != "zone"}
    try:
        options = _options(words, datetime.fromtimestamp(now / SECOND, zone))
        times = [round(option.timestamp() * SECOND) for option in options]
    except UnclearTime:
        raise
    except (ValueError, OverflowError):
        raise UnclearTime("There is no such date or time.") from None
    if (due := next((time for time in times if time > now), None)) is None:
        raise UnclearTime("That time has passed already.")
    return due, str(zone)


def _options(words: Phrase, now: datetime) -> list[datetime]:
    """What the words may mean, the likeliest first."""
    if (is_instant(words) and len(words) > 1) or {"span", "day"} <= words.keys():
        raise UnclearTime(_DISAGREE)
    if "stamp" in words:
        return [datetime.fromtimestamp(int(re.findall(r"\d+", words["stamp"])[0]), UTC)]
    start = _after_span(words["span"], now) if "span" in words else now
    if words.keys() == {"span"}:
        return [start]
    days = _days(words, start.replace(hour=0, minute=0, second=0, microsecond=0))
    return [day + time for day in days for time in _times(words, today=day.date() == now.date())]


def _after_span(span: str, now: datetime) -> datetime:
    """Days keep the time of day when the clocks change. Hours are elapsed time."""
    count = amounts(span)
    months, part = divmod(12 * count["years"] + count["months"], 1)
    days = 7 * count["weeks"] + count["days"] + round(30 * part)
    elapsed = timedelta(hours=count["hours"], minutes=count["minutes"], seconds=count["seconds"])
    if months or days:  # adding nothing would lose a repeated hour's fold
        now = now + relativedelta(months=int(months)) + timedelta(days=days)
    return (now.astimezone(UTC) + elapsed).astimezone(now.tzinfo)


def _days(words: Phrase, today: datetime) -> list[datetime]:
    """One piece fixes the day, and any other must agree with it."""
    named = words.get("day", "today" * bool(re.search("this|tonight", words.get("part", ""))))
    near = (
        today + timedelta(days=DAYS_AHEAD[re.sub("^(?:the|later) ", "", named)]) if named else None
    )
    weekday = _weekday(words["weekday"]) if "weekday" in words else None
    if "date" in words:
        days = _dates(re.sub(r"^(?:at |on |in )?|the ", "", words["date"]), today, "span" in words)
    elif near:
        days = [near]
    elif weekday is None:
        days = [today] if "span" in words else [today, today + timedelta(days=1)]
    elif "span" in words:  # "Monday next week"
        days = [today + timedelta(days=weekday - today.weekday())]
    else:  # on a Monday, "on Monday" is the next one
        first = today + relativedelta(days="this" not in words["weekday"], weekday=weekday)
        days = [first, first + timedelta(weeks=1)]
    if weekday is not None and "date" in words:
        days = days[:1]
    if (near and days[0] != near) or weekday not in (None, days[0].weekday()):
        raise UnclearTime(_DISAGREE)
    return [near] if near else days


def _weekday(words: str) -> int:
    return [name[:3].lower() for name in WEEKDAYS].index(words.split()[-1][:3])


def _dates(date: str, today: datetime, in_this_period: bool) -> list[datetime]:
    """Those from today on. After "next month", an earlier day of that month counts too."""
    if numbers := re.fullmatch(r"(\d+)[/.](\d+)(?:[/.](\d+))?", date):
        month, day = sorted(map(int, numbers.group(1, 2)))
        if month != day <= 12:
            raise UnclearTime('That date can be read in two ways. Name the month, as in "3 April".')
        years = [int(numbers[3]) % 2000 + 2000] if numbers[3] else [today.year, today.year + 1]
        days = [today.replace(year=year, month=month, day=day) for year in years]
    elif re.fullmatch(NTH, date):
        months = (today + relativedelta(months=n, day=int(date[:-2])) for n in range(3))
        if not (days := [day for day in months if day.day == int(date[:-2])]):
            raise ValueError(date)
    else:
        days = [parser.parse(date, default=today + relativedelta(years=n)) for n in (0, 1)]
    return days if in_this_period else [day for day in days if day >= today] or days


def _times(words: Phrase, today: bool) -> list[timedelta]:
    """Times since midnight, by the clock on the wall."""
    part = words.get("part", " ").rpartition(" ")[2]
    if "clock" not in words:
        return [timedelta(hours=PARTS.get(part, _USUAL_HOUR))]
    digits = re.sub(SPELLED, lambda word: str(COUNTS[word[0]]), words["clock"])
    clock = re.search(r"(\d+)(?:[:.](\d\d))? ?([ap](?=\.?m))?", digits)
    if clock is None:
        return [timedelta(hours=24 if "midnight" in words["clock"] else 12)]
    hour, minute = int(clock[1]), int(clock[2] or 0)
    if hour > 23 or minute > 59 or (clock[3] == "a" and hour > 12):
        raise ValueError(clock[0])
    if part.endswith("night") and clock[3] != "p" and hour % 12 < 5 and hour <= 12:
        return [timedelta(hours=24 + hour % 12, minutes=minute)]
    if hour > 12 or (clock[1].startswith("0") and not clock[3]):
        hours = [hour]
    elif clock[3] or part:
        hours = [hour % 12 + 12 * (clock[3] == "p" if clock[3] else part != "morning")]
    elif hour == 12:
        hours = [12]
    else:
        hours = [hour, hour + 12] if today or hour >= _EARLIEST_BARE_HOUR else [hour + 12]
    if part and (hours[0] < 12) != (part == "morning"):
        raise UnclearTime(_DISAGREE)
    return [timedelta(hours=one, minutes=minute) for one in hours]
