"""The English words for a time, as pieces that follow one another in any order."""

import re
from typing import TypeAlias

from quarkmind.operators.chat.reminders.zones import PLAIN_ZONE, ZONE_OR_WORDS

Phrase: TypeAlias = dict[str, str]
"""The words of a time, by the kind of piece."""

SPELLED = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
COUNTS: dict[str, float] = {
    **{word: n for n, word in enumerate(SPELLED.split("|"), 1)},
    **{"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "forty-five": 45, "sixty": 60},
    **{"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "half an": 0.5, "half a": 0.5},
}
UNITS = {
    "seconds": "s|secs?|seconds?",
    "minutes": "m|mins?|minutes?",
    "hours": "h|hrs?|hours?",
    "days": "d|days?",
    "weeks": "w|wks?|weeks?",
    "months": "mo|months?",
    "years": "y|yrs?|years?",
}
PARTS = {"morning": 9, "afternoon": 15, "evening": 19, "night": 21, "tonight": 21}
DAYS_AHEAD = {"today": 0, "tomorrow": 1, "tmrw": 1, "tmr": 1, "day after tomorrow": 2}

AMOUNT = (
    rf"(\d{{1,6}}(?:\.\d+)? ?|(?:{'|'.join(sorted(COUNTS, key=len, reverse=True))}) )"
    rf"(and a half )?({'|'.join(UNITS.values())})(?![a-z])( and a half)?"
)
WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
NTH = r"\d{1,2}(?:st|nd|rd|th)"
HOUR = rf"(?:\d{{1,2}}(?:[:.]\d\d)?|{SPELLED})"
ENDS = r"(?![\w'/]|[:.]\d)"

_YEAR, _HALF = r"(?:,? \d{4})?", r" ?[ap]\.?m\b\.?"
_NO_NOUN_NEXT = r"(?= ?(?:$|[,.:@)\d]|(?:to|that|about|at|in the)\b))"
_AMOUNTS = (
    rf"{AMOUNT}(?:,? ?(?:and )?{AMOUNT}){{0,3}}"
    r"(?:(?:(?<=h)|(?<=hr)|(?<=hrs)|(?<=hour)|(?<=hours)) ?[0-5]?\d"  # "1 hour 30"
    r"(?= ?(?:$|[,.:](?!\d)|(?:to|that|about)\b)))?"
)
PIECES = {
    "stamp": r"(?:(?:at|on|in) )?<t:\d{1,11}(?::\w)?>",
    "span": rf"(?:in|after) (?:about )?{_AMOUNTS}(?: from now|'? time)?|{_AMOUNTS} from now"
    r"|next (?:week|month|year)",
    "date": rf"(?:(?:at|on|in) )?\d{{4}}-\d\d-\d\d|(?:on )?(?:the )?(?:{MONTH} (?:the )?"
    rf"(?:{NTH}|\d{{1,2}}){_YEAR}|(?:{NTH}|\d{{1,2}}) (?:of )?{MONTH}{_YEAR})|on the {NTH}"
    rf"|(?:the )?{NTH}{_NO_NOUN_NEXT}|on \d{{1,2}}[/.]\d{{1,2}}(?:[/.]\d{{2,4}})?",
    "day": rf"(?:the |later )?(?:{'|'.join(DAYS_AHEAD)})",
    "weekday": rf"(?:on )?(?:next |this )?{WEEKDAY}",
    "clock": rf"(?:(?:(?:at|around|by|@) ?)?(?:{HOUR}(?:{_HALF}| o'?clock)|\d{{1,2}}:\d\d"
    rf"|noon|midday|midnight)|(?:at|around|@) ?{HOUR})(?: sharp)?",
    "part": rf"(?:in the |(?:later )?this |at |later )?(?:{'|'.join(PARTS)})",
    "zone": rf"(?:in )?\(?(?:{PLAIN_ZONE}|{ZONE_OR_WORDS})\)?",
}
_PATTERNS = {
    kind: re.compile(rf"[ ,]*({piece}){ENDS}", re.IGNORECASE | re.ASCII)
    for kind, piece in PIECES.items()
}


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


def amounts(span: str) -> dict[str, float]:
    """By unit."""
    span = re.sub(r"\d$", r"\g<0>m", span.lower().replace("next", "a"))
    found = dict.fromkeys(UNITS, 0.0)
    for count, half, word, half_after in re.findall(AMOUNT, span):
        unit = next(unit for unit, spelling in UNITS.items() if re.fullmatch(spelling, word))
        found[unit] += (COUNTS.get(count.strip()) or float(count)) + 0.5 * bool(half or half_after)
    return found


def is_instant(phrase: Phrase) -> bool:
    """Whether one piece of it, such as "in 2 hours", leaves no day or hour to be named."""
    span = amounts(phrase.get("span", ""))
    return "stamp" in phrase or any(span[unit] for unit in ("seconds", "minutes", "hours"))
