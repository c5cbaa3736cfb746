"""The chat platforms that a character can be on."""

import os
from pkgutil import resolve_name
from typing import NamedTuple, cast

from quarkmind.model.character import Character
from quarkmind.model.chat.platform import ChatSink, ChatSource
from quarkmind.model.errors import InputError


class Platform(NamedTuple):
    title: str
    source: str
    sink: str
    """Both as `module:Class`, since a platform's library is slow to import."""
    token_from: str
    """Where an owner gets a token."""

    def source_type(self) -> type[ChatSource]:
        return cast(type[ChatSource], resolve_name(self.source))

    def sink_type(self) -> type[ChatSink]:
        return cast(type[ChatSink], resolve_name(self.sink))


PLATFORMS = {
    "discord": Platform(
        "Discord",
        source="quarkmind.streams.sources.discord.source:DiscordSource",
        sink="quarkmind.sinks.discord.sink:DiscordSink",
        token_from="Discord's developer portal",
    ),
}
"""By the name that a character's `platform`, the worker's role and the gateway's tables use."""


def platform_of(character: Character) -> Platform:
    if character.platform not in PLATFORMS:
        cause = f"platform: there is no {character.platform}; choose from {', '.join(PLATFORMS)}"
        raise InputError(character.name, cause)
    return PLATFORMS[character.platform]


def token_of(character: Character) -> str:
    where = platform_of(character).token_from
    token = os.environ.get(character.token_variable, "").strip()
    if not token:
        cause = f"set it to the bot token of {character.name}, from {where}"
        raise InputError(character.token_variable, cause)
    return token


async def account_name(character: Character) -> str:
    """Logs in with the character's token. Raises `QuarkMindError` if that fails."""
    return await platform_of(character).source_type().account_name(character, token_of(character))
