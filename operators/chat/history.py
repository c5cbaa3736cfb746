"""Local history: a ring of the latest lines of each channel."""

from collections.abc import Iterator
from dataclasses import dataclass

from quarkmind.model.chat.events import Message
from quarkmind.model.chat.tables import Channel, Line
from quarkmind.model.provenance import Tombstone
from quarkmind.model.table import ScanTable, Table
from quarkmind.operators.chat.records import Threaded
from quarkmind.operators.erasure import is_erased
from quarkmind.operators.stage import Operator, on, stage

LINES_PER_CHANNEL = 200

_ECHO = ":"  # in the id of a rehearsed post, which is out of order with the others


def slot(channel: str, number: int) -> str:
    return f"{channel}/{number % LINES_PER_CHANNEL}"


@dataclass(frozen=True)
class History:
    channels: Table[Channel]
    lines: ScanTable[Line]

    def newest_first(self, channel: str, since: int = 0) -> Iterator[Line]:
        """The channel's lines that history still holds, down to the number `since`, as needed."""
        for number in self._numbers(channel, since):
            yield self.lines[slot(channel, number)]

    def latest(self, channel: str, since: int) -> list[Line]:
        """The same lines, read at once."""
        return self.lines.several([slot(channel, n) for n in self._numbers(channel, since)])

    def find(self, channel: str, message: str) -> Line | None:
        return next((line for line in self.newest_first(channel) if line.id == message), None)

    def append(self, message: Message, line: Line) -> None:
        """Write a line into history, or over itself if it is there already."""
        place, stamp = message.channel, (message.at, message.id)
        channel = self.channels.get(place.id) or Channel(place=place, first=stamp, newest=stamp)
        self.lines[slot(place.id, line.number)] = line
        if line.number == channel.count:
            self.channels[place.id] = channel.but(
                place=place,
                count=channel.count + 1,
                first=min(channel.first, stamp),
                newest=max(channel.newest, stamp),
                highest=message.id if _is_highest(channel, message.id) else channel.highest,
                human_at=max(line.at, channel.human_at) if line.human else channel.human_at,
                bot_turns=0 if line.human else channel.bot_turns,
            )

    def drop(self, channel: str) -> None:
        for number in range(min(self.channels.pop(channel).count, LINES_PER_CHANNEL)):
            del self.lines[slot(channel, number)]

    def _numbers(self, channel: str, since: int) -> range:
        row = self.channels.get(channel)
        count = row.count if row else 0
        return range(count - 1, max(count - LINES_PER_CHANNEL, since, 0) - 1, -1)


@stage(emits=(Message, Threaded))
def drop_repeats(history: History, tombstones: Table[Tombstone]) -> Operator:
    """Let each message through once for each character that sees it, unless it has been erased.

    Keyed by server. A message with the latest time and the highest id needs no look at history.
    """

    def check(message: Message) -> Iterator[Message | Threaded]:
        if tombstones and is_erased(tombstones, (message.source,)):
            return
        channel = history.channels.get(message.channel.id)
        if channel is None or _is_surely_new(channel, message):
            yield message
        elif line := history.find(message.channel.id, message.id):
            if line.attention and message.seen_by and message.seen_by not in line.attention:
                yield Threaded(message=message, line=line)  # the same one, by another gateway
        elif not _has_scrolled_out(history, channel, message):
            yield message

    return on(Message, check)


def _is_surely_new(channel: Channel, message: Message) -> bool:
    later = (message.at, message.id) > channel.newest
    return later and (_ECHO in message.id or _is_highest(channel, message.id))


def _is_highest(channel: Channel, message: str) -> bool:
    highest = channel.highest
    return _ECHO not in message and (len(message), message) > (len(highest), highest)


def _has_scrolled_out(history: History, channel: Channel, message: Message) -> bool:
    if channel.count <= LINES_PER_CHANNEL:
        return False
    oldest = history.lines[slot(channel.place.id, channel.count)]
    return channel.first <= (message.at, message.id) < (oldest.at, oldest.id)
