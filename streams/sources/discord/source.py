"""Discord as a chat source."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import discord
from discord.gateway import DiscordWebSocket
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from yarl import URL

from quarkmind.model.character import Character
from quarkmind.model.chat.platform import ChatSource, Host
from quarkmind.model.errors import InputError, QuarkMindError, describe_invalid
from quarkmind.model.record import SECOND
from quarkmind.streams.sources.discord.fetching import NETWORK_ERRORS, try_to_fetch
from quarkmind.streams.sources.discord.listener import Cursor, Listener
from quarkmind.streams.sources.discord.slash import command_tree

log = logging.getLogger(__name__)

_SPARE_SESSIONS = 200


class DiscordSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="QUARKMIND_", env_ignore_empty=True, frozen=True)

    discord_api: str | None = None
    """A proxy or a test server, in place of Discord's REST API. Its /gateway is the socket."""
    discord_shard_count: int | None = None
    discord_shard_ids: list[int] | None = None
    """To spread one bot over processes. By default one process runs as many as Discord advises."""

    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            raise InputError("QUARKMIND_* settings", describe_invalid(error)) from None

    def point_the_library(self) -> None:
        if self.discord_api:
            base = URL(self.discord_api.rstrip("/"))
            discord.http.Route.BASE = str(base)
            scheme = "wss" if base.scheme == "https" else "ws"
            DiscordWebSocket.DEFAULT_GATEWAY = base.with_scheme(scheme) / "gateway"

    def sharding(self) -> dict[str, Any]:
        if self.discord_shard_ids and not self.discord_shard_count:
            raise InputError("QUARKMIND_DISCORD_SHARD_IDS", "set QUARKMIND_DISCORD_SHARD_COUNT too")
        return {"shard_count": self.discord_shard_count, "shard_ids": self.discord_shard_ids}


@contextmanager
def explained(character: Character) -> Iterator[None]:
    rejected = InputError(
        character.token_variable,
        "Discord rejected the token. Reset it under Bot in the developer portal, and set it again",
    )
    try:
        yield
    except discord.LoginFailure:
        raise rejected from None
    except discord.PrivilegedIntentsRequired:
        cause = "Discord closed the connection (4014). Turn on Message Content Intent, under Bot in"
        raise InputError(character.name, f"{cause} the developer portal") from None
    except discord.ConnectionClosed as error:
        cause = f"Discord closed the connection with code {error.code}"
        raise rejected if error.code == 4004 else InputError(character.name, cause) from None
    except (*NETWORK_ERRORS, discord.GatewayNotFound) as error:
        raise QuarkMindError(f"Discord is unreachable: {error}") from None


class DiscordSource(ChatSource):
    client: Listener

    def __init__(self, host: Host, token: str) -> None:
        super().__init__(host, token.removeprefix("Bot "))
        settings = DiscordSettings.read()
        settings.point_the_library()
        self.client = Listener(host, **settings.sharding())
        self._shards = settings.discord_shard_ids
        self.cursor_name = str(self._shards)
        self._commands = command_tree(self.client, host)
        self._logged_in = asyncio.Event()

    @classmethod
    async def account_name(cls, character: Character, token: str) -> str:
        DiscordSettings.read().point_the_library()
        with explained(character):
            async with discord.Client(intents=discord.Intents.none()) as client:
                await client.login(token.removeprefix("Bot "))
                return str(client.user)

    async def run(self, cursor: bytes | None) -> None:
        self.client.resume_from(Cursor.model_validate_json(cursor or b"{}"))
        with explained(self.host.character):
            async with self.client:
                await self.client.login(self.token)
                self.host.logged_in(str(self.client.user and self.client.user.id))
                await self._spare_the_token()
                try:
                    await self._commands.sync()
                except discord.HTTPException as error:
                    log.warning("could not register slash commands", extra={"cause": str(error)})
                self._logged_in.set()
                notices = asyncio.create_task(self.client.notices.run())
                try:
                    await self.client.connect()
                finally:
                    notices.cancel()

    def is_connected(self) -> bool:
        return self.client.caught_up

    def clock_ahead(self) -> int:
        return self.client.clock.ahead

    def trouble(self) -> str | None:
        return self.client.clock.trouble()

    def cursor(self) -> Cursor | None:
        return self.client.cursor()

    def character_changed(self) -> None:
        for guild in self.client.guilds:
            self.client.notices.refresh_server(guild)

    async def serves(self, key: str, channel: str | None) -> bool:
        """Discord sends DMs to shard 0."""
        await self._logged_in.wait()
        await self.client.wait_until_ready()
        if self._shards is None or self.client.get_guild(int(key)):
            return True
        return key == channel and 0 in self._shards

    async def is_member(self, key: str, user: str) -> bool:
        # A server on another process's shard is not in the cache, but REST answers for it.
        guild = self.client.get_guild(int(key)) or await try_to_fetch(
            "a server", self.client.fetch_guild(int(key), with_counts=False)
        )
        return not (guild and await self.client.inbox.authors.is_absent(guild, int(user)))

    async def _spare_the_token(self) -> None:
        """Discord resets a token after 1,000 sessions in a day, which a crash loop would reach."""
        limits = await self.client.fetch_session_start_limits()
        if limits.remaining < _SPARE_SESSIONS:
            delay = limits.reset_after / SECOND / max(limits.remaining // 2, 1)
            log.warning("few sessions are left today, so it waits", extra={"seconds": round(delay)})
            await asyncio.sleep(delay)
