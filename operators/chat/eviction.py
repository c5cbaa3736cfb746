"""Bounds the number of channels that a server keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from quarkmind.model.chat.events import Message
from quarkmind.model.table import Table
from quarkmind.operators.chat.history import History
from quarkmind.operators.stage import Operator, before, stage

CHANNELS_PER_SERVER = 500


@dataclass(frozen=True)
class ChannelRows:
    """All that is kept of each channel."""

    history: History
    tables: Sequence[Table[Any]]
    """The names of their rows are a channel's id, or start with it and a slash."""

    def drop(self, channel: str) -> None:
        if channel in self.history.channels:
            self.history.drop(channel)
            for table in self.tables:
                for name in [name for name in table if name.partition("/")[0] == channel]:
                    del table[name]


@stage(emits=Message)
def evict_channels(rows: ChannelRows) -> Operator:
    """Threads come and go without end, so the one silent the longest makes way for a new one."""
    channels = rows.history.channels

    def make_room(message: Message) -> None:
        if len(channels) >= CHANNELS_PER_SERVER and message.channel.id not in channels:
            rows.drop(min(channels.values(), key=lambda channel: channel.newest).place.id)

    return before(Message, make_room)
