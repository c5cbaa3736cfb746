"""One character on Discord."""

import asyncio
import logging
from contextlib import suppress
from weakref import WeakValueDictionary

import discord

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action, Observation, Refusal
from quarkmind.model.chat.events import Undelivered
from quarkmind.model.record import SECOND, Record
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.gateway.commands import command_tree
from quarkmind.services.gateway.login import NETWORK_ERRORS, explained
from quarkmind.services.gateway.outbox import Outbox
from quarkmind.services.gateway.settings import DiscordSettings, token_of
from quarkmind.sinks.discord.poster import SENT, Poster, Sent, Undeliverable
from quarkmind.streams.sources.discord.listener import Listener
from quarkmind.wall_clock import today, wall_clock

log = logging.getLogger(__name__)

CURSORS = "discord.cursors"
"""Keyed by character, with a row for each process's shards."""
_TYPING_LASTS = 8  # seconds
_SPARE_SESSIONS = 200


class Cursor(Record):
    heard_until: int | None = None
    dms: tuple[int, ...] = ()


class Bot:
    def __init__(
        self,
        character: Character,
        settings: DiscordSettings,
        backend: Backend,
        outbox: Outbox,
        opted_out: set[str],
        shadow: bool,
    ) -> None:
        self.token, self.shadow = token_of(character), shadow
        self.client = Listener(
            character,
            "shadow" if shadow else "live",
            outbox.put,
            wall_clock,
            opted_out,
            **settings.sharding(),
        )
        self._backend, self._shards = backend, settings.discord_shard_ids
        self._commands = command_tree(self.client, backend, opted_out)
        self._poster = Poster(self.client, backend, wall_clock)
        self._ready = asyncio.Event()
        self._thinking: set[str] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def character(self) -> Character:
        return self.client.character

    async def run(self) -> None:
        """Stay connected until cancelled. Raises `QuarkMindError` if Discord will not have it."""
        stored = await self._backend.get_row(CURSORS, self.character.key, str(self._shards))
        cursor = Cursor.model_validate_json(stored or b"{}")
        self.client.heard_until, self.client.dms = cursor.heard_until, dict.fromkeys(cursor.dms)
        with explained(self.character):
            async with self.client:
                await self.client.login(self.token)
                await self._spare_the_token()
                try:
                    await self._commands.sync()
                except discord.HTTPException as error:
                    log.warning("could not register slash commands", extra={"cause": str(error)})
                self._ready.set()
                await self.client.connect()

    async def save_cursor(self) -> None:
        """Call it when all that was heard has been published."""
        if self.client.caught_up:
            self.client.note_progress()
            cursor = Cursor(heard_until=self.client.heard_until, dms=tuple(self.client.dms))
            await self._backend.put_row(CURSORS, self.character.key, str(self._shards), cursor)

    async def act(self, key: str, action: Action) -> None:
        if action.mode != "live" or not await self._speaks_in(key, action.channel):
            return
        try:
            async with self._turns.setdefault(action.channel, asyncio.Lock()):
                await self._poster.carry_out(action, self.character.allow_pings)
        except Undeliverable as cause:
            where = {"character": action.character, "channel": action.channel, "reason": str(cause)}
            self.client.emit(key, Undelivered(at=wall_clock(), decision=action.id, **where))

    async def show_typing(self, key: str, seen: Observation) -> None:
        """Show typing until the decision is made. Only for direct messages, which it answers."""
        self._thinking.add(seen.id)
        channel = self.client.get_partial_messageable(int(seen.channel.id))
        try:
            if seen.direct and await self._speaks_in(key, seen.channel.id):
                while seen.id in self._thinking and wall_clock() < (seen.expires or 0):
                    await channel.typing()
                    await asyncio.sleep(_TYPING_LASTS)
        except NETWORK_ERRORS:
            return  # the post will meet the same trouble, and record it
        finally:
            self._thinking.discard(seen.id)

    def decided(self, decision: str) -> None:
        self._thinking.discard(decision)

    async def tell_owner(self, key: str, refusal: Refusal) -> None:
        """A DM about a spent budget, once a day."""
        name = f"budget@{today()}"
        async with self._turns.setdefault("owner", asyncio.Lock()):
            if await self._backend.get_row(SENT, refusal.character, name):
                return
            await self._backend.put_row(SENT, refusal.character, name, Sent(at=wall_clock()))
        log.warning("budget spent", extra={"character": refusal.character, "cause": refusal.reason})
        if await self._speaks_in(key, refusal.channel) and (app := self.client.application):
            owner = (app.team and app.team.owner) or app.owner
            with suppress(*NETWORK_ERRORS):
                dm = await self.client.create_dm(owner)
                await dm.send(
                    f"{self.character.name} is silent until midnight UTC: {refusal.reason}. To "
                    "allow more, raise [budget] in its file, or QUARKMIND_DAILY_DOLLARS and "
                    "QUARKMIND_DAILY_TOKENS for the total."
                )

    async def _speaks_in(self, key: str, channel: str | None) -> bool:
        """Whether this process posts for that server. Discord sends DMs to shard 0."""
        if self.shadow:
            return False
        await self._ready.wait()
        await self.client.wait_until_ready()
        if self._shards is None or self.client.get_guild(int(key)):
            return True
        return key == channel and 0 in self._shards

    async def _spare_the_token(self) -> None:
        """Discord resets a token after 1,000 sessions in a day, which a crash loop would reach."""
        limits = await self.client.fetch_session_start_limits()
        if limits.remaining < _SPARE_SESSIONS:
            delay = limits.reset_after / SECOND / max(limits.remaining // 2, 1)
            log.warning("few sessions are left today, so it waits", extra={"seconds": round(delay)})
            await asyncio.sleep(delay)
