"""Settings of the `discord` role."""

import os
from typing import Any

import discord
from discord.gateway import DiscordWebSocket
from yarl import URL

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError
from quarkmind.runtime.settings import Settings


class DiscordSettings(Settings):
    discord_api: str | None = None
    """A proxy or a test server, in place of Discord's REST API. Its /gateway is the socket."""
    discord_shard_count: int | None = None
    discord_shard_ids: list[int] | None = None
    """To spread one bot over processes. By default one process runs as many as Discord advises."""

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


def token_of(character: Character) -> str:
    token = os.environ.get(character.token_variable, "").strip().removeprefix("Bot ")
    if not token:
        cause = f"set it to the bot token of {character.name}, from Discord's developer portal"
        raise InputError(character.token_variable, cause)
    return token
