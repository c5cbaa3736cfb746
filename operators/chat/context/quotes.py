"""Keeps the earlier messages that a source sends along with a reply or a post in a thread."""

from dataclasses import dataclass, replace
from typing import Annotated

from quarkmind.model.chat.events import Message, Quoted
from quarkmind.model.table import Table
from quarkmind.operators.chat.history.lines import LINE_TIMES, NO_LINE, Line, Lines, line_copies
from quarkmind.operators.stage import Operator, before, stage
from quarkmind.operators.tables.rules import PER_CHANNEL
from quarkmind.operators.tables.tombstones import Tombstones

NO_NUMBER = -1

_MOST_QUOTES = 20


class Quotes(Lines):
    """The messages that came as the context of a channel's others. They have no number."""

    opener: str | None = None
    """The id of the one that opened the thread."""


@dataclass(frozen=True)
class QuoteTables:
    quotes: Annotated[
        Table[Quotes],
        replace(line_copies("lines", "quoted message"), said_here=False),
        PER_CHANNEL,
        LINE_TIMES,
    ]


NO_QUOTES = Quotes()


@stage()
def keep_quotes(tables: QuoteTables, tombstones: Tombstones) -> Operator:
    """Keyed by server. Keeps each channel's latest quotes, and a thread's opening post for good."""
    quotes = tables.quotes

    def keep(message: Message) -> None:
        context = message.context
        if message.id == message.channel.id:  # a forum post has the id of its first message
            context = (_as_opener(message),)
        if not context:
            return
        row = quotes.get(message.channel.id, NO_QUOTES)
        known = {line.id for line in row.lines}
        new = [q for q in context if not (q.id in known or tombstones.cover((q.source,)))]
        if new:
            opener = next((quoted.id for quoted in new if quoted.opener), row.opener)
            lines = (*row.lines, *map(_as_line, new))
            kept = {opener, *(line.id for line in lines[-_MOST_QUOTES:])}
            lines = tuple(line for line in lines if line.id in kept)
            quotes[message.channel.id] = Quotes(lines=lines, opener=opener)

    return before(Message, keep)


def _as_opener(message: Message) -> Quoted:
    fields = message.model_dump(include={"id", "at", "author", "text"})
    return Quoted(**fields, images=message.images, opener=True)


def _as_line(quoted: Quoted) -> Line:
    return NO_LINE.but(
        id=quoted.id,
        at=quoted.at,
        number=NO_NUMBER,
        conversation=NO_NUMBER,
        author=quoted.author.id,
        name=quoted.author.name,
        text=quoted.text,
        human=not quoted.author.bot,
        staff=quoted.author.staff,
        reply_to=quoted.reply_to,
        images=quoted.images,
    )
