"""Local history: a ring of the latest lines of each channel, in blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

from quarkmind.model.chat.events import Message, Place
from quarkmind.model.record import NEVER
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import ScanTable, Table
from quarkmind.operators.chat.history.lines import LINE_TIMES, Line, line_copies
from quarkmind.operators.tables.rules import PER_CHANNEL, Times

LINES_PER_CHANNEL = 200
LINES_PER_BLOCK = 8
_BLOCKS = LINES_PER_CHANNEL // LINES_PER_BLOCK + 1  # the newest is seldom full

ECHO = ":"  # in the id of a rehearsed post, which is out of order with the others


class Channel(StructRow, frozen=True, kw_only=True):
    place: Place
    count: int = 0
    first: tuple[int, str]
    newest: tuple[int, str]
    """The time and id of the earliest and of the latest message seen."""
    highest: str = ""
    """The highest id seen, as a number. Echoed posts do not count."""
    human_at: int = NEVER
    bot_turns: int = 0
    typing_until: int = NEVER


class Block(StructRow, frozen=True):
    """Consecutive lines. In a row of its own, a line would take twice the room."""

    bulky: ClassVar[bool] = True
    compressed: ClassVar[bool] = True

    lines: tuple[Line, ...]


def _slot(channel: str, block: int) -> str:
    return f"{channel}/{block % _BLOCKS}"


@dataclass(frozen=True)
class History:
    channels: Annotated[
        Table[Channel], PER_CHANNEL, Times(past=("first", "newest", "human_at", "typing_until"))
    ]
    history: Annotated[  # by `_slot`
        ScanTable[Block],
        replace(
            line_copies("lines", "recent message"),
            blank=Line.blank,
            find=lambda history, edit: history.slot_of(edit.channel, edit.id),
        ),
        PER_CHANNEL,
        LINE_TIMES,
    ]

    def line(self, channel: str, number: int) -> Line:
        lines = self.history[_slot(channel, number // LINES_PER_BLOCK)].lines
        return lines[number - lines[0].number]

    def newest_first(self, channel: str, since: int = 0) -> Iterator[Line]:
        """The channel's last 200 lines, down to the number `since`, read as they are needed."""
        first, blocks = self._span(channel, since)
        for block in blocks:
            for line in reversed(self.history[_slot(channel, block)].lines):
                if line.number >= first:
                    yield line

    def latest(self, channel: str, since: int) -> list[Line]:
        """The same lines, read at once."""
        first, blocks = self._span(channel, since)
        found = self.history.several([_slot(channel, block) for block in blocks])
        return [line for one in found for line in reversed(one.lines) if line.number >= first]

    def find(self, channel: str, message: str) -> Line | None:
        for line in self.newest_first(channel):
            if line.id == message:
                return line
        return None

    def slot_of(self, channel: str, message: str) -> str | None:
        """That of the block which stores a message, though it be older than the last 200."""
        row = self.channels.get(channel)
        newest = (row.count - 1) // LINES_PER_BLOCK if row else -1
        for block in range(newest, -1, -1)[:_BLOCKS]:
            found = self.history.get(name := _slot(channel, block))
            if found and any(line.id == message for line in found.lines):
                return name
        return None

    def append(self, message: Message, line: Line) -> None:
        """Write a line into history, or over itself if it is there already."""
        place, stamp = message.channel, (message.at, message.id)
        channel = self.channels.get(place.id) or Channel(place=place, first=stamp, newest=stamp)
        block, within = divmod(line.number, LINES_PER_BLOCK)
        name, is_new = _slot(place.id, block), line.number == channel.count
        lines = () if is_new and not within else self.history.several((name,))[0].lines
        if not is_new:
            self.history[name] = Block(tuple(line if x.number == line.number else x for x in lines))
            return
        self.history[name] = Block((*lines, line))
        self.channels[place.id] = channel.but(
            place=place,
            count=channel.count + 1,
            first=min(channel.first, stamp),
            newest=max(channel.newest, stamp),
            highest=message.id if is_highest(channel, message.id) else channel.highest,
            human_at=max(line.at, channel.human_at) if line.human else channel.human_at,
            bot_turns=0 if line.human else channel.bot_turns,
        )

    def take_bot_turn(self, name: str) -> None:
        if channel := self.channels.get(name):
            self.channels[name] = channel.but(bot_turns=channel.bot_turns + 1)

    def _span(self, channel: str, since: int) -> tuple[int, range]:
        """The number of the first line wanted, and the blocks from the newest down to its own."""
        row = self.channels.get(channel)
        count = row.count if row else 0
        if (first := max(count - LINES_PER_CHANNEL, since, 0)) >= count:
            return first, range(0)
        return first, range((count - 1) // LINES_PER_BLOCK, first // LINES_PER_BLOCK - 1, -1)


def is_highest(channel: Channel, message: str) -> bool:
    highest = channel.highest
    return ECHO not in message and (len(message), message) > (len(highest), highest)
