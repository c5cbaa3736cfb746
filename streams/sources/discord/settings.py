"""Where Discord is and which shards to run, from `QUARKMIND_DISCORD_*` variables."""

from typing import Any, Self

import discord
from discord.gateway import DiscordWebSocket
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from yarl import URL

from quarkmind.model.errors import InputError, describe_invalid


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
