"""Local history: a ring of the latest lines of each channel."""

from collections.abc import Iterator

from quarkmind.model.chat.events import Message
from quarkmind.model.chat.tables import Channel, ChatTables, Line
from quarkmind.operators.chat.records import Threaded
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.stage import Operator, on

LINES_PER_CHANNEL = 200
CHANNELS_PER_SERVER = 500
_ECHO = ":"  # in the id of a rehearsed post, which is out of order with the others


def slot(channel: str, number: int) -> str:
    return f"{channel}/{number % LINES_PER_CHANNEL}"


def newest_first(tables: ChatTables, channel: str, since: int = 0) -> Iterator[Line]:
    """The channel's lines that history still holds, down to the number `since`."""
    row = tables.channels.get(channel)
    count = row.count if row else 0
    for number in range(count - 1, max(count - LINES_PER_CHANNEL, since, 0) - 1, -1):
        yield tables.history[slot(channel, number)]


def find_line(tables: ChatTables, channel: str, message: str) -> Line | None:
    return next((line for line in newest_first(tables, channel) if line.id == message), None)


def drop_repeats(tables: ChatTables) -> Operator:
    """Let each message through once for each character that sees it.

    Keyed by server. A message with the latest time and the highest id needs no look at history.
    """

    def check(message: Message) -> Iterator[Message | Threaded]:
        if tables.tombstones and is_erased(tables.tombstones, (message.source,)):
            return
        channel = tables.channels.get(message.channel.id)
        if channel is None or _is_surely_new(channel, message):
            yield message
        elif line := find_line(tables, message.channel.id, message.id):
            if line.attention and message.seen_by and message.seen_by not in line.attention:
                yield Threaded(message=message, line=line)  # the same one, by another gateway
        elif not _has_scrolled_out(tables, channel, message):
            yield message

    return on(Message, check)


def _is_surely_new(channel: Channel, message: Message) -> bool:
    later = (message.at, message.id) > channel.newest
    return later and (_ECHO in message.id or _is_highest(channel, message.id))


def _is_highest(channel: Channel, message: str) -> bool:
    highest = channel.highest
    return _ECHO not in message and (len(message), message) > (len(highest), highest)


def _has_scrolled_out(tables: ChatTables, channel: Channel, message: Message) -> bool:
    if channel.count <= LINES_PER_CHANNEL:
        return False
    oldest = tables.history[slot(channel.place.id, channel.count)]
    return channel.first <= (message.at, message.id) < (oldest.at, oldest.id)


def append_line(tables: ChatTables, message: Message, line: Line) -> None:
    """Write a line into history, or over itself if it is there already."""
    place, stamp = message.channel, (message.at, message.id)
    channel = tables.channels.get(place.id)
    if channel is None:
        _make_room(tables)
        channel = Channel(place=place, first=stamp, newest=stamp)
    tables.history[slot(place.id, line.number)] = line
    if line.number == channel.count:
        tables.channels[place.id] = channel.but(
            place=place,
            count=channel.count + 1,
            first=min(channel.first, stamp),
            newest=max(channel.newest, stamp),
            highest=message.id if _is_highest(channel, message.id) else channel.highest,
            human_at=max(line.at, channel.human_at) if line.human else channel.human_at,
            bot_turns=0 if line.human else channel.bot_turns,
        )


def _make_room(tables: ChatTables) -> None:
    """Threads come and go without end, so the one silent the longest makes way."""
    if len(tables.channels) < CHANNELS_PER_SERVER:
        return
    stalest = min(tables.channels.values(), key=lambda channel: channel.newest)
    name = stalest.place.id
    for number in range(min(stalest.count, LINES_PER_CHANNEL)):
        del tables.history[slot(name, number)]
    for character in tables.members:
        tables.channel_states.pop(f"{name}/{character}", None)
    tables.conversations.pop(name, None)
    del tables.channels[name]
