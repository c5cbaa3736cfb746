"""What Discord's refusals of a login mean."""

from collections.abc import Iterator
from contextlib import contextmanager

import discord

from quarkmind.model.character import Character
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.streams.sources.discord.fetching import NETWORK_ERRORS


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
