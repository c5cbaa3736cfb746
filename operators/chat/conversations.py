"""Sorts a channel's messages into conversations, with or without reply links."""

from collections.abc import Iterator

from quarkmind.model.chat.events import Message, Quoted
from quarkmind.model.chat.tables import NO_LINE, NO_TURNS, Turn, Turns
from quarkmind.model.record import MINUTE
from quarkmind.model.table import Table
from quarkmind.model.words import STOP_WORDS, words
from quarkmind.operators.chat.history import History
from quarkmind.operators.chat.key_lines import weigh
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.records import Threaded
from quarkmind.operators.stage import Operator, on, stage

TURN_LIFE = 20 * MINUTE
MOST_TURNS = 40


@stage(emits=Threaded)
def follow_conversations(
    conversations: Table[Turns], history: History, members: Members
) -> Operator:
    """Give each message a conversation. The first rule that applies decides.

    1. A reply continues the conversation of its parent.
    2. A message that mentions or names someone continues the last exchange between the two, or
       else what that person last said.
    3. A bot that addresses nobody is answering the message before it.
    4. Anyone else carries on where they last spoke or were addressed.
    5. Otherwise a conversation begins.

    Keyed by server, on its clock. Keeps each channel's last turn between any two people.
    """

    def place(message: Message) -> Iterator[Threaded]:
        channel, author, text = message.channel.id, message.author, message.text
        row = conversations.get(channel, NO_TURNS)
        turns, names = _still_current(row, message.at)
        known = history.channels.get(channel)
        number = known.count if known else 0

        if message.reply_to and (parent := _parent(history, members, channel, message.reply_to)):
            to, conversation = parent
            before = None
        elif quoted := _quoted_parent(message):
            to, conversation, before = quoted.author.id, number, None
        else:
            to = _addressee(message, names)
            before = _turn_continued(message, to, turns)
            conversation = before.conversation if before else number

        pair, name = f"{author.id}>{to or ''}", author.name.casefold()
        turns.pop(pair, None)
        turns[pair] = Turn(author.id, to, message.at, conversation)
        if names.get(name) != author.id and name not in STOP_WORDS:
            names = names | {name: author.id}
        conversations[channel] = row.but(turns=turns, names=names)

        images: tuple[str, ...] = ()
        if message.attachments:
            text = " ".join([text, *(f"[{file.name}]" for file in message.attachments)]).strip()
            images = message.images
        line = NO_LINE.but(
            id=message.id,
            at=message.at,
            number=number,
            author=author.id,
            name=author.name,
            text=text,
            human=not author.bot,
            staff=author.staff,
            conversation=conversation,
            reply_to=message.reply_to,
            to=to,
            follows=(before.author, before.at) if before and before.to == author.id else None,
            images=images,
            weight=weigh(text, not author.bot, author.staff),
        )
        yield Threaded(message, line)

    return on(Message, place)


def _still_current(row: Turns, at: int) -> tuple[dict[str, Turn], dict[str, str]]:
    """A copy of the turns that are recent enough, and the names of their speakers."""
    turns, names = row.turns.copy(), row.names
    for pair, turn in row.turns.items():
        if at - turn.at < TURN_LIFE and len(turns) <= MOST_TURNS:
            break
        del turns[pair]
    if len(turns) < len(row.turns):
        speakers = {turn.author for turn in turns.values()}
        if len(speakers) < len(names):
            names = {name: user for name, user in names.items() if user in speakers}
    return turns, names


def _parent(
    history: History, members: Members, channel: str, parent: str
) -> tuple[str | None, int] | None:
    """The author and the conversation of the message replied to."""
    if line := history.find(channel, parent):
        return line.author or None, line.conversation
    for member in members.table.values():
        state = members.state_in(channel, member)
        if parent in state.joined:
            return member.user if parent in state.own else None, state.joined[parent]
    return None


def _quoted_parent(message: Message) -> Quoted | None:
    if message.reply_to:
        return next((quoted for quoted in message.context if quoted.id == message.reply_to), None)
    return None


def _addressee(message: Message, names: dict[str, str]) -> str | None:
    users, me = list(message.mentions), message.author.id
    if not users:
        folded = message.text.casefold()
        if any(map(folded.__contains__, names)):  # far quicker than splitting every message
            users = [names[word] for word in words(folded) if word in names]
    for user in users:
        if user != me:
            return user
    return None


def _turn_continued(message: Message, to: str | None, turns: dict[str, Turn]) -> Turn | None:
    me, bot, latest = message.author.id, message.author.bot, None
    for turn in reversed(turns.values()) if to else ():
        if turn[:2] in ((me, to), (to, me)):
            return turn
        if latest is None and turn.author == to:
            latest = turn
    if latest is None:
        for turn in reversed(turns.values()):
            if turn.author == me or turn.to == me or bot:
                return turn
    return latest
