"""Lengths of time, as moderators type them."""

import re

from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND
from quarkmind.services.gateway.commands.request import Rejected

LONGEST = 365 * DAY
_UNITS = {
    spelling: length
    for length, spellings in (
        (SECOND, "s sec secs second seconds"),
        (MINUTE, "m min mins minute minutes"),
        (HOUR, "h hr hrs hour hours"),
        (DAY, "d day days"),
        (7 * DAY, "w week weeks"),
    )
    for spelling in spellings.split()
}
_PART = re.compile(r"(\d{1,9}(?:\.\d{1,3})?) *([a-z]+)(?:[ ,]+(?:and )?)?")


def read_duration(text: str) -> int | None:
    """In milliseconds. None if it is left out, which means until further notice."""
    text = text.strip().lower()
    if not text:
        return None
    parts = _PART.findall(text)
    if _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        raise Rejected(
            "Nothing has changed. Give the duration with its unit, such as 30m, 2h, 1h30m or "
            "7 days, or leave it out for until further notice."
        )
    length = round(sum(float(count) * _UNITS[unit] for count, unit in parts))
    if not SECOND <= length <= LONGEST:
        raise Rejected("Nothing has changed. A duration is from 1 second to 365 days.")
    return length
