"""A message as it is kept, and how much it would matter to someone who was away."""

import re
from string import digits, punctuation
from typing import Annotated, ClassVar

from msgspec import Meta

from quarkmind.model.chat.decisions import AttentionClass
from quarkmind.model.provenance import Edit, Source, Sources
from quarkmind.model.record import Record
from quarkmind.model.struct_row import StructRow
from quarkmind.operators.tables.rules import Times, Words

_WEIGHED_LENGTH = 400
NO_WEIGHT = 0.0
"""A line leaves out only this very object as a default, and not an equal one."""
KEPT_FROM = 2.5
"""The weight from which a line is kept after it has left history."""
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


class Line(StructRow, frozen=True, kw_only=True, omit_defaults=True):
    """A message in local history."""

    id: str
    at: int
    number: int
    """Its place in the channel, from 0."""
    author: str
    name: str
    text: str
    human: bool
    staff: bool = False
    conversation: int
    """The number of the message that began its conversation."""
    reply_to: str | None = None
    to: str | None = None
    """Whom it replies to, mentions or names."""
    follows: tuple[str, int] | None = None
    """Who spoke to its author in the turn before it, and when."""
    attention: dict[str, AttentionClass]
    """By character, for those who could see it. Empty once the message is erased."""
    images: tuple[str, ...] = ()
    drawn_from: Sources = ()
    """For a character's own line: what it was written from. It is erased with any of them."""
    weight: Annotated[float, Meta(ge=0, le=1000)] = NO_WEIGHT
    """How much it would matter to someone who was away."""
    heard: int = 0
    """For a copy that awaits an answer: when it came in, which a backfill makes late."""
    tools: tuple[str, ...] = ()
    """For such a copy: the tools that may be used for its author."""
    retries: int = 0
    """How often its answer has been asked for again, after an erasure."""

    @property
    def source(self) -> Source:
        return Source(self.id, self.author, self.at)

    def blank(self) -> "Line":
        """What stays of it in the ring when it is erased."""
        return NO_LINE.but(
            id=self.id, at=self.at, number=self.number, conversation=self.conversation
        )


NO_LINE = Line(
    id="", at=0, number=0, author="", name="", text="", human=False, conversation=0, attention={}
)


class Lines(Record):
    """Copies of lines that history does not hold, or soon will not."""

    wide: ClassVar[bool] = True

    lines: tuple[Line, ...] = ()


def weigh(text: str, human: bool, staff: bool) -> float:
    """0 for small talk. A decision with its date counts most, and a question about either less."""
    text = text[:_WEIGHED_LENGTH].casefold()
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


def edited(line: Line, edit: Edit) -> Line:
    if not line.author:  # it is erased
        return line
    images = line.images if edit.images is None else edit.images
    return line.but(text=edit.text, images=images, weight=weigh(edit.text, line.human, line.staff))


LINE_TIMES = Times(past=("at", "follows", "heard"))
"""For any table that holds lines."""


def line_copies(within: str, called: str) -> Words:
    """The rule for a table that holds lines at this path."""
    return Words(within=within, text="text", called=called, edit=edited)
