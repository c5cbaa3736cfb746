"""Publishes messages, edits and deletions, in the order in which each channel had them."""

import asyncio
from collections.abc import Collection
from functools import partial
from weakref import WeakValueDictionary

import discord

from quarkmind.model.chat import content
from quarkmind.model.chat.access import lists, may_use
from quarkmind.model.chat.events import (
    LONGEST_QUOTE,
    Author,
    MarkedSolved,
    Message,
    Place,
    Quoted,
    Undelivered,
)
from quarkmind.model.chat.platform import Host
from quarkmind.model.provenance import Edit, Erase
from quarkmind.model.words import words
from quarkmind.streams.sources.discord.audiences import audiences_of
from quarkmind.streams.sources.discord.authors import Authors
from quarkmind.streams.sources.discord.clock import DiscordClock
from quarkmind.streams.sources.discord.context import Context, is_speech, message_record, time_of
from quarkmind.streams.sources.discord.places import ServerChannel, describe, key_of, place_of

_SETTLE = 0.2  # seconds; moving one channel brings an event for each


class Inbox:
    def __init__(self, host: Host, client: discord.Client, clock: DiscordClock) -> None:
        self._host, self._client, self._clock = host, client, clock
        self.authors, self._context = Authors(), Context()
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._announced: set[int] = set()  # servers, unchanged since

    def announce(self, guild: discord.Guild) -> None:
        """Say who can read the server's channels, ahead of any more that is heard there."""
        if guild.id not in self._announced and self._client.get_guild(guild.id) and guild.me:
            self._announced.add(guild.id)
            self._host.join(str(guild.id), guild.me.nick, audiences_of(guild), guild.name)

    async def server_changed(self, guild: discord.Guild) -> None:
        self._announced.discard(guild.id)
        await asyncio.sleep(_SETTLE)
        self.announce(self._client.get_guild(guild.id) or guild)

    def turn(self, channel: int) -> asyncio.Lock:
        """Hold it to publish for a channel. The library handles each event in a task of its own,
        so a deletion could overtake a message that waits for a download."""
        return self._locks.setdefault(channel, asyncio.Lock())

    def usable(self, channel: object) -> Place | None:
        place = place_of(channel)
        return place if place and may_use(self._host.character, place) else None

    def forget_cached(self) -> None:
        self._announced.clear()
        self.authors.clear()
        self._context.clear()

    async def read(self, message: discord.Message, place: Place) -> Message | None:
        """None for a notice, and for a person who has opted out."""
        if not (is_speech(message) and self._host.heeds(str(message.author.id))):
            return None
        return await message_record(message, place, self._me, self.authors)

    async def with_context(self, message: discord.Message, place: Place) -> Message | None:
        if record := await self.read(message, place):
            self._context.put(message.id, content.quote(record))
            if message.author.id != self._me:
                context = await self._context.of(message, partial(self._quote, place))
                record = record.but(context=context)
        return record

    async def hear(self, key: str, message: discord.Message, place: Place) -> None:
        if record := await self.with_context(message, place):
            if message.guild:
                self.announce(message.guild)
            await self._host.publish(key, record.but(at=record.at + self._clock.ahead))
            await self.note_tags(message.channel)  # it may have been tagged during a gap

    async def note_tags(self, post: object) -> None:
        """Say so if it is a forum post at the help desk that is tagged as solved."""
        character = self._host.character
        if not (character.help_in and isinstance(post, discord.Thread)):
            return
        solved = {" ".join(words(tag)) or tag for tag in character.solved_tags}
        has = {" ".join(words(tag.name)) or tag.name for tag in post.applied_tags}
        if has & solved and (place := self.usable(post)) and lists(character.help_in, place):
            marked = MarkedSolved(at=self._host.now(), character=character.key, channel=place.id)
            await self._host.publish(str(post.guild.id), marked)

    async def cannot_answer(self, message: discord.Message) -> None:
        """Record a mention or a DM in a place that its file, or Discord, does not allow."""
        channel, character = message.channel, self._host.character
        place = describe(channel) if isinstance(channel, ServerChannel) else place_of(channel)
        if not (place and self._host.heeds(str(message.author.id))):
            return
        key = key_of(message.guild.id if message.guild else None, channel.id)
        if not may_use(character, place):
            unread = Message(
                at=time_of(message),
                id=str(message.id),
                channel=place,
                author=Author(id=str(message.author.id), name=message.author.display_name),
                text="",
                mentions=(str(self._me),),
            )
            await self._host.publish(key, unread)
        elif not place_of(channel):
            needed = "Send Messages" + " in Threads" * isinstance(channel, discord.Thread)
            refusal = Undelivered(
                at=self._host.now(),
                decision=None,
                character=character.key,
                channel=str(channel.id),
                reason=f"answering a mention there takes {needed}",
                messages=(str(message.id),),
                forbidden=True,
                people={str(message.author.id): message.author.display_name},
            )
            await self._host.publish(key, refusal)

    async def amend(self, key: str, message: discord.Message, place: Place | None) -> None:
        """A link's preview comes as an update that is not marked as an edit, and so does a pin.

        With no place, it does not read there now. What it once read of the message is erased.
        """
        before = self._context.get(message.id)
        if place is None:
            await self.erase(key, [message.id] * bool(message.edited_at))
        elif (before or message.edited_at) and (record := await self.read(message, place)):
            self._context.put(message.id, after := content.quote(record))
            if message.edited_at or (before and _content(before) != _content(after)):
                where = {"id": record.id, "channel": place.id, "author": record.author.id}
                edit = Edit(at=self._host.now(), text=record.text, images=after.images, **where)
                edit = edit.but(adds_only=bool(before and _only_grew(before, after)))
                await self._host.publish(key, edit)

    async def erase(self, key: str, messages: Collection[int]) -> None:
        for message in messages:
            self._context.put(message, None)
        if messages:
            ids = [str(message) for message in sorted(messages)]
            await self._host.publish(key, Erase(at=self._host.now(), messages=ids))

    async def erase_channel(self, key: str, channel: int) -> None:
        """Discord sends no ids for the messages that go with a channel."""
        async with self.turn(channel):
            await self._host.publish(key, Erase(at=self._host.now(), channels=[str(channel)]))

    @property
    def _me(self) -> int:
        return self._client.user.id if self._client.user else 0

    async def _quote(self, place: Place, message: discord.Message) -> Quoted:
        if record := await self.read(message, place):
            return content.quote(record)
        # Of someone who has opted out, only enough for the host to drop it with its answers.
        author = Author(id=str(message.author.id), name="")
        return Quoted(id=str(message.id), at=time_of(message), author=author, text="")


def _content(message: Quoted) -> tuple[str, int]:
    """Images are counted, since their URLs are signed afresh."""
    return message.text, len(message.images)


def _only_grew(before: Quoted, after: Quoted) -> bool:
    """If the two are alike, the first may have been read after the edit too."""
    known = len(before.text) < LONGEST_QUOTE - 1 and _content(before) != _content(after)
    return known and after.text.startswith(before.text) and len(after.images) >= len(before.images)
