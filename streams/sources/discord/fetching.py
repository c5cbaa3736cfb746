"""Requests to Discord that a message can do without."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import TypeVar

import aiohttp
import discord

log = logging.getLogger(__name__)

T = TypeVar("T")

NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)
LONGEST_WAIT = 3.0  # seconds; the later messages of a channel wait too


async def try_to_fetch(what: str, request: Awaitable[T], seconds: float = LONGEST_WAIT) -> T | None:
    """None, and a line in the log, if the request fails or is slow."""
    try:
        async with asyncio.timeout(seconds):
            return await request
    except NETWORK_ERRORS as error:  # a timeout is an OSError
        log.warning(f"could not fetch {what}", extra={"cause": str(error) or "it took too long"})
        return None
