"""Bounds the number of channels that a server keeps."""

from collections.abc import Sequence
from typing import Any

from quarkmind.model.chat.events import Message
from quarkmind.model.table import Table
from quarkmind.operators.chat.history import History
from quarkmind.operators.stage import Operator, on, stage

CHANNELS_PER_SERVER = 500


@stage(emits=Message)
def evict_channels(history: History, by_channel: Sequence[Table[Any]]) -> Operator:
    """Threads come and go without end, so the one silent the longest makes way for a new one.

    The names of the rows in `by_channel` are a channel's id, or start with it and a slash.
    """

    def make_room(message: Message) -> tuple[Message]:
        channels = history.channels
        if len(channels) >= CHANNELS_PER_SERVER and message.channel.id not in channels:
            stalest = min(channels.values(), key=lambda channel: channel.newest).place.id
            history.drop(stalest)
            for table in by_channel:
                for name in [name for name in table if name.partition("/")[0] == stalest]:
                    del table[name]
        return (message,)

    return on(Message, make_room)
