"""Carries out actions, each at most once. The platform is outside the transaction."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from itertools import chain, repeat
from typing import TypeAlias
from weakref import WeakValueDictionary

from prometheus_client import Counter, Gauge, Histogram

from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Action
from quarkmind.model.chat.deliveries import LEDGER_KEPT, Sent, ledger_name, ledger_table
from quarkmind.model.chat.platform import ChatSink, ChatSource, Part, Unavailable, Undeliverable
from quarkmind.model.record import MINUTE
from quarkmind.model.wording import ago
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.gateway.lease import Lease
from quarkmind.wall_clock import wall_clock

POSTS = Counter("quarkmind_posts", "Posts and reactions, by how they ended", ["outcome"])
REFUSALS = Counter("quarkmind_discord_refusals", "Actions that the platform refused", ["status"])
MENTION_TO_POST = Histogram(
    "quarkmind_mention_to_post_seconds",
    "Time from a mention or a DM being sent to its answer being posted",
    buckets=(1, 2, 3, 4, 5, 7.5, 10, 15, 20, 30, 60, 120, 300),
)
ACTIVE = Gauge("quarkmind_gateway_active", "1 if it holds any character's lease, 0 on standby")
CONNECTED = Gauge(
    "quarkmind_gateway_connected",
    "For each character whose lease it holds, whether it is hearing everything",
    ["character"],
)

Check: TypeAlias = Callable[[], Awaitable[None]]
"""Made before each attempt. It raises `Undeliverable` if the action must not go out."""

_RETRY_AFTER = (1, 3, 8)  # seconds
_KEEP_TRYING_EVERY, _WORTH_WAITING = 30, 30 * MINUTE  # for one that stays fresh so long
_LATE = 5 * MINUTE


def start_counting() -> None:
    """A series that first appears at 1 shows no increase, so an alert would miss it."""
    for outcome in ("posted", "refused", "late", "unavailable"):
        POSTS.labels(outcome)
    for status in (400, 401, 403, 404):
        REFUSALS.labels(status)


class _Late(Undeliverable):
    pass


class _StillUnavailable(Undeliverable):
    pass


_OUTCOMES = {_Late: "late", _StillUnavailable: "unavailable"}


async def prune_ledger(backend: Backend, platform: str) -> None:
    async for row in backend.rows(ledger_table(platform)):
        if row.value.at < wall_clock() - LEDGER_KEPT:
            await backend.delete_row(ledger_table(platform), row.key, row.name)


class Delivery:
    def __init__(
        self, sink: ChatSink, source: ChatSource, backend: Backend, platform: str, lease: Lease
    ) -> None:
        self._source, self._lease = source, lease
        self._sink, self._backend, self._table = sink, backend, ledger_table(platform)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def carry_out(self, action: Action, allow_pings: bool, check: Check) -> bool:
        """One at a time in a channel. False if it had been dealt with already.

        Raises `Undeliverable` the first time that one fails, and `LeaseLost` if another gateway
        may have taken it up.
        """
        name, term = ledger_name(action), self._lease.term
        async with self._locks.setdefault(action.channel, asyncio.Lock()):
            stored = await self._backend.row(self._table, action.character, name)
            sent = stored or Sent(at=wall_clock())
            if sent.done:
                return False

            async def record(**progress: object) -> None:
                await self._lease.confirm(term)
                row = sent.but(**progress)
                await self._backend.put_row(self._table, action.character, name, row)

            try:
                if action.expires and wall_clock() > action.expires:
                    raise _Late("it was too late to post")
                await record()
                texts = self._sink.split(_dated(action, sent.at))
                # A nonce holds for a few minutes only, so after a crash look before posting.
                skip = bool(stored) and await self._was_posted(action, sent, texts)
                for number in range(sent.parts + skip, len(texts)):
                    nonce = hashlib.sha256(f"{name}/{number}".encode()).hexdigest()[:25]
                    part = Part(texts[number], number, nonce, allow_pings)
                    await self._deliver(action, part, term, check)
                    await record(parts=number + 1)
            except Undeliverable as cause:
                await record(done=True, failed=True)
                POSTS.labels(_OUTCOMES.get(type(cause), "refused")).inc()
                if cause.status:
                    REFUSALS.labels(cause.status).inc()
                raise
            await record(done=True)
            POSTS.labels("posted").inc()
            return True

    async def claim(self, character: str, name: str) -> bool:
        """True the first time only, for something that is sent once and is no action."""
        async with self._locks.setdefault(name, asyncio.Lock()):
            if await self._backend.row(self._table, character, name):
                return False
            await self._lease.confirm(self._lease.term)
            await self._backend.put_row(self._table, character, name, Sent(at=wall_clock()))
            return True

    async def _deliver(self, action: Action, part: Part, term: int, check: Check) -> None:
        for attempt, delay in enumerate(chain(_RETRY_AFTER, repeat(_KEEP_TRYING_EVERY))):
            await check()
            await self._lease.confirm(term)
            try:
                await self._sink.deliver(action, part)
                return
            except Unavailable as cause:
                lasts = (action.expires or 0) - wall_clock() > _WORTH_WAITING
                if attempt >= len(_RETRY_AFTER) and not lasts:
                    raise _StillUnavailable(str(cause)) from None
                await asyncio.sleep(delay)

    async def _was_posted(self, action: Action, sent: Sent, texts: list[str]) -> bool:
        """Whether the part after the last recorded one is in the channel."""
        if not ACTION_KINDS[action.kind].posts or sent.parts >= len(texts):
            return False
        own = await self._sink.posted_since(action.channel, sent.at - self._source.clock_ahead())
        text = texts[sent.parts]
        return own.count(text) > texts[: sent.parts].count(text)


def _dated(action: Action, now: int) -> Action:
    if now - action.at < _LATE or not ACTION_KINDS[action.kind].posts:
        return action
    return action.but(text=f"{action.text}\n(This was to be posted {ago(now - action.at)}.)")
