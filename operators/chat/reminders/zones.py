"""Time zones, by the names that people give them."""

import re
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

# People say EST all year round, so an abbreviation stands for its region's clocks.
_NAMES = {
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "America/Anchorage": "akst akdt",
    "America/Sao_Paulo": "brt",
    "Pacific/Honolulu": "hst",
    "Europe/London": "bst uk",
    "Europe/Berlin": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Asia/Karachi": "pkt",
    "Asia/Kolkata": "ist india",
    "Asia/Jakarta": "wib",
    "Asia/Singapore": "sgt",
    "Asia/Manila": "pht",
    "Asia/Hong_Kong": "hkt",
    "Asia/Tokyo": "jst japan",
    "Asia/Seoul": "kst korea",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aest aedt",
    "Pacific/Auckland": "nzst nzdt",
    "UTC": "utc gmt",
}
_BY_WORD = {word: zone for zone, words in _NAMES.items() for word in words.split()}
_REGIONS = ("Europe", "America", "Asia", "Australia", "Africa", "Pacific", "Atlantic", "Indian")
_OFFSET = r"(?:utc|gmt) ?([+-]) ?(\d{1,2})(?::?([0-5]\d))?"
_ALSO_WORDS = ("central", "mountain", "uk", "india", "japan", "korea")
_ABBREVIATIONS = "|".join(word for word in _BY_WORD if word not in _ALSO_WORDS)
_TIME = r"(?: standard| daylight)? time"

PLAIN_ZONE = (
    rf"{_OFFSET}|(?:{'|'.join(_REGIONS)})(?:/[a-z_-]+){{1,2}}|(?:{_ABBREVIATIONS})(?:{_TIME})?"
)
"""Matches what is seldom anything but a zone."""
ZONE_OR_WORDS = (
    r"(?!(?:to|that|about|of|it|its|is|for|the)\b)[a-z]+(?: [a-z]+)? time"
    rf"|(?:{'|'.join(_ALSO_WORDS)})(?=[),.:]|$| (?:to|that|about|on|tomorrow)\b)"
)
"""Matches what is a zone if it follows a time. "At 9 Central Park" may name none."""


def find_zone(words: str) -> tzinfo | None:
    """The zone of an IANA name, a city, an abbreviation or an offset. `str` gives a name back."""
    name = re.sub(rf"{_TIME}$", "", words.strip(), flags=re.IGNORECASE)
    if offset := re.fullmatch(_OFFSET, name, re.IGNORECASE):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead) if int(offset[2]) <= 14 else None
    city = name.title().replace(" ", "_")
    for key in (_BY_WORD.get(name.lower(), city), name, *(f"{r}/{city}" for r in _REGIONS)):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(key)
    return None
