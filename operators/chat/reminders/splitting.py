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
_NEAR = 20  # characters
_DAY_WORDS = ("tomorrow", "tonight", *map(str.lower, WEEKDAYS))
_NUMBER = rf"{SPELLED}|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six)ty"
_PERIOD = r"(?:sec|min|minute|hr|hour|day|week|fortnight|month|year|weekend|weekday|workday)s?"
_FEAST = r"christmas|xmas|easter|halloween|thanksgiving|new year'?s?|payday|(?:my |\w+'s )birthday"
_RELATION = r"after|before|past|till?|until|from|between|or|and|plus|early|late|later|half|quarter"
_DIGITS = r"\d+(?:[/.:-]\d+)+"
_LOOSE_HOUR = (
    r"\d{1,4}(?: ?[ap]m|[ap])|\d\d?h\d*|(?:same|this) time|nite|eve|eod|(?:lunch|dinner|bed)time"
)
_SPELLED_NTH = r"(?:t[a-z]+ty[ -])?(?:first|second|third|[a-z]+th)"
_FILLER = "lol|lmao|haha|xd|ok|okay"
_CONNECTIVE = r"(?:to|that|about|of)\b"
_AGAIN = r"everyday|(?:hour|dai|night|week|biweek|fortnight|month|year|annual)ly"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_REPEATS = _pattern(
    rf"\b(?:(?:every|each) (?:(?:other|single|few|half|couple of|last|first|{_NUMBER}|\d+) )?"
    rf"(?:{_PERIOD}|{WEEKDAY}|{NTH}|{AMOUNT}|{'|'.join(PARTS)})\b"
    rf"|(?:once|twice|times) (?:an?|per) {_PERIOD}\b|repeat(?:ing|edly)\b"
    r"|for the next \w+ (?:days|weeks|months)\b"
    rf"|(?<!my )(?<!the )(?<!claim )"  # in games, "my daily" is a thing
    rf"(?:{_AGAIN}|weekdays|weekends|mornings|evenings|{WEEKDAY}(?<=day)s)"
    rf"(?= ?(?:$|[^a-z ]|{_CONNECTIVE}|(?:at|on|in|from|until|for|starting|{_FILLER})\b)))"
)
# These are also ordinary words, as in "movie night", so they start no time that ends a text.
_WEAK = _pattern(rf"morning|afternoon|evening|night|{NTH}|(?-i:sun|SAT)")
# After one of these, a time is that of something else: "book a table for Friday".
_OWNER = _pattern(r"\b(?:for|from|of|about|before|until|till?|last|the|an?|my|our|your|his) $")
_STANDS_ALONE = _pattern(r"(?:at|in|on|around)\b|@")
_ANOTHER = _pattern(r"\b(?:and|or|then|again|also),? (?:remind me )?$")
_SHIFT = _pattern(rf"\b{AMOUNT} (?:before|after|early|earlier|ahead|prior)\b")
_HALF_IS_CLEAR = _pattern(r"[ap]\.?m|noon|mid|(?<![\d:.])(?:0\d|1[3-9]|2\d)")
_SIGN_OFF = _pattern(rf"(?:\W|\b(?:{_FILLER})\b)*")

_GOES_ON = _pattern(
    rf"[+~(]?\d(?!v\d)|(?:{_RELATION}|at|on|in|by|around|when|once|soon|sometime|ish|[ap]\.?m|local"
    rf"|every|each|end of|{_NUMBER}|{MONTH}|(?:(?:an?|the|this|next|last) )?(?:{_PERIOD}|{WEEKDAY})"
    rf"|(?:to|about|the) (?:{HOUR}(?:[ap]m)?|{NTH}|noon|midnight))\b"
)
_GOES_ON_BY_THE_CLOCK = _pattern(
    rf"(?:{_AGAIN}|{_FEAST}|{_LOOSE_HOUR}|{PIECES['zone']}|{PIECES['day']}|{PIECES['part']}"
    r"|(?-i:[A-Z]{1,4}T))\b"
    # What stands between a time and its "to" is part of it, unless it is a verb that takes one.
    r"|(?!(?:not|please|go|get|head|walk|drive|talk|speak|reply|respond|listen|write|think|ask"
    rf"|check|try|need|remember) |{_CONNECTIVE})"
    r"(?:\S+|(?-i:(?:[A-Z]\S* ){1,2}[A-Z]\S*)) (?:to|about)\b"
)
_LEADS_UP = _pattern(
    rf"(?:\b(?:{_RELATION}|to|next|following|every|each|morning|afternoon|evening|{_PERIOD}"
    rf"|{WEEKDAY}|{MONTH}|{NTH}|{_DIGITS}|{_FEAST}|(?:at|on|the) \d+)|\d ?-)[ ,]*$"
)
_MENTIONS = {
    gap: _pattern(rf"(?<![\w'/:.-])(?:{'|'.join(forms)}){ENDS}")
    for gap, forms in {
        "day": (
            *(PIECES[kind] for kind in ("stamp", "span", "day", "weekday")),
            rf"(?:on|in|at|this|next|after|over|end of) (?:the )?(?:{_PERIOD}|{_FEAST})",
            r"tonight|tonite|tm[orw]{1,4}|tom[oz]+|2m(?:oro|rw|orrow)",
        ),
        "date": (PIECES["date"], rf"on the {_SPELLED_NTH}(?=\W*$| at )", r"\d\d?/\d\d?(?:/\d+)?"),
        "month": (rf"(?:in|this|next|end of) (?:{MONTH}|month)",),
        "clock": (
            *(PIECES[kind] for kind in ("stamp", "span", "clock")),
            rf"{_LOOSE_HOUR}|(?:[01]\d|2[0-3])(?:00|15|30|45)|after work"
            r"|(?:at|around|by|after|before) (?:\d\w*|half|quarter|breakfast"
            r"|lunch|dinner|supper|dawn|dusk|sunrise|sunset)",
        ),
        "part": (PIECES["part"],),
        "zone": (
            rf"{PLAIN_ZONE}|\(\w+ time\)",
            r"(?P<city>(?:(?:new|los|sao|hong) )?[a-z]+ time)",
        ),
    }.items()
}
_GAPS = {"weekday": "day", "span": "day"}


def split_time(opening: str, request: str, opens_with_time: bool) -> tuple[Phrase, str]:
    """The time and the rest, from what stands before "remind me" and after it.

    The phrase is empty if nothing names a time. Raises `UnclearTime`.
    """
    if _REPEATS.search(request) or _REPEATS.match(opening):
        raise UnclearTime("I can only remind you once, not again and again.")
    before: Phrase = {}
    if opens_with_time and not _WEAK.fullmatch(opening.strip(" ,.!")):  # "Morning! Remind me"
        before, opening = leading_time(opening)
    phrase, text = leading_time(request)
    if clash := before.keys() & phrase.keys():
        raise _unread(before[min(clash)])
    phrase, text = before | phrase, text.strip(" ,:-")
    if _goes_on(phrase, text):
        raise _unread(re.split(rf" {_CONNECTIVE}", text)[0])
    # "Tomorrow to call Bo at 5" gives one time in two halves. "About the talk at 5" is a subject.
    is_subject = bool(phrase and re.match(r"(?i)(?:about|that|of)\b", text))
    last, rest = trailing_time(text)
    if last and not _is_owned(rest, text[len(rest) :]) and _completes(last, phrase, rest):
        if edge := _LEADS_UP.search(rest):
            raise _unread(text[edge.start() :])
        phrase, text = phrase | last, rest.strip(" ,")
        if text.lower().endswith(" night") and "clock" in phrase and "part" in _gaps(phrase):
            phrase["part"] = "night"  # "game night on Friday at 7"
    for words in (*_loose_times(opening, phrase), *_loose_times(text, phrase, is_subject)):
        raise _unread(words)
    return phrase, text


def trailing_time(text: str) -> tuple[Phrase, str]:
    """The time that the text ends with, and the rest."""
    for word in list(re.finditer(r"\S+", text))[-_LONGEST_TIME:]:
        phrase, rest = leading_time(text[word.start() :])
        if (
            phrase
            and _SIGN_OFF.fullmatch(rest)
            and not _WEAK.fullmatch(next(iter(phrase.values())))
        ):
            return phrase, text[: word.start()]
    return {}, text


def _goes_on(phrase: Phrase, text: str) -> bool:
    """Whether the text's first words may be more of the time."""
    if _GOES_ON.match(text):
        return True
    if not phrase or is_instant(phrase):
        return False
    names_zone = "clock" in phrase and (word := re.match(r"\w+", text)) and find_zone(word[0])
    return bool(names_zone or _GOES_ON_BY_THE_CLOCK.match(text))


def _is_owned(ahead: str, time: str) -> bool:
    return bool(_OWNER.search(ahead[-_NEAR:])) and not _STANDS_ALONE.match(time)


def _completes(last: Phrase, phrase: Phrase, between: str) -> bool:
    """In "at 8 to study for the exam on Monday", Monday may be the exam's."""
    gives = {_GAPS.get(kind, kind) for kind in last}
    fits = gives <= _gaps(phrase) | {"zone"} and not last.keys() & phrase.keys()
    return not phrase or (fits and bool(re.match(r"(?i)to (?!.* for )", between)))


def _gaps(phrase: Phrase) -> set[str]:
    """What more words could still change."""
    if is_instant(phrase):
        return set()
    words = {kind: phrase.get(kind, "").lower() for kind in PIECES}
    is_dated = (
        words["day"]
        or re.search("this|tonight", words["part"])
        or words["span"].startswith(("in", "after"))
        or words["span"].endswith("now")
    )
    given = {
        "day": is_dated or words["date"] or words["weekday"],
        "date": is_dated or words["date"],
        "month": is_dated or words["span"] or re.search(rf"{MONTH}|\d[/.-]", words["date"]),
        "clock": words["clock"],
        "part": words["part"] or _HALF_IS_CLEAR.search(words["clock"]),
        "zone": words["zone"] or not words["clock"],
    }
    return {gap for gap, is_given in given.items() if not is_given}


def _loose_times(text: str, phrase: Phrase, is_subject: bool = False) -> Iterator[str]:
    """Words that name what the time lacks, that shift it, or that are a second time."""
    gaps, text = _gaps(phrase) & {"zone"} if is_subject else _gaps(phrase), text.replace("_", " ")
    if not is_instant(phrase) and (shift := _SHIFT.search(text)):
        yield shift[0]
    for gap, pattern in _MENTIONS.items():
        for found in pattern.finditer(text):
            ahead = text[max(found.start() - _NEAR, 0) : found.start()]
            if _WEAK.fullmatch(found[0]) or (found.lastgroup == "city" and not find_zone(found[0])):
                continue
            is_second = _ANOTHER.search(ahead) and not is_subject
            if is_second or (gap in gaps and not _is_owned(ahead, found[0])):
                yield found[0]
    for word in re.findall(r"[a-z]{6,}", text.lower()) if "day" in gaps else ():
        if word not in _DAY_WORDS and get_close_matches(word, _DAY_WORDS, cutoff=0.8):
            yield word


def _unread(words: str) -> UnclearTime:
    quoted = shorten(words.strip(" ,.!?"), 40)
    return UnclearTime(f'I could not tell what "{quoted}" means for the time.')
