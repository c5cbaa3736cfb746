"""From discord.py's messages to records, with the earlier messages that are their context."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

import discord
from cachetools import TTLCache

from quarkmind.model.chat.events import MOST_ANCESTORS, Message, Place, Quoted
from quarkmind.streams.sources.discord.authors import Authors
from quarkmind.streams.sources.discord.fetching import try_to_fetch
from quarkmind.streams.sources.discord.places import can_read_history
from quarkmind.streams.sources.discord.text import read_text

_SAID = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)

Quote: TypeAlias = Callable[[discord.Message], Awaitable[Quoted]]

_KEPT_FOR = 3600  # seconds; well within the life of an attachment's signed URL
_RETRY_AFTER = 60


def is_speech(message: discord.Message) -> bool:
    """Not a notice, such as a join or a pin, and not an answer that one person alone can see."""
    return message.type in _SAID and not message.flags.ephemeral


def time_of(message: discord.Message) -> int:
    return round(message.created_at.timestamp() * 1000)


def reply_reference(message: discord.Message) -> discord.MessageReference | None:
    """A forward and a post from a followed channel have a reference too, to another channel."""
    reference = message.reference
    is_reply = reference and reference.type is discord.MessageReferenceType.reply
    return reference if reference and is_reply and not message.flags.is_crossposted else None


async def message_record(
    message: discord.Message, place: Place, me: int, authors: Authors
) -> Message:
    reference = reply_reference(message)
    parent = reference.resolved if reference else None
    mentions = [user.id for user in message.mentions]
    # People often pick the bot's own role from the list of mentions, and reply with the ping off.
    by_role = any(role.tags and role.tags.bot_id == me for role in message.role_mentions)
    if by_role or (isinstance(parent, discord.Message) and parent.author.id == me):
        mentions.append(me)
    author = await authors.of(message)
    text, attachments = await read_text(message, authors)
    return Message(
        at=time_of(message),
        id=str(message.id),
        channel=place,
        author=author,
        text=text,
        mentions=[str(user) for user in dict.fromkeys(mentions)],
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
        attachments=attachments,
        pinned=message.pinned,
    )


class Context:
    """Answers from the messages lately heard where it can, and otherwise asks Discord."""

    def __init__(self) -> None:
        self._messages: TTLCache[int, Quoted | None] = TTLCache(maxsize=5000, ttl=_KEPT_FOR)
        """None for a message that is gone, or that is a notice."""
        self._openers: TTLCache[int, int | None] = TTLCache(maxsize=2000, ttl=_KEPT_FOR)
        self._failed: TTLCache[int, bool] = TTLCache(maxsize=2000, ttl=_RETRY_AFTER)  # by channel

    def get(self, message: int) -> Quoted | None:
        return self._messages.get(message)

    def put(self, message: int, quoted: Quoted | None) -> None:
        self._messages[message] = quoted

    def clear(self) -> None:
        """Call it after a gap, in which any message may have changed."""
        self._messages.clear()

    async def of(self, message: discord.Message, quote: Quote) -> tuple[Quoted, ...]:
        """As much as can be had in a few seconds, oldest first."""
        found: dict[str, Quoted] = {}

        async def gather() -> bool:
            await self._learn_parent(message, quote)
            reference = reply_reference(message)
            parent = reference.message_id if reference else None
            while parent and len(found) < MOST_ANCESTORS:
                if not (quoted := await self._find(message.channel, parent, quote)):
                    break
                found[quoted.id], parent = quoted, int(quoted.reply_to or 0)
            if isinstance(thread := message.channel, discord.Thread) and message.id != thread.id:
                opener = await self._opener(thread, quote)
                if opener and opener.id != str(message.id):
                    found[opener.id] = opener.but(opener=True)
            return True

        if not await try_to_fetch("earlier messages", gather()):
            self._failed[message.channel.id] = True
        return tuple(sorted(found.values(), key=lambda quoted: int(quoted.id)))

    def _may_fetch(self, channel: discord.abc.Snowflake) -> bool:
        return channel.id not in self._failed and can_read_history(channel)

    async def _find(
        self, channel: "discord.abc.MessageableChannel", message: int, quote: Quote
    ) -> Quoted | None:
        if message not in self._messages and self._may_fetch(channel):
            try:
                await self._learn(await channel.fetch_message(message), quote)
            except discord.NotFound:
                self.put(message, None)
        return self.get(message)

    async def _learn(self, message: discord.Message, quote: Quote) -> None:
        if message.id not in self._messages:
            self.put(message.id, await quote(message) if is_speech(message) else None)
        await self._learn_parent(message, quote)

    async def _learn_parent(self, message: discord.Message, quote: Quote) -> None:
        """Discord sends a reply's parent with it, and a thread's first notice has its opener."""
        reference = reply_reference(message)
        match reference.resolved if reference else None:
            case discord.Message() as parent:
                await self._learn(parent, quote)
            case discord.DeletedReferencedMessage() as gone:
                self.put(gone.id, None)

    async def _opener(self, thread: discord.Thread, quote: Quote) -> Quoted | None:
        """A forum post, or a thread started from a message, has that message's id. Any other
        thread opens with its first message."""
        if isinstance(thread.parent, discord.ForumChannel):
            return await self._find(thread, thread.id, quote)
        if thread.id not in self._openers and self._may_fetch(thread):
            earliest = thread.history(limit=5, after=discord.Object(thread.id), oldest_first=True)
            self._openers[thread.id] = await self._first_of([m async for m in earliest], quote)
        opener = self._openers.get(thread.id)
        home = thread.parent if opener == thread.id else thread
        if opener and isinstance(home, discord.TextChannel | discord.Thread):
            return await self._find(home, opener, quote)
        return None

    async def _first_of(self, earliest: list[discord.Message], quote: Quote) -> int | None:
        for message in earliest:
            if message.type is discord.MessageType.thread_starter_message:
                await self._learn_parent(message, quote)
                return message.channel.id
            if is_speech(message):
                await self._learn(message, quote)
                return message.id
        return None
