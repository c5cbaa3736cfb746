"""Keeps the earlier messages that a source sends along with a reply or a post in a thread."""

from quarkmind.model.chat.events import Message, Quoted
from quarkmind.model.chat.tables import NO_LINE, Line, Quotes
from quarkmind.model.provenance import Tombstone
from quarkmind.model.table import Table
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.stage import Operator, after, stage

NO_NUMBER = -1
NO_QUOTES = Quotes()

_MOST_QUOTES = 20


@stage()
def keep_quotes(quotes: Table[Quotes], tombstones: Table[Tombstone]) -> Operator:
    """Keyed by server. Keeps each channel's latest quotes, and a thread's opening post for good."""

    def keep(message: Message) -> None:
        context = message.context
        if message.id == message.channel.id:  # a forum post has the id of its first message
            context = (_as_opener(message),)
        if not context:
            return
        row = quotes.get(message.channel.id, NO_QUOTES)
        known = {line.id for line in row.lines}
        new = [q for q in context if not (q.id in known or is_erased(tombstones, (q.source,)))]
        if new:
            opener = next((quoted.id for quoted in new if quoted.opener), row.opener)
            lines = (*row.lines, *map(_as_line, new))
            kept = {opener, *(line.id for line in lines[-_MOST_QUOTES:])}
            lines = tuple(line for line in lines if line.id in kept)
            quotes[message.channel.id] = Quotes(lines=lines, opener=opener)

    return after(Message, keep)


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
