"""Logging in to Discord, and what its refusals mean."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.services.gateway.settings import DiscordSettings, token_of

NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)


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


async def whoami(character: Character) -> str:
    """The name of the bot account that a character's token belongs to."""
    DiscordSettings.with_flags().point_the_library()
    with explained(character):
        async with discord.Client(intents=discord.Intents.none()) as client:
            await client.login(token_of(character))
            return str(client.user)
