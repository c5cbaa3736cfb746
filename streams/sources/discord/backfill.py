"""After a gap in the connection: the messages, edits and deletions that were missed."""

import asyncio
import logging
from collections.abc import Collection
from datetime import UTC, datetime

import discord

from quarkmind.model.chat.events import Place
from quarkmind.model.chat.platform import Host
from quarkmind.model.record import SECOND
from quarkmind.streams.sources.discord.fetching import try_to_fetch
from quarkmind.streams.sources.discord.inbox import Inbox
from quarkmind.streams.sources.discord.places import (
    ServerChannel,
    can_read_history,
    channels_of,
    dm_place,
)

log = logging.getLogger(__name__)

BACKFILLED_MESSAGES = 5000
"""The most new messages that are fetched for one channel."""
CHECKED_CHANNELS = 50
CHECKED_MESSAGES = 300
"""Edits and deletions are looked for in a server's latest active channels, this far back."""
_UNKNOWN_CHANNEL = 10003
_LONGEST_WAIT = 120  # seconds, for one channel


class Backfill:
    def __init__(self, host: Host, client: discord.Client, inbox: Inbox) -> None:
        self._host, self._client, self._inbox = host, client, inbox
        self._fetching, self._checking = asyncio.Semaphore(4), asyncio.Semaphore(2)
        self._probing = asyncio.Lock()

    async def server(self, guild: discord.Guild, since: int) -> None:
        key, moment = str(guild.id), _moment(since)
        floor = discord.utils.time_snowflake(moment)
        # New messages first, since people are waiting for answers to them.
        await asyncio.gather(
            *(
                self._fetch_new(key, channel, place, moment)
                for channel in channels_of(guild)
                if (channel.last_message_id or 0) > floor and can_read_history(channel)
                if (place := self._inbox.usable(channel))
            )
        )
        async with self._checking:
            held = await self._host.held_messages(key)
            for name, messages in list(held.items())[:CHECKED_CHANNELS]:
                check = self._check_channel(guild, int(name), _ids_in(int(name), messages), moment)
                await try_to_fetch("edits and deletions", check, _LONGEST_WAIT)

    async def erase_lost_places(self, guild: discord.Guild) -> None:
        """Ask about each place whose words are stored, and that the server does not list."""
        async with self._probing:
            for name in sorted(filter(str.isdecimal, await self._host.held_places(str(guild.id)))):
                await try_to_fetch("a channel", self._find(guild, int(name)), _LONGEST_WAIT)

    async def dm(self, number: int, since: int) -> None:
        key, place, moment = str(number), dm_place(number), _moment(since)
        channel = self._client.get_partial_messageable(number)
        await self._fetch_new(key, channel, place, moment)
        held = _ids_in(number, (await self._host.held_messages(key)).get(key, ()))
        check = self._check(key, channel, place, held, moment)
        await try_to_fetch("edits and deletions", check, _LONGEST_WAIT)

    async def _fetch_new(
        self, key: str, channel: discord.abc.Messageable, place: Place, since: datetime
    ) -> None:
        missed: list[discord.Message] = []

        async def fetch() -> None:
            async for message in channel.history(limit=BACKFILLED_MESSAGES):
                if message.created_at <= since:
                    return
                missed.append(message)

        # The turn is taken first, so that a live message does not overtake the missed ones.
        async with self._inbox.turn(int(place.id)), self._fetching:
            await try_to_fetch("missed messages", fetch(), _LONGEST_WAIT)
            if len(missed) == BACKFILLED_MESSAGES:
                where = {"channel": place.id, "read": len(missed)}
                log.warning("it missed more messages than it reads back", extra=where)
            for message in reversed(missed):
                await self._inbox.hear(key, message, place)

    async def _find(self, guild: discord.Guild, number: int) -> object:
        """The channel or thread. One that has been deleted is erased."""
        try:  # an archived thread is not listed, and neither is what was deleted
            return guild.get_channel_or_thread(number) or await guild.fetch_channel(number)
        except discord.NotFound as error:
            if error.code != _UNKNOWN_CHANNEL:
                raise
            await self._inbox.erase_channel(str(guild.id), number)
            return None

    async def _check_channel(
        self, guild: discord.Guild, number: int, held: set[int], since: datetime
    ) -> None:
        place = self._inbox.usable(channel := await self._find(guild, number))
        # Without the permission Discord returns no messages, which would look like deletions.
        if isinstance(channel, ServerChannel) and can_read_history(channel):
            await self._check(str(guild.id), channel, place, held, since)

    async def _check(
        self,
        key: str,
        channel: ServerChannel | discord.PartialMessageable,
        place: Place | None,
        held: set[int],
        since: datetime,
    ) -> None:
        """Compare the messages in history with those that Discord has now."""
        if not held:
            return
        after, before = discord.Object(min(held) - 1), discord.Object(max(held) + 1)
        async with self._inbox.turn(channel.id):
            pages = channel.history(
                limit=CHECKED_MESSAGES, after=after, before=before, oldest_first=False
            )
            standing = {message.id: message async for message in pages}
            reached = min(standing) if len(standing) == CHECKED_MESSAGES else 0
            await self._inbox.erase(key, [m for m in held - standing.keys() if m > reached])
            for message in standing.values():
                if message.id in held and message.edited_at and message.edited_at > since:
                    await self._inbox.amend(key, message, place)


def _ids_in(channel: int, held: Collection[str]) -> set[int]:
    """Leaves out a thread's opening post, which can be a message of another channel."""
    return {int(message) for message in held if message.isdecimal()} - {channel}


def _moment(at: int) -> datetime:
    return datetime.fromtimestamp(at / SECOND, UTC)
