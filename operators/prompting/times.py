"""Times, as a prompt says them: in English whatever the locale."""

from datetime import datetime
from zoneinfo import ZoneInfo

from quarkmind.model.mind.memory import spell_day
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_UNITS = (
    ("years", 365 * DAY),
    ("months", 30 * DAY),
    ("weeks", 7 * DAY),
    ("days", DAY),
    ("hours", HOUR),
)


def ago(span: int) -> str:
    for unit, length in _UNITS:
        if span >= 2 * length:
            return f"{span // length} {unit} ago"
    return f"{span // MINUTE} min ago" if span >= MINUTE else "just now"


def local_date(at: int, zone: str) -> str:
    offset = _local(at, zone).utcoffset()
    return spell_day((at + int(offset.total_seconds() if offset else 0) * SECOND) // DAY)


def local_time(at: int, zone: str) -> str:
    local = _local(at, zone)
    return f"{_WEEKDAYS[local.weekday()]} {local_date(at, zone)}, {local:%H:%M} {zone}"


def _local(at: int, zone: str) -> datetime:
    return datetime.fromtimestamp(at / SECOND, ZoneInfo(zone))
