"""One character's connection to Discord's gateway."""

import asyncio
import logging
from typing import Any

import discord

from quarkmind.model.chat.access import lists
from quarkmind.model.chat.events import Reaction, Typing
from quarkmind.model.chat.platform import Host
from quarkmind.model.record import MINUTE, Record
from quarkmind.streams.sources.discord.backfill import Backfill
from quarkmind.streams.sources.discord.clock import DiscordClock
from quarkmind.streams.sources.discord.context import time_of
from quarkmind.streams.sources.discord.fetching import try_to_fetch
from quarkmind.streams.sources.discord.inbox import Inbox
from quarkmind.streams.sources.discord.notices import NoticeBoard
from quarkmind.streams.sources.discord.places import key_of

log = logging.getLogger(__name__)

# Characters use no voice, so its missing libraries are no cause for a warning.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

INTENTS = discord.Intents(
    guilds=True,
    messages=True,
    reactions=True,
    guild_typing=True,
    expressions=True,
    message_content=True,
)
RECENT_DMS = 25
_UNNOTICED = 2 * MINUTE  # how long a dead socket can pass for a quiet one


class Cursor(Record):
    heard_until: int | None = None
    """By Discord's clock: every message before it was published. None until it has connected."""
    dms: tuple[int, ...] = ()
    """Recent DM channels, which a new session does not list."""
    behind: dict[int, int] = {}
    """The servers that are not yet backfilled, each with the time at which its gap began."""


class Listener(discord.AutoShardedClient):
    """Turns events into records. The library resumes a dropped socket; a fresh session is
    backfilled over REST, and the chat processor drops what arrives twice."""

    def __init__(self, host: Host, **sharding: Any) -> None:
        self.clock = DiscordClock(host.now)
        super().__init__(
            http_trace=self.clock.trace,
            intents=INTENTS,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=0.5,
            **sharding,
        )
        self._host, self.inbox = host, Inbox(host, self, self.clock)
        self.notices = NoticeBoard(host, self, self.inbox)
        self._backfill = Backfill(host, self, self.inbox)
        self._heard_until: int | None = None
        self._dms: list[int] = []
        self._behind: dict[int, int] = {}
        self._backfills: dict[int, asyncio.Task[None]] = {}  # by server
        self._caught_up: set[int] = set()  # shards

    @property
    def caught_up(self) -> bool:
        # `shards` has only those launched so far, and they start five seconds apart.
        return self._caught_up.issuperset(self.shard_ids or range(self.shard_count or 1))

    def resume_from(self, cursor: Cursor) -> None:
        self._heard_until, self._dms = cursor.heard_until, list(cursor.dms)
        self._behind = dict(cursor.behind)

    def cursor(self) -> Cursor | None:
        if not self.caught_up:
            return None
        self._heard_until = self.clock.now()
        behind = {guild: since for guild, since in self._behind.items() if self.get_guild(guild)}
        return Cursor(heard_until=self._heard_until, dms=self._dms, behind=behind)

    # Sessions and servers.

    async def on_shard_connect(self, shard: int) -> None:
        """A fresh session. Its servers become available one by one, some much later."""
        self._caught_up.discard(shard)
        self.inbox.forget_cached()
        since = self._heard_until - _UNNOTICED if self._heard_until else self.clock.now()
        for guild in self.guilds:
            if guild.shard_id == shard:
                self._behind.setdefault(guild.id, since)
                self._backfills.pop(guild.id, None)

    async def on_shard_ready(self, shard: int) -> None:
        guilds = [guild for guild in self.guilds if guild.shard_id == shard]
        if shard == 0 and self._heard_until and self._host.character.allow_dms:
            since = self._heard_until - _UNNOTICED
            for dm in list(self._dms):
                await self._backfill.dm(dm, since)
        if running := [task for guild in guilds if (task := self._backfills.get(guild.id))]:
            await asyncio.wait(running)
        await self._leave_lost_servers(shard)
        self._caught_up.add(shard)
        log.info("connected", extra={"character": self._host.character.key, "servers": len(guilds)})

    async def _leave_lost_servers(self, shard: int) -> None:
        """A session lists every server of its shard, even those that are unavailable."""
        for server in map(int, filter(str.isdecimal, await self._host.stored_servers())):
            if (server >> 22) % (self.shard_count or 1) == shard and not self.get_guild(server):
                self._host.leave(str(server))

    async def on_shard_resumed(self, shard: int) -> None:
        self._caught_up.add(shard)

    async def on_shard_disconnect(self, shard: int) -> None:
        self._caught_up.discard(shard)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        self.inbox.announce(guild)
        self.notices.refresh_server(guild)
        if since := self._behind.get(guild.id):
            self._backfills[guild.id] = task = asyncio.create_task(
                self._backfill.server(guild, since)
            )
            await task
            if self._backfills.get(guild.id) is task:  # or another gap has begun meanwhile
                del self._backfills[guild.id], self._behind[guild.id]
        await self._backfill.erase_lost_places(guild)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.on_guild_available(guild)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self.inbox.forget_cached()
        self._behind.setdefault(guild.id, self.clock.now() - _UNNOTICED)
        self._backfills.pop(guild.id, None)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self.inbox.forget_cached()
        self._host.leave(str(guild.id))

    async def on_guild_update(self, _: object, guild: discord.Guild) -> None:
        await self.inbox.server_changed(guild)  # it may have another owner

    async def on_member_update(self, before: discord.Member, member: discord.Member) -> None:
        if member == self.user:
            if before.roles != member.roles:
                self.notices.refresh_server(member.guild)
            await self.inbox.server_changed(member.guild)

    # Channels and roles.

    async def on_guild_channel_create(self, channel: discord.abc.GuildChannel) -> None:
        await self.inbox.server_changed(channel.guild)

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        self.notices.refresh(channel.id)
        await self.inbox.server_changed(channel.guild)

    async def on_guild_role_create(self, role: discord.Role) -> None:
        await self.inbox.server_changed(role.guild)

    async def on_guild_role_update(self, before: discord.Role, role: discord.Role) -> None:
        if before.permissions != role.permissions:
            await self.on_guild_role_delete(role)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        self.notices.refresh_server(role.guild)
        await self.inbox.server_changed(role.guild)

    async def on_guild_channel_pins_update(self, channel: discord.abc.Snowflake, _: object) -> None:
        self.notices.refresh(channel.id)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        await self.inbox.erase_channel(str(channel.guild.id), channel.id)
        await self.inbox.server_changed(channel.guild)

    async def on_raw_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        # The library drops an archived thread from its cache, and posts are tagged as they close.
        if guild := self.get_guild(event.guild_id):
            async with self.inbox.turn(event.thread_id):
                thread = discord.Thread(guild=guild, state=self._connection, data=event.data)
                await self.inbox.note_tags(thread)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await self.inbox.erase_channel(str(event.guild_id), event.thread_id)

    # Messages.

    async def on_message(self, message: discord.Message) -> None:
        channel = message.channel.id
        self.notices.posts_changed(channel)
        if (place := self.inbox.usable(message.channel)) and not message.flags.ephemeral:
            if place.kind == "dm" and self._host.heeds(str(message.author.id)):
                self._dms = [*(dm for dm in self._dms if dm != channel), channel][-RECENT_DMS:]
            async with self.inbox.turn(channel):
                if self.clock.is_doubtful_after(time_of(message)):
                    await try_to_fetch("the time", self.fetch_session_start_limits())
                key = key_of(message.guild.id if message.guild else None, channel)
                await self.inbox.hear(key, message, place)
        elif (self.user in message.mentions or not message.guild) and not message.author.bot:
            await self.inbox.cannot_answer(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        self.notices.posts_changed(event.channel_id)
        place = self.inbox.usable(channel := event.message.channel)
        if place or not self.notices.reads_posts(channel):
            async with self.inbox.turn(event.channel_id):
                key = key_of(event.guild_id, event.channel_id)
                await self.inbox.amend(key, event.message, place)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._erase(event.guild_id, event.channel_id, {event.message_id})

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._erase(event.guild_id, event.channel_id, event.message_ids)

    async def _erase(self, guild: int | None, channel: int, messages: set[int]) -> None:
        self.notices.posts_changed(channel)
        async with self.inbox.turn(channel):
            await self.inbox.erase(key_of(guild, channel), messages)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        """To its own posts, and to any at a help desk, where a tick marks a question as solved."""
        me, place = (
            self.user and self.user.id,
            self.inbox.usable(self.get_channel(event.channel_id)),
        )
        at_help_desk = place and lists(self._host.character.help_in, place)
        if event.user_id != me and (event.message_author_id == me or at_help_desk):
            reaction = Reaction(
                at=self._host.now(),
                message=str(event.message_id),
                channel=str(event.channel_id),
                user=str(event.user_id),
                emoji=str(event.emoji),
            )
            async with self.inbox.turn(event.channel_id):
                await self._host.publish(key_of(event.guild_id, event.channel_id), reaction)

    async def on_raw_typing(self, event: discord.RawTypingEvent) -> None:
        if self.inbox.usable(self.get_channel(event.channel_id)):
            where = {"channel": str(event.channel_id), "user": str(event.user_id)}
            key = key_of(event.guild_id, event.channel_id)
            await self._host.publish(key, Typing(at=self._host.now(), **where))
