"""Lets each message into a server once, and bounds the number of its channels."""

from collections.abc import Iterator
from dataclasses import dataclass

from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import Message
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import (
    ECHO,
    LINES_PER_CHANNEL,
    Channel,
    History,
    is_highest,
)
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.tombstones import Tombstones, is_erased
from quarkmind.operators.tables.upkeep import Evict

CHANNELS_PER_SERVER = 500
_MAY_REPEAT = {
    "layer": "repeat",
    "reason": "it is from a time that has left its history, so it may have been heard already",
}


@dataclass(slots=True)
class Threaded:
    """A message, placed in a conversation."""

    message: Message
    line: Line


@stage(emits=(Message, Threaded, Refusal))
def drop_repeats(history: History, members: Members, tombstones: Tombstones) -> Operator:
    """Let each message through once for each character that sees it, unless it has been erased.

    Keyed by server. A message with the latest time and the highest id needs no look at history.
    """
    erased = tombstones.tombstones

    def check(message: Message) -> Iterator[Message | Threaded | Refusal]:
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
        else:
            where = {"channel": message.channel.id, "messages": (message.id,)}
            for member in members.present():
                if message.seen_by in (None, member.key):
                    yield Refusal(at=message.at, character=member.key, **_MAY_REPEAT | where)

    return on(Message, check)


def _is_surely_new(channel: Channel, message: Message) -> bool:
    later = (message.at, message.id) > channel.newest
    return later and (ECHO in message.id or is_highest(channel, message.id))


def _has_scrolled_out(history: History, channel: Channel, message: Message) -> bool:
    if channel.count <= LINES_PER_CHANNEL:
        return False
    if is_highest(channel, message.id):
        return False
    # A rehearsed post has the server's time, which may be past that of the messages after it.
    held = [(x.at, x.id) for x in history.latest(channel.place.id, 0) if ECHO not in x.id]
    return bool(held) and channel.first <= (message.at, message.id) < held[-1]


@stage(emits=Evict)
def evict_channels(history: History) -> Operator:
    """Threads come and go without end, so the one silent the longest makes way for a new one."""
    channels = history.channels

    def make_room(message: Message) -> list[Evict] | None:
        if len(channels) < CHANNELS_PER_SERVER or message.channel.id in channels:
            return None
        return [Evict(min(channels.values(), key=lambda channel: channel.newest).place.id)]

    return before(Message, make_room)
