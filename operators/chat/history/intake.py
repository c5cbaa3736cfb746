"""Lets each message into a server once, and bounds the number of its channels."""

from collections.abc import Iterator
from dataclasses import dataclass

from quarkmind.model.chat.events import Message
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import (
    ECHO,
    LINES_PER_CHANNEL,
    Channel,
    History,
    is_highest,
)
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.tombstones import Tombstones, is_erased
from quarkmind.operators.tables.upkeep import Evict

CHANNELS_PER_SERVER = 500


@dataclass(slots=True)
class Threaded:
    """A message, placed in a conversation."""

    message: Message
    line: Line


@stage(emits=(Message, Threaded))
def drop_repeats(history: History, tombstones: Tombstones) -> Operator:
    """Let each message through once for each character that sees it, unless it has been erased.

    Keyed by server. A message with the latest time and the highest id needs no look at history.
    """
    erased = tombstones.tombstones

    def check(message: Message) -> Iterator[Message | Threaded]:
        if erased and is_erased(erased, (message.source,)):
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
    return later and (ECHO in message.id or is_highest(channel, message.id))


def _has_scrolled_out(history: History, channel: Channel, message: Message) -> bool:
    if channel.count <= LINES_PER_CHANNEL:
        return False
    oldest = history.line(channel.place.id, channel.count)
    return channel.first <= (message.at, message.id) < (oldest.at, oldest.id)


@stage(emits=Evict)
def evict_channels(history: History) -> Operator:
    """Threads come and go without end, so the one silent the longest makes way for a new one."""
    channels = history.channels

    def make_room(message: Message) -> list[Evict] | None:
        if len(channels) < CHANNELS_PER_SERVER or message.channel.id in channels:
            return None
        return [Evict(min(channels.values(), key=lambda channel: channel.newest).place.id)]

    return before(Message, make_room)
