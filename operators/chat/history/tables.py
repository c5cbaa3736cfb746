"""Local history: a ring of the latest lines of each channel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

from quarkmind.model.chat.events import Message, Place
from quarkmind.model.record import NEVER
from quarkmind.model.struct_row import StructRow
from quarkmind.model.table import ScanTable, Table
from quarkmind.operators.chat.history.lines import LINE_TIMES, Line, line_copies
from quarkmind.operators.tables.rules import PER_CHANNEL, Times

LINES_PER_CHANNEL = 200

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


def slot(channel: str, number: int) -> str:
    return f"{channel}/{number % LINES_PER_CHANNEL}"


@dataclass(frozen=True)
class History:
    channels: Annotated[
        Table[Channel], PER_CHANNEL, Times(past=("first", "newest", "human_at", "typing_until"))
    ]
    history: Annotated[  # by `slot`
        ScanTable[Line],
        replace(
            line_copies("", "recent message"),
            blank=Line.blank,
            find=lambda history, edit: history.slot_of(edit.channel, edit.id),
        ),
        PER_CHANNEL,
        LINE_TIMES,
    ]

    def line(self, channel: str, number: int) -> Line:
        return self.history[slot(channel, number)]

    def newest_first(self, channel: str, since: int = 0) -> Iterator[Line]:
        """The channel's lines that history still holds, down to the number `since`, as needed."""
        for number in self._numbers(channel, since):
            yield self.history[slot(channel, number)]

    def latest(self, channel: str, since: int) -> list[Line]:
        """The same lines, read at once."""
        return self.history.several([slot(channel, n) for n in self._numbers(channel, since)])

    def find(self, channel: str, message: str) -> Line | None:
        return next((line for line in self.newest_first(channel) if line.id == message), None)

    def slot_of(self, channel: str, message: str) -> str | None:
        line = self.find(channel, message)
        return slot(channel, line.number) if line else None

    def append(self, message: Message, line: Line) -> None:
        """Write a line into history, or over itself if it is there already."""
        place, stamp = message.channel, (message.at, message.id)
        channel = self.channels.get(place.id) or Channel(place=place, first=stamp, newest=stamp)
        self.history[slot(place.id, line.number)] = line
        if line.number == channel.count:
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

    def _numbers(self, channel: str, since: int) -> range:
        row = self.channels.get(channel)
        count = row.count if row else 0
        return range(count - 1, max(count - LINES_PER_CHANNEL, since, 0) - 1, -1)


def is_highest(channel: Channel, message: str) -> bool:
    highest = channel.highest
    return ECHO not in message and (len(message), message) > (len(highest), highest)
