"""Finds the English words for a time at either end of a text, and works out when that is."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo

from dateutil import parser
from dateutil.relativedelta import relativedelta

from quarkmind.model.record import SECOND

# People say EST all year round, so an abbreviation stands for its region's clocks.
_ABBREVIATIONS = {
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/London": "bst uk",
    "Europe/Berlin": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Asia/Kolkata": "ist india",
    "Asia/Singapore": "sgt",
    "Asia/Tokyo": "jst japan",
    "Asia/Seoul": "kst korea",
    "Australia/Sydney": "aest aedt",
    "Pacific/Auckland": "nzst nzdt",
    "UTC": "utc gmt",
}
_BY_WORD = {word: zone for zone, words in _ABBREVIATIONS.items() for word in words.split()}
_REGIONS = ("Europe", "America", "Asia", "Australia", "Africa", "Pacific", "Atlantic", "Indian")
_OFFSET = r"(?:utc|gmt) ?([+-])(\d{1,2})(?::?([0-5]\d))?"

ZONE = (
    rf"(?:{_OFFSET}|(?:{'|'.join(_REGIONS)})(?:/[a-z_-]+){{1,2}}|(?:{'|'.join(_BY_WORD)})(?: time)?"
    r"|(?!(?:to|that|about|of|it|its|is|for|the)\b)[a-z]+(?: [a-z]+)? time)"
)
"""Matches what may name a zone."""

Phrase: TypeAlias = dict[str, str]
"""The words of a time, by the kind of piece: span, day, date, clock, part and zone."""

_SPELLED = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_COUNTS: dict[str, float] = {
    **{word: n for n, word in enumerate(_SPELLED.split("|"), 1)},
    **{"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "forty-five": 45, "sixty": 60},
    **{"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "half an": 0.5, "half a": 0.5},
}
_UNITS = {
    "seconds": "s|secs?|seconds?",
    "minutes": "m|mins?|minutes?",
    "hours": "h|hrs?|hours?",
    "days": "d|days?",
    "weeks": "w|wks?|weeks?",
    "months": "mo|months?",
    "years": "y|yrs?|years?",
}
_PARTS = {"morning": 9, "afternoon": 15, "evening": 19, "night": 21, "tonight": 21}
_DAYS_AHEAD = {"today": 0, "tomorrow": 1, "tmrw": 1, "tmr": 1, "day after tomorrow": 2}
_EARLIEST_BARE_HOUR = 7  # "at 5" is in the afternoon
_USUAL_HOUR = 9

_AMOUNT = (
    rf"(\d{{1,6}}(?:\.\d+)? ?|(?:{'|'.join(sorted(_COUNTS, key=len, reverse=True))}) )"
    rf"(and a half )?({'|'.join(_UNITS.values())})(?![a-z])( and a half)?"
)
_AMOUNTS = rf"{_AMOUNT}(?:,? ?(?:and )?{_AMOUNT}){{0,3}}"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SHORT_WEEKDAY = r"(?:mon|tues?|wed|thu(?:rs)?|fri|sat|sun)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH, _YEAR = r"\d{1,2}(?:st|nd|rd|th)", r"(?:,? \d{4})?"
_HOUR, _HALF = rf"(?:\d{{1,2}}(?:[:.]\d\d)?|{_SPELLED})", r" ?[ap]\.?m\b\.?"
_PIECES = {
    "span": rf"(?:in|after) (?:about )?{_AMOUNTS}(?: from now|'? time)?|{_AMOUNTS} from now"
    r"|next (?:week|month|year)",
    "date": rf"(?:on )?(?:the )?(?:\d{{4}}-\d\d-\d\d|{_MONTH} (?:{_NTH}|\d{{1,2}}){_YEAR}"
    rf"|(?:{_NTH}|\d{{1,2}}) (?:of )?{_MONTH}{_YEAR})|on the {_NTH}"
    r"|on \d{1,2}[/.]\d{1,2}(?:[/.]\d{2,4})?",
    "day": rf"(?:the )?(?:{'|'.join(_DAYS_AHEAD)})|(?:on )?(?:next |this )?{_WEEKDAY}"
    rf"|(?:on|next|this) {_SHORT_WEEKDAY}",
    "clock": rf"(?:(?:at|around|by|@) ?)?(?:{_HOUR}(?:{_HALF}| o'?clock)|\d{{1,2}}:\d\d"
    rf"|noon|midday|midnight)|(?:at|around|@) ?{_HOUR}",
    "part": rf"(?:in the |this |at )?(?:{'|'.join(_PARTS)})",
    "zone": rf"(?:in )?\(?{ZONE}\)?",
}
_PATTERNS = {
    kind: re.compile(rf"[ ,]*((?:{piece}))(?![\w'/]|[:.]\d)", re.IGNORECASE | re.ASCII)
    for kind, piece in _PIECES.items()
}


def find_zone(words: str) -> tzinfo | None:
    """The zone of an IANA name, a city, an abbreviation or an offset. `str` gives a name back."""
    name = re.sub(r" time$", "", words.strip(), flags=re.IGNORECASE)
    if offset := re.fullmatch(_OFFSET, name, re.IGNORECASE):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead) if int(offset[2]) <= 14 else None
    city = name.title().replace(" ", "_")
    for key in (_BY_WORD.get(name.lower(), city), name, *(f"{r}/{city}" for r in _REGIONS)):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(key)
    return None


class UnclearTime(ValueError):
    """The message is fit to show the asker."""


def leading_time(text: str) -> tuple[Phrase, str]:
    """The time that the text starts with, and the rest."""
    phrase: Phrase = {}
    while True:
        for kind, pattern in _PATTERNS.items():
            expected = kind not in phrase and (kind != "zone" or phrase)
            if expected and (found := pattern.match(text)):
                phrase[kind], text = found[1], text[found.end() :]
                break
        else:
            return phrase, text


def trailing_time(text: str) -> tuple[Phrase, str]:
    """The time that the text ends with, and the rest."""
    for word in list(re.finditer(r"\S+", text))[-16:]:
        phrase, rest = leading_time(text[word.start() :])
        if phrase and not rest.strip(" .!?"):
            return phrase, text[: word.start()]
    return {}, text


def resolve(phrase: Phrase, now: int, home_zone: str) -> tuple[int, str]:
    """The time, and the name of the zone in which it was read. Raises `UnclearTime`."""
    named = re.sub(r"^in |[()]", "", phrase.get("zone", home_zone), flags=re.IGNORECASE)
    if (zone := find_zone(named)) is None:
        raise UnclearTime('I don\'t know that time zone. Try one such as "Europe/Berlin".')
    words = {kind: piece.lower() for kind, piece in phrase.items()}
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
    start = _after_span(words["span"], now) if "span" in words else now
    if words.keys() <= {"span", "zone"}:
        return [start]
    days = _days(words, start.replace(hour=0, minute=0, second=0, microsecond=0))
    return [day + time for day in days for time in _times(words, today=day.date() == now.date())]


def _after_span(span: str, now: datetime) -> datetime:
    """Days keep the time of day when the clocks change. Hours are elapsed time."""
    calendar, elapsed = relativedelta(), timedelta()
    for count, half, word, half_after in re.findall(_AMOUNT, span.replace("next", "a")):
        amount = (_COUNTS.get(count.strip()) or float(count)) + 0.5 * bool(half or half_after)
        unit = next(unit for unit, spelling in _UNITS.items() if re.fullmatch(spelling, word))
        if unit in ("seconds", "minutes", "hours"):
            elapsed += timedelta(**{unit: amount})
        elif unit in ("days", "weeks"):
            calendar += timedelta(**{unit: amount})
        else:
            months, part = divmod(amount * (12 if unit == "years" else 1), 1)
            calendar += relativedelta(months=int(months), days=round(30 * part))
    start = now + calendar if calendar else now  # adding nothing would lose a repeated hour's fold
    return (start.astimezone(UTC) + elapsed).astimezone(now.tzinfo)


def _days(words: Phrase, today: datetime) -> list[datetime]:
    if "date" in words:
        return _dates(re.sub(r"^(?:on )?(?:the )?", "", words["date"]), today)
    if "day" not in words:
        fixed = "span" in words or re.match("this|tonight", words.get("part", ""))
        return [today] if fixed else [today, today + timedelta(days=1)]
    day = words["day"].removeprefix("the ")
    if day in _DAYS_AHEAD:
        return [today + timedelta(days=_DAYS_AHEAD[day])]
    if "span" in words:  # "Monday next week"
        today -= timedelta(days=today.weekday())
    elif "this" not in day:  # on a Monday, "on Monday" is the next one
        today += timedelta(days=1)
    first = parser.parse(day.split()[-1][:3], default=today)
    return [first, first + timedelta(weeks=1)]


def _dates(date: str, today: datetime) -> list[datetime]:
    numbers = re.match(r"(\d+)[/.](\d+)", date)
    if numbers and int(numbers[1]) != int(numbers[2]) and max(map(int, numbers.groups())) <= 12:
        raise UnclearTime('That date can be read in two ways. Name the month, as in "3 April".')
    if re.fullmatch(_NTH, date):
        months = (today + relativedelta(months=n, day=int(date[:-2])) for n in range(3))
        if days := [day for day in months if day.day == int(date[:-2])]:
            return days
    if numbers:
        month, number = sorted(map(int, numbers.groups()))
        year = date[numbers.end() + 1 :]
        years = [int(year) % 2000 + 2000] if year else [today.year, today.year + 1]
        return [today.replace(year=one, month=month, day=number) for one in years]
    return [parser.parse(date, default=today + relativedelta(years=n)) for n in (0, 1)]


def _times(words: Phrase, today: bool) -> list[timedelta]:
    """Times since midnight, by the clock on the wall."""
    part = words.get("part", " ").rpartition(" ")[2]
    if "clock" not in words:
        return [timedelta(hours=_PARTS.get(part, _USUAL_HOUR))]
    digits = re.sub(_SPELLED, lambda word: str(_COUNTS[word[0]]), words["clock"])
    clock = re.search(r"(\d+)(?:[:.](\d\d))? ?([ap])?", digits)
    if clock is None:
        return [timedelta(hours=24 if "midnight" in words["clock"] else 12)]
    hour, minute = int(clock[1]), int(clock[2] or 0)
    if hour > 23 or minute > 59 or (clock[3] == "a" and hour > 12):
        raise ValueError(clock[0])
    if part.endswith("night") and clock[3] != "p" and hour % 12 < 5 and hour <= 12:
        hours = [24 + hour % 12]
    elif hour > 12 or (clock[1].startswith("0") and not clock[3]):
        hours = [hour]
    elif clock[3] or part:
        hours = [hour % 12 + 12 * (clock[3] == "p" if clock[3] else part != "morning")]
    elif hour == 12:
        hours = [12]
    else:
        hours = [hour, hour + 12] if today or hour >= _EARLIEST_BARE_HOUR else [hour + 12]
    return [timedelta(hours=one, minutes=minute) for one in hours]
