"""Discord's channels as places, and who may read them."""

from collections.abc import Iterator
from typing import TypeAlias

import discord

from quarkmind.model.chat.events import LONGEST_TOPIC, Place
from quarkmind.model.wording import shorten

ServerChannel: TypeAlias = (
    discord.TextChannel | discord.Thread | discord.VoiceChannel | discord.StageChannel
)
"""A channel of a server that holds messages."""


def key_of(guild: int | None, channel: int) -> str:
    return str(guild or channel)


def channels_of(guild: discord.Guild) -> list[ServerChannel]:
    threads = [thread for thread in guild.threads if thread.parent]
    return [*guild.text_channels, *threads, *guild.voice_channels, *guild.stage_channels]


def dm_place(channel: int) -> Place:
    return Place(id=str(channel), kind="dm", private=True)


def place_of(channel: object) -> Place | None:
    """None for a channel where the bot cannot post: it neither reads nor pays to think there."""
    if isinstance(channel, discord.DMChannel):
        return dm_place(channel.id)
    if not isinstance(channel, ServerChannel):
        return None
    allowed, in_thread = permissions(channel, channel.guild.me), isinstance(channel, discord.Thread)
    can_post = allowed.send_messages_in_threads if in_thread else allowed.send_messages
    return describe(channel) if allowed.read_messages and can_post else None


def describe(channel: ServerChannel) -> Place:
    in_thread = isinstance(channel, discord.Thread)
    parent = channel.parent if isinstance(channel, discord.Thread) else None
    # A thread of an ordinary channel is about something else than that channel's topic.
    described = parent if isinstance(parent, discord.ForumChannel) else channel
    return Place(
        id=str(channel.id),
        name=channel.name,
        kind="thread" if in_thread else "channel",
        parent=str(parent.id) if parent else None,
        parent_name=parent.name if parent else None,
        private=_is_private_thread(channel)
        or not permissions(channel, channel.guild.default_role).read_messages,
        topic=shorten(getattr(described, "topic", None) or "", LONGEST_TOPIC - 1),
        age_restricted=channel.is_nsfw(),
        inherits=in_thread and not _is_private_thread(channel),
    )


def permissions(
    channel: ServerChannel, who: discord.Member | discord.Role | None
) -> discord.Permissions:
    """None at all while a server is unavailable, or a thread's channel is unknown."""
    if who is None or (isinstance(channel, discord.Thread) and channel.parent is None):
        return discord.Permissions.none()
    return channel.permissions_for(who)


def can_read_history(channel: object, who: discord.Member | None = None) -> bool:
    """Whether a member may, or by default the bot. Without it Discord returns no messages."""
    if not isinstance(channel, ServerChannel):
        return True  # a DM
    allowed = permissions(channel, who or channel.guild.me)
    in_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return (
        allowed.read_messages and allowed.read_message_history and (allowed.connect or not in_voice)
    )


def readable_by(member: discord.Member, here: int | None) -> Iterator[str]:
    """The channels whose past a member may be shown, when they ask in the channel `here`.

    Discord does not tell a bot who is in a private thread, or who is of age. So such a place
    counts only when they ask from inside it.
    """
    for channel in channels_of(member.guild):
        closed = _is_private_thread(channel) or channel.is_nsfw()
        if can_read_history(channel, member) and (channel.id == here or not closed):
            yield str(channel.id)
    for forum in member.guild.forums:  # for its archived posts, which are not listed
        allowed = forum.permissions_for(member)
        if allowed.read_messages and allowed.read_message_history and not forum.is_nsfw():
            yield str(forum.id)


def _is_private_thread(channel: ServerChannel) -> bool:
    return isinstance(channel, discord.Thread) and channel.is_private()
