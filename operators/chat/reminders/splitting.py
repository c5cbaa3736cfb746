"""Splits a request into its time and what to remind of, and refuses if any time is left unread.

The words that are left may not go on with the time, name what it lacks, or repeat it. They are
held to a far wider vocabulary than a time is read by, since a doubt costs only a question.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from quarkmind.model.wording import WEEKDAYS, shorten
from quarkmind.operators.chat.reminders.phrases import (
    AMOUNT,
    ENDS,
    HOUR,
    MONTH,
    NTH,
    PARTS,
    PIECES,
    SPELLED,
    WEEKDAY,
    Phrase,
    UnclearTime,
    is_instant,
    leading_time,
)
from quarkmind.operators.chat.reminders.zones import PLAIN_ZONE, find_zone

_LONGEST_TIME = 16  # words
_DAY_WORDS = ("tomorrow", "tonight", *map(str.lower, WEEKDAYS))
_NUMBER = rf"{SPELLED}|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six)ty"
_PERIOD = r"(?:sec|min|minute|hr|hour|day|week|fortnight|month|year|weekend|weekday|workday)s?"
_FEAST = r"christmas|xmas|easter|halloween|thanksgiving|new year'?s?|payday|(?:my |\w+'s )birthday"
_RELATION = r"after|before|past|till?|until|from|between|or|and|plus|early|late|later|half|quarter"
_DIGITS = r"\d+(?:[/.:-]\d+)+"
_CONNECTIVE = r"(?:to|that|about|of)\b"
_AGAIN = r"everyday|(?:hour|dai|night|week|biweek|fortnight|month|year|annual)ly"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_REPEATS = _pattern(
    rf"\b(?:(?:every|each) (?:(?:other|single|few|half|couple of|last|first|{_NUMBER}|\d+) )?"
    rf"(?:{_PERIOD}|{WEEKDAY}|{NTH}|{AMOUNT}|{'|'.join(PARTS)})\b"
    rf"|(?:once|twice|times) (?:an?|per) {_PERIOD}\b|repeat(?:ing|edly)\b"
    rf"|(?:{_AGAIN}|weekdays|weekends|mornings|evenings|{WEEKDAY}(?<=day)s)"
    rf"(?= ?(?:$|[,.!@\d]|{_CONNECTIVE}|(?:at|on|in|from|until|for|starting)\b)))"
)
# These are also ordinary words, as in "movie night", so they start no time that ends a text.
_WEAK = _pattern(rf"morning|afternoon|evening|night|(?:the )?{NTH}|(?-i:sun|SAT)")
# After one of these, a time is that of something else: "book a table for Friday".
_OWNER = _pattern(r"\b(?:for|from|of|about|before|until|till?|last|the|an?|my|our|your|his|her) $")
_ANOTHER = _pattern(r"\b(?:and|or|then|again|also),? (?:remind me )?$")

_GOES_ON = _pattern(
    rf"[+~(]?\d|(?:{_RELATION}|at|on|in|by|around|when|once|soon|sometime|ish|[ap]\.?m|local|every"
    rf"|each|end of|{_NUMBER}|{MONTH}|(?:(?:an?|the|this|next|last) )?(?:{_PERIOD}|{WEEKDAY})"
    rf"|(?:to|about|the) (?:{HOUR}(?:[ap]m)?|{NTH}|noon|midnight)|{_FEAST})\b"
)
_GOES_ON_BY_THE_CLOCK = _pattern(
    rf"(?:{_AGAIN}|{PIECES['zone']}|{PIECES['day']}|{PIECES['part']}|(?-i:[A-Z]{{1,4}}T))\b"
    # What stands between a time and its "to" is part of it, unless it is a verb that takes one.
    r"|(?!(?:not|please|go|get|head|walk|drive|talk|speak|reply|respond|listen|write|think|ask"
    rf"|check|try|need|remember) |{_CONNECTIVE})"
    r"(?:\S+|(?-i:(?:[A-Z]\S* ){1,2}[A-Z]\S*)) (?:to|that|about)\b"
)
_LEADS_UP = _pattern(
    rf"(?:\b(?:{_RELATION}|to|next|every|each|morning|afternoon|evening|{_PERIOD}|{WEEKDAY}"
    rf"|{MONTH}|{NTH}|{_DIGITS}|{_FEAST}|(?:at|on|the) \d+)|\d ?-)[ ,]*$"
)
_MENTIONS = {
    gap: _pattern(rf"(?<![\w'/:.-])(?:{'|'.join(forms)}){ENDS}")
    for gap, forms in {
        "day": (
            *(PIECES[kind] for kind in ("stamp", "span", "date", "day", "weekday")),
            rf"(?:on|in|at|this|next|after|over|end of) (?:the )?(?:{_PERIOD}|{MONTH}|{_FEAST})",
            r"tonight|tomoz|tmw|2m(?:oro|rw|orrow)|\d\d?/\d\d?(?:/\d+)?",
        ),
        "clock": (
            *(PIECES[kind] for kind in ("stamp", "span", "clock")),
            r"(?:at|around|by|after) (?:\d\w*|half|quarter|breakfast|lunch|dinner|supper|work"
            r"|dawn|dusk|sunrise|sunset|bed)(?:time)?",
        ),
        "part": (PIECES["part"],),
        "zone": (PLAIN_ZONE, r"(?P<city>(?:(?:new|los|sao|hong) )?[a-z]+ time)"),
    }.items()
}
_GAPS = {"date": "day", "weekday": "day", "span": "day"}


def split_time(opening: str, request: str) -> tuple[Phrase, str]:
    """The time and the rest, from what stands before "remind me" and after it.

    The phrase is empty if nothing names a time. Raises `UnclearTime`.
    """
    if _REPEATS.search(request) or _REPEATS.match(opening):
        raise UnclearTime("I can only remind you once, not again and again.")
    before, opening = leading_time(opening)
    phrase, text = leading_time(request)
    if clash := before.keys() & phrase.keys():
        raise _unread(before[clash.pop()])
    phrase, text = before | phrase, text.strip(" ,:-")
    if _GOES_ON.match(text) or (
        phrase and not is_instant(phrase) and _GOES_ON_BY_THE_CLOCK.match(text)
    ):
        raise _unread(re.split(rf" {_CONNECTIVE}", text)[0])
    # "Tomorrow to call Bo at 5" gives one time in two halves. "About the talk at 5" is a subject.
    is_subject = bool(phrase and re.match(r"(?i)(?:about|that|of)\b", text))
    last, rest = trailing_time(text)
    if last and not _OWNER.search(rest) and _completes(last, phrase, text):
        if edge := _LEADS_UP.search(rest):
            raise _unread(text[edge.start() :])
        phrase, text = phrase | last, rest.strip(" ,")
    for words in (*_loose_times(opening, phrase), *_loose_times(text, phrase, is_subject)):
        raise _unread(words)
    return phrase, text


def trailing_time(text: str) -> tuple[Phrase, str]:
    """The time that the text ends with, and the rest."""
    for word in list(re.finditer(r"\S+", text))[-_LONGEST_TIME:]:
        phrase, rest = leading_time(text[word.start() :])
        if phrase and not rest.strip(" .!?") and not _WEAK.fullmatch(next(iter(phrase.values()))):
            return phrase, text[: word.start()]
    return {}, text


def _completes(last: Phrase, phrase: Phrase, text: str) -> bool:
    gives = {_GAPS.get(kind, kind) for kind in last}
    fits = gives <= _gaps(phrase) | {"zone"} and not last.keys() & phrase.keys()
    return not phrase or (fits and text.lower().startswith("to "))


def _gaps(phrase: Phrase) -> set[str]:
    """What more words could still change."""
    if is_instant(phrase):
        return set()
    given = {_GAPS.get(kind, kind) for kind in phrase}
    if phrase.keys() & _GAPS == {"span"} and phrase["span"].lower().startswith("next"):
        given.remove("day")
    if re.match("(?i)this|tonight", phrase.get("part", "")):
        given.add("day")
    if re.search(r"(?i)[ap]\.?m|noon|mid|\b(?:0\d|1[3-9]|2\d)", phrase.get("clock", "")):
        given.add("part")
    if "clock" not in phrase:
        given.add("zone")
    return _MENTIONS.keys() - given


def _loose_times(text: str, phrase: Phrase, is_subject: bool = False) -> Iterator[str]:
    """Words that name what the time lacks, or a second time."""
    gaps = _gaps(phrase) & {"zone"} if is_subject else _gaps(phrase)
    for gap, pattern in _MENTIONS.items():
        for found in pattern.finditer(text):
            ahead, city = (
                text[max(found.start() - 20, 0) : found.start()],
                found.lastgroup == "city",
            )
            if _WEAK.fullmatch(found[0]) or (city and not find_zone(found[0])):
                continue
            if (gap in gaps and not _OWNER.search(ahead)) or (
                _ANOTHER.search(ahead) and not is_subject
            ):
                yield found[0]
    for word in re.findall(r"[a-z]{6,}", text.lower()) if "day" in gaps else ():
        if word not in _DAY_WORDS and get_close_matches(word, _DAY_WORDS, cutoff=0.8):
            yield word


def _unread(words: str) -> UnclearTime:
    return UnclearTime(
        f'I could not tell what "{shorten(words.strip(" ,.!?"), 40)}" means for the time.'
    )
