"""The lines of a channel that someone who was away would want: found by their words alone."""

import re
from string import digits, punctuation

from quarkmind.model.chat.tables import NO_WEIGHT, KeyLines, Lines
from quarkmind.model.record import DAY
from quarkmind.model.table import Table
from quarkmind.operators.chat.records import KeyLine
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.windows import Hopping
from quarkmind.operators.stage import Operator, stage

WEEK = Hopping(size=7 * DAY, step=DAY)
KEPT_FROM = 2.5
"""The weight from which a line is kept after it has left history."""

_KEPT_A_DAY, _KEPT_LENGTH = 8, 400
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DECISION = re.compile(
    r"\b(?:decided|decision|agreed|it['’]s settled|settled on|confirmed|approved|announc\w+"
    r"|deadline|cancell?ed|postponed|(?:re)?scheduled|(?:moved|moves|moving) (?:\w+ ){0,3}to"
    r"|(?:we['’]re|we are|we['’]ll|we will|let['’]s) (?:going with|go with|use|ship|meet|switch\w*)"
    r"|from now on|heads[- ]up|finali[sz]ed|reminder|voted)\b|@everyone|@here|决定|決定|截止|결정"
)
_DATE = re.compile(
    rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}\.? {_DAY}|\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|the \d\d?(?:st|nd|rd|th)|next (?:week|month)"
    r"|\d\d?(?::\d\d)? ?[ap]m|(?:at|by|until|from) \d\d?:\d\d)\b|<t:\d+|\d[月월] ?\d+[日号일]"
)
_LINK = re.compile(r"https?://\S+")
_PICTURE = re.compile(r"tenor\.com|giphy\.com|klipy\.com|discordapp\.|\.(?:gif|png|jpe?g|webp)\b")
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?(?:[%€]|[kmgt]b\b|dollars|euros)")
_NUMBER = re.compile(r"(?<![\w/:.-])\d[\d,.]*\d\b")
_WEIGHTS = {_DECISION: 4, _DATE: 3, _AMOUNT: 2, _NUMBER: 1}
# Most lines have no digit and none of these words, and so skip the patterns.
_ROUGH = bytes.maketrans((punctuation + digits).encode(), b" " * len(punctuation) + b"0" * 10)
_CUES = frozenset(
    b"""
    decided decision agreed settled confirmed approved announce announced announcing announcement
    announcements announces deadline canceled cancelled postponed scheduled rescheduled moved moves
    moving we let now heads finalised finalized reminder voted everyone here http https next
    monday tuesday wednesday thursday friday saturday sunday dollars euros
    """.split()
)


def weigh(text: str, human: bool, staff: bool) -> float:
    """0 for small talk. A decision with its date counts most, and a question about either less."""
    text = text[:_KEPT_LENGTH].casefold()
    rough = text.encode(errors="ignore").translate(_ROUGH)
    if text.isascii() and b"0" not in rough and _CUES.isdisjoint(rough.split()):
        return NO_WEIGHT
    words = _LINK.sub("", text)
    total = float(sum(points for pattern, points in _WEIGHTS.items() if pattern.search(words)))
    if any(not _PICTURE.search(link) for link in _LINK.findall(text)):
        total += 2.5 if words.strip() else 2  # less than a date, however many are posted
    if total and staff:
        total += 1
    return total / 2 if text.endswith("?") or not human else total


@stage()
def keep_key_lines(key_lines: Table[KeyLines]) -> Operator:
    """Keep the weightiest lines of each channel and day, so that a flood cannot push them out.

    Keyed by server. Keeps a week for each channel.
    """
    return aggregate(
        KeyLine,
        key_lines,
        WEEK,
        by=lambda key: key.channel,
        zero=lambda _: Lines(),
        add=_with,
        emit="never",
        row=KeyLines,
    )


def _with(kept: Lines, new: KeyLine) -> Lines:
    """Of equals the older stays, as the newer is still in history."""
    lines = [line for line in kept.lines if line.id != new.line.id]
    if len(lines) >= _KEPT_A_DAY:
        least = min(reversed(lines), key=lambda line: line.weight)
        if least.weight >= new.line.weight:
            return kept
        lines.remove(least)
    return Lines(lines=(*lines, new.line.but(text=new.line.text[:_KEPT_LENGTH], images=())))
