"""Pins, and the posts of read-only channels, for a character to answer from."""

import asyncio
from itertools import accumulate
from typing import NoReturn

import discord

from quarkmind.model.chat.access import lists, may_quote
from quarkmind.model.chat.events import Message, Notices, Place
from quarkmind.model.chat.platform import Host
from quarkmind.streams.sources.discord.fetching import try_to_fetch
from quarkmind.streams.sources.discord.inbox import Inbox
from quarkmind.streams.sources.discord.places import can_read_history, describe

MOST_PINS = 50
MOST_POSTS = 100
LARGEST_NOTICES = 400_000  # bytes, for one channel; the oldest posts go first
_SETTLE = 1.0  # seconds, so that a burst of changes is fetched once
_RETRY_AFTER = 60


class NoticeBoard:
    """Publishes a channel's notices whole, again whenever they may have changed."""

    def __init__(self, host: Host, client: discord.Client, inbox: Inbox) -> None:
        self._host, self._client, self._inbox = host, client, inbox
        self._stale: dict[int, None] = {}
        self._changed = asyncio.Event()

    def refresh_server(self, guild: discord.Guild) -> None:
        for channel in guild.text_channels:
            self.refresh(channel.id)

    def refresh(self, channel: int) -> None:
        if self._host.character.has_knowledge:
            self._stale[channel] = None
            self._changed.set()

    def posts_changed(self, number: int) -> None:
        if self.reads_posts(self._client.get_channel(number)):
            self.refresh(number)

    async def run(self) -> NoReturn:
        while True:
            await self._changed.wait()
            await asyncio.sleep(_SETTLE)
            self._changed.clear()
            stale, self._stale = self._stale, {}
            for number in stale:
                await self._publish(number)

    def reads_posts(self, channel: object) -> bool:
        if not isinstance(channel, discord.TextChannel):
            return False
        character, place = self._host.character, describe(channel)
        return lists(character.knowledge_channels, place) and may_quote(character, place)

    async def _publish(self, number: int) -> None:
        channel, character = self._client.get_channel(number), self._host.character
        if not isinstance(channel, discord.TextChannel):
            return  # a deleted one is erased
        key, place, posts = str(channel.guild.id), describe(channel), self.reads_posts(channel)
        pins = character.reads_pins and (posts or self._inbox.usable(channel) is not None)
        messages: list[Message] | None = []
        if (posts or pins) and can_read_history(channel):
            messages = await try_to_fetch("pins", self._fetch(channel, place, pins, posts), 60)
        if messages is None:
            asyncio.get_running_loop().call_later(_RETRY_AFTER, self.refresh, number)
            return
        place = place if messages else Place(id=place.id)  # it may be one that it must not read
        notices = Notices(
            at=self._host.now(), character=character.key, channel=place, messages=messages
        )
        await self._host.publish(key, notices)

    async def _fetch(
        self, channel: discord.TextChannel, place: Place, pins: bool, posts: bool
    ) -> list[Message]:
        found: dict[int, discord.Message] = {}
        if pins:
            found |= {message.id: message async for message in channel.pins(limit=MOST_PINS)}
        if posts:
            found |= {message.id: message async for message in channel.history(limit=MOST_POSTS)}
        records = [r for message in found.values() if (r := await self._inbox.read(message, place))]
        sizes = accumulate(len(record.to_json()) for record in records)
        kept = (r for r, size in zip(records, sizes, strict=True) if size <= LARGEST_NOTICES)
        return sorted(kept, key=lambda record: int(record.id))
