"""One character's connection to Discord's gateway."""

import logging
from collections.abc import Callable, Collection, Container
from datetime import UTC, datetime
from typing import Any

import aiohttp
import discord

from quarkmind.model.character import Character
from quarkmind.model.chat.access import may_use
from quarkmind.model.chat.events import Edit, Join, Leave, Mode, Place, Reaction, Typing
from quarkmind.model.provenance import Erase
from quarkmind.model.record import MINUTE, SECOND, Event
from quarkmind.streams.sources.discord.translate import key_of, message_record, place_of, text_of

log = logging.getLogger(__name__)

# Characters use no voice, so its missing libraries are no cause for a warning.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

INTENTS = discord.Intents(
    guilds=True, messages=True, reactions=True, guild_typing=True, message_content=True
)
BACKFILLED_MESSAGES = 100
"""The most that are fetched for one channel after a gap."""
RECENT_DMS = 25
_UNNOTICED = 2 * MINUTE  # how long a dead socket can pass for a quiet one


class Listener(discord.AutoShardedClient):
    """Turns events into records. The library resumes a dropped socket; a fresh session is
    backfilled over REST, and the chat processor drops what arrives twice."""

    def __init__(
        self,
        character: Character,
        mode: Mode,
        emit: Callable[[str, Event], None],
        clock: Callable[[], int],
        opted_out: Container[str],
        **sharding: Any,
    ) -> None:
        super().__init__(
            intents=INTENTS,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=0.5,
            **sharding,
        )
        self.character = character
        self.heard_until: int | None = None
        """Every message before this time has been emitted. None before the first connection."""
        self.dms: dict[int, None] = {}
        """Recent DM channels, which a new session does not list."""
        self._mode, self._emit, self._clock, self._opted_out = mode, emit, clock, opted_out
        self._seated: set[str] = set()
        self._caught_up: set[int] = set()

    @property
    def caught_up(self) -> bool:
        return bool(self.shards) and self._caught_up >= self.shards.keys()

    def note_progress(self) -> None:
        if self.caught_up:
            self.heard_until = self._clock()

    def emit(self, key: str, event: Event) -> None:
        self._seat(key)
        self._emit(key, event)

    def become(self, character: Character) -> None:
        self.character, seated, self._seated = character, self._seated, set()
        for key in seated:
            self._seat(key)

    def leave(self, keys: Collection[str] | None = None) -> None:
        for key in list(self._seated if keys is None else keys):
            self._seated.discard(key)
            self._emit(key, Leave(at=self._clock(), character=self.character.key))

    async def on_shard_ready(self, shard: int) -> None:
        guilds = [guild for guild in self.guilds if guild.shard_id == shard]
        for guild in guilds:
            self._seat(str(guild.id))
        if self.heard_until:
            since = datetime.fromtimestamp((self.heard_until - _UNNOTICED) / SECOND, UTC)
            floor = discord.utils.time_snowflake(since)
            for guild in guilds:
                channels: list[discord.TextChannel | discord.Thread | discord.VoiceChannel]
                channels = [*guild.text_channels, *guild.threads, *guild.voice_channels]
                for channel in channels:
                    if (channel.last_message_id or 0) > floor:
                        await self._backfill(channel, self._usable(channel), since)
            for dm in list(self.dms) if shard == 0 and self.character.allow_dms else ():
                place = Place(id=str(dm), kind="dm", private=True)
                await self._backfill(self.get_partial_messageable(dm), place, since)
        self._caught_up.add(shard)
        log.info("connected", extra={"character": self.character.key, "servers": len(guilds)})

    async def on_shard_resumed(self, shard: int) -> None:
        self._caught_up.add(shard)

    async def on_shard_disconnect(self, shard: int) -> None:
        self._caught_up.discard(shard)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self.leave([str(guild.id)])

    async def on_message(self, message: discord.Message) -> None:
        if place := self._usable(message.channel):
            self._hear(message, place)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        # An embed unfurling is an update too, but no edit.
        if message.edited_at and self._usable(message.channel) and self._heeds(message.author.id):
            where = {"channel": str(event.channel_id), "author": str(message.author.id)}
            edit = Edit(at=self._clock(), id=str(message.id), text=text_of(message), **where)
            self.emit(key_of(event.guild_id, event.channel_id), edit)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self._erase(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self._erase(event.guild_id, event.channel_id, sorted(event.message_ids))

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        mine = self.user and event.message_author_id == self.user.id != event.user_id
        if mine and self._heeds(event.user_id):
            reaction = Reaction(
                at=self._clock(),
                message=str(event.message_id),
                channel=str(event.channel_id),
                user=str(event.user_id),
                emoji=str(event.emoji),
            )
            self.emit(key_of(event.guild_id, event.channel_id), reaction)

    async def on_raw_typing(self, event: discord.RawTypingEvent) -> None:
        if self._usable(self.get_channel(event.channel_id)) and self._heeds(event.user_id):
            typing = Typing(
                at=self._clock(), channel=str(event.channel_id), user=str(event.user_id)
            )
            self.emit(key_of(event.guild_id, event.channel_id), typing)

    def _seat(self, key: str) -> None:
        if key not in self._seated and self.user:
            self._seated.add(key)
            member = {"server": key, "user": str(self.user.id), "mode": self._mode}
            self._emit(key, Join(at=self._clock(), character=self.character, **member))

    def _usable(self, channel: object) -> Place | None:
        place = place_of(channel)
        return place if place and may_use(self.character, place) else None

    def _heeds(self, user: int) -> bool:
        return str(user) not in self._opted_out

    def _hear(self, message: discord.Message, place: Place) -> None:
        if not (self.user and self._heeds(message.author.id)):
            return
        record = message_record(message, place, self.user.id, self.character.key, self._clock())
        if record:
            self.emit(key_of(message.guild.id if message.guild else None, int(place.id)), record)
        if place.kind == "dm":
            recent = [dm for dm in self.dms if dm != int(place.id)]
            self.dms = dict.fromkeys([*recent, int(place.id)][-RECENT_DMS:])

    def _erase(self, guild: int | None, channel: int, messages: list[int]) -> None:
        erase = Erase(at=self._clock(), messages=[str(m) for m in messages])
        self.emit(key_of(guild, channel), erase)

    async def _backfill(
        self, channel: discord.abc.Messageable, place: Place | None, since: datetime
    ) -> None:
        if place is None:
            return
        try:
            missed = [message async for message in channel.history(limit=BACKFILLED_MESSAGES)]
        except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
            log.warning("could not backfill", extra={"channel": place.id, "cause": str(error)})
            return
        for message in reversed(missed):
            if message.created_at > since:
                self._hear(message, place)
