"""Counts, lengths, dates and shortened texts, as people read them, in any locale."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND

_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_UNITS = (
    ("years", 365 * DAY),
    ("months", 30 * DAY),
    ("weeks", 7 * DAY),
    ("days", DAY),
    ("hours", HOUR),
)


@lru_cache(maxsize=1024)
def spell_day(day: int) -> str:
    """In English whatever the locale, as prompts are."""
    date = datetime.fromtimestamp(day * DAY / 1000, UTC)
    return f"{date.day} {_MONTHS[date.month - 1]} {date.year}"


def plural(count: float, noun: str, many: str | None = None) -> str:
    """The count, rounded, with its noun."""
    return f"{round(count):,} {noun if round(count) == 1 else many or noun + 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(names[:most]) + more


def spell_length(span: int) -> str:
    for unit, length in _UNITS:
        if span >= 2 * length:
            return f"{span // length} {unit}"
    return f"{span // MINUTE} min" if span >= MINUTE else f"{max(span, 0) // SECOND} s"


def spell_lead(ahead: int) -> str:
    """How one clock stands to another, such as "10 min ahead of"."""
    return f"{spell_length(abs(ahead))} {'ahead of' if ahead > 0 else 'behind'}"


def ago(span: int) -> str:
    return f"{spell_length(span)} ago" if span >= MINUTE else "just now"


def local_date(at: int, zone: str) -> str:
    offset = _local(at, zone).utcoffset()
    return spell_day((at + int(offset.total_seconds() if offset else 0) * SECOND) // DAY)


def local_time(at: int, zone: str) -> str:
    local = _local(at, zone)
    return f"{WEEKDAYS[local.weekday()]} {local_date(at, zone)}, {local:%H:%M} {zone}"


def _local(at: int, zone: str) -> datetime:
    return datetime.fromtimestamp(at / SECOND, ZoneInfo(zone))


def shorten(text: str, length: int) -> str:
    """The first `length` characters, and an ellipsis after them if there were more."""
    return text[:length] + "…" * (len(text) > length)
