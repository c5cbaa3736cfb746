"""Sorts a channel's messages into conversations, with or without reply links."""

from collections.abc import Iterator, Sequence

from quarkmind.model.chat.events import Message
from quarkmind.model.chat.tables import ChatTables, Line, Turn, Turns
from quarkmind.model.record import MINUTE, Record
from quarkmind.model.words import STOP_WORDS, words
from quarkmind.operators.chat.history import find_line
from quarkmind.operators.chat.passing import Threaded
from quarkmind.operators.flow.stage import Operator, on

TURN_LIFE = 20 * MINUTE
MOST_TURNS = 40


def follow_conversations(tables: ChatTables) -> Operator:
    """Give each message a conversation. The first rule that applies decides.

    1. A reply continues the conversation of its parent.
    2. A message that mentions or names someone continues the last exchange between the two, or
       else what that person last said.
    3. A bot that addresses nobody is answering the message before it.
    4. Anyone else carries on where they last spoke or were addressed.
    5. Otherwise a conversation begins.

    Keyed by server, on its clock. Keeps each channel's last turn between any two people.
    """

    def place(message: Message) -> Iterator[Record]:
        channel, author = message.channel.id, message.author
        row = tables.conversations.get(channel)
        turns = [t for t in row.turns if message.at - t.at < TURN_LIFE] if row else []
        known = tables.channels.get(channel)
        number = known.count if known else 0

        if parent := _parent(tables, message):
            to, conversation = parent
            before = None
        else:
            to = _addressee(message, turns)
            before = _turn_continued(message, to, turns)
            conversation = before.conversation if before else number

        by_character = any(seat.user == author.id for seat in tables.seats.values())
        turn = Turn(author.id, to, message.at, conversation, author.name.casefold())
        others = [t for t in turns if t.author != author.id or t.to != to]
        tables.conversations[channel] = Turns.model_construct(turns=(turn, *others[:MOST_TURNS]))
        line = Line(
            id=message.id,
            at=message.at,
            number=number,
            author=author.id,
            name=author.name,
            text=" ".join([message.text, *(f"[{a.name}]" for a in message.attachments)]).strip(),
            human=not (author.bot or by_character),
            conversation=conversation,
            reply_to=message.reply_to,
            attention={},
            images=tuple(a.image_url for a in message.attachments if a.image_url),
        )
        yield Threaded(message=message, line=line, to=to, before=before)

    return on(Message, place)


def _parent(tables: ChatTables, message: Message) -> tuple[str | None, int] | None:
    """The author and the conversation of the message replied to."""
    if message.reply_to is None:
        return None
    if line := find_line(tables, message.channel.id, message.reply_to):
        return line.author or None, line.conversation
    for seat in tables.seats.values():
        focus = tables.focus.get(f"{message.channel.id}/{seat.key}")
        if focus and message.reply_to in focus.joined:
            own = message.reply_to in focus.own
            return seat.user if own else None, focus.joined[message.reply_to]
    return None


def _addressee(message: Message, turns: Sequence[Turn]) -> str | None:
    me = message.author.id
    for user in message.mentions:
        if user != me:
            return user
    present = {turn.name: turn.author for turn in turns if turn.author != me}
    for word in words(message.text) if present else ():
        if word in present and word not in STOP_WORDS:
            return present[word]
    return None


def _turn_continued(message: Message, to: str | None, turns: Sequence[Turn]) -> Turn | None:
    me = message.author.id
    if to:
        between = (t for t in turns if (t.author, t.to) in ((me, to), (to, me)))
        if turn := next(between, None) or next((t for t in turns if t.author == to), None):
            return turn
    if message.author.bot and turns:
        return turns[0]
    return next((t for t in turns if t.author == me or t.to == me), None)
