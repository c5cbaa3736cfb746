"""Carries out actions, each at most once. Discord is outside the transaction."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Protocol

import aiohttp
import discord

from quarkmind.model.chat.decisions import Action
from quarkmind.model.record import MINUTE, SECOND, Record
from quarkmind.sinks.discord.splitting import split_message

SENT = "discord.sent"
"""Keyed by character."""

_RETRY_AFTER = (1, 3, 8)  # seconds; for a 503 or a lost connection, which the library gives up on
_FORBIDDEN_FOR = 10 * MINUTE  # Discord bans an address that is refused too often
_CAUSES = {
    10003: "the channel is gone",
    10008: "the message is gone",
    50007: "the person does not take DMs",
    50083: "the thread is archived",
    160005: "the thread is locked",
}


class Sent(Record):
    """Written before the first attempt, and after each part."""

    at: int
    parts: int = 0
    done: bool = False


class Rows(Protocol):
    async def get_row(self, table: str, key: str, name: str) -> bytes | None: ...

    async def put_row(self, table: str, key: str, name: str, row: Record) -> None: ...


class Undeliverable(Exception):
    """The message says why, for the record."""


class Poster:
    def __init__(self, client: discord.Client, ledger: Rows, clock: Callable[[], int]) -> None:
        self._client, self._ledger, self._clock = client, ledger, clock
        self._forbidden_until: dict[str, int] = {}

    async def carry_out(self, action: Action, allow_pings: bool) -> None:
        """Raises `Undeliverable` the first time that an action fails for good."""
        name = f"{action.id}@{action.at}"
        stored = await self._ledger.get_row(SENT, action.character, name)
        sent = Sent.model_validate_json(stored) if stored else Sent(at=self._clock())
        if sent.done:
            return

        async def record(**progress: object) -> None:
            await self._ledger.put_row(SENT, action.character, name, sent.but(**progress))

        try:
            self._check(action)
            await record()
            channel = self._client.get_partial_messageable(int(action.channel))
            if action.kind == "react":
                target = channel.get_partial_message(int(action.target or 0))
                await self._attempt(action, lambda: target.add_reaction(action.text))
            else:
                parts = split_message(action.text)
                # A nonce holds for a few minutes only, so after a crash look before posting.
                skip = bool(stored) and await self._was_posted(channel, sent, parts)
                for number in range(sent.parts + skip, len(parts)):
                    await self._post(channel, action, parts[number], number, allow_pings)
                    await record(parts=number + 1)
        except Undeliverable:
            await record(done=True)
            raise
        await record(done=True)

    def _check(self, action: Action) -> None:
        if action.expires and self._clock() > action.expires:
            raise Undeliverable("it was too late to post")
        if self._clock() < self._forbidden_until.get(action.channel, 0):
            raise Undeliverable("Discord has lately refused it permission there")
        known = self._client.get_channel(int(action.channel))
        gone = known is None or (isinstance(known, discord.Thread) and known.archived)
        if action.need and gone:  # a post would bring an archived thread back
            raise Undeliverable("the channel is archived or gone")

    async def _post(
        self, channel: discord.PartialMessageable, action: Action, text: str, part: int, pings: bool
    ) -> None:
        options: dict[str, object] = {
            "nonce": hashlib.sha256(f"{action.id}@{action.at}/{part}".encode()).hexdigest()[:25],
            "allowed_mentions": discord.AllowedMentions(
                everyone=False, roles=False, users=pings, replied_user=pings
            ),
        }
        if action.target and part == 0:
            options["reference"] = discord.MessageReference(
                message_id=int(action.target), channel_id=channel.id, fail_if_not_exists=False
            )
        await self._attempt(action, lambda: channel.send(text, **options))  # type: ignore[call-overload]

    async def _attempt(self, action: Action, request: Callable[[], Awaitable[object]]) -> None:
        for delay in (*_RETRY_AFTER, None):
            try:
                await request()
                return
            except (discord.DiscordServerError, aiohttp.ClientError, OSError):
                if delay is None:
                    raise Undeliverable("Discord was unavailable") from None
                await asyncio.sleep(delay)
            except discord.HTTPException as error:
                if error.status in (401, 403) and action.kind != "react":
                    self._forbidden_until[action.channel] = self._clock() + _FORBIDDEN_FOR
                cause = _CAUSES.get(
                    error.code, f"Discord refused it ({error.status}: {error.text})"
                )
                raise Undeliverable(cause) from None

    async def _was_posted(
        self, channel: discord.PartialMessageable, sent: Sent, parts: list[str]
    ) -> bool:
        since = datetime.fromtimestamp(sent.at / SECOND - 5, UTC)  # clocks differ a little
        try:
            recent = [message async for message in channel.history(limit=100, after=since)]
        except (discord.HTTPException, aiohttp.ClientError, OSError):
            return False  # the nonce is still a guard
        own = [message.content for message in recent if message.author == self._client.user]
        return any(
            own.count(part) > parts[: sent.parts].count(part) for part in parts[sent.parts :][:1]
        )
