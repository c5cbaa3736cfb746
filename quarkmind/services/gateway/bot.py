"""One character on its platform: a source, a sink, and the decisions that are meant for it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from quarkmind.model.character import Character
from quarkmind.model.chat.decisions import Action, Intent, Observation, Refusal
from quarkmind.model.chat.events import Mode, Undelivered
from quarkmind.model.chat.platform import Undeliverable
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND, Event, Record
from quarkmind.model.retraction import WITHHELD
from quarkmind.model.table import Declared, StoredRow
from quarkmind.runtime.supervision import run_together
from quarkmind.services.backend.protocol import CONNECTING, RUNNING, SHADOW, Backend
from quarkmind.services.chat.forgetting import read_opt_outs
from quarkmind.services.chat.retractions import Retractions
from quarkmind.services.gateway.delivery import MENTION_TO_POST, Delivery
from quarkmind.services.gateway.lease import Lease, LeaseLost, LeaseStore
from quarkmind.services.gateway.outbox import Outbox
from quarkmind.services.gateway.platforms import platform_of
from quarkmind.services.gateway.presence import Presence
from quarkmind.wall_clock import today, wall_clock

log = logging.getLogger(__name__)

_TYPING_LASTS, _RETRY_AFTER = 8, 2  # seconds
_WAITED = 10 * SECOND
_FAILURE_SHOWN = 15 * MINUTE


class Delivered(Record):
    """Every action from before this time has been posted, or has had its refusal."""

    at: int


class Bot:
    def __init__(
        self,
        character: Character,
        backend: Backend,
        outbox: Outbox,
        opted_out: set[str],
        shadow: bool,
        leases: LeaseStore,
        term_began: Callable[[], None],
    ) -> None:
        mode: Mode = "shadow" if shadow else "live"
        self.presence = Presence(character, mode, backend, outbox, opted_out)
        self.source = self.presence.source
        self._sink = platform_of(character).sink_type()(self.source.client)
        self._backend, self._outbox, self._shadow = backend, outbox, shadow
        self._opted_out = opted_out
        account = f"{character.platform}/{character.key}/{self.source.cursor_name}"
        self.lease = Lease(leases, account, term_began)
        self._delivery = Delivery(self._sink, self.source, backend, character.platform, self.lease)
        self._cursor = f"{character.platform}.cursors", character.key, self.source.cursor_name
        self._delivered = Declared(f"{character.platform}.delivered", Delivered), *self._cursor[1:]
        self._acting: list[int] = []  # the time of each action in hand
        self.has_saved = False
        self.trouble: str | None = None
        """With its knowledge."""
        self._thinking: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def character(self) -> Character:
        return self.presence.character

    @property
    def check_in_name(self) -> str:
        return f"bot/{self.character.key}/{self.source.cursor_name}"

    def state(self) -> str:
        """How it is, for the status line."""
        if not self.source.is_connected():
            return CONNECTING
        failures = self.presence.undelivered.values()
        last = max(failures, key=lambda failure: failure.at, default=None)
        troubles = [*filter(None, (self.source.trouble(), self.trouble))]
        if last and wall_clock() - last.at < _FAILURE_SHOWN:
            troubles.append(f"could not post in channel {last.channel}: {last.reason}")
        return ", and ".join(troubles) or (SHADOW if self._shadow else RUNNING)

    async def run(self) -> None:
        """Wait for the lease, then stay connected until cancelled.

        Raises `LeaseLost`, or `QuarkMindError` if the platform refuses it.
        """
        try:
            await self.lease.acquire()
            await run_together(self.lease.keep(), self._connect())
        finally:
            for task in self._tasks:
                task.cancel()
            await self.lease.release()

    def take(self, key: str, record: Event) -> None:
        """Start on a decision's record, unless it is on standby."""
        match record if self.lease.held else None:
            case Observation() as seen:
                self._in_background(self._show_typing(key, seen))
            case Intent(decision=decision):
                asyncio.get_running_loop().call_soon(self._thinking.discard, decision)
            case Action() as action:
                self._acting.append(action.at)
                task = self._in_background(self._act(key, action))
                task.add_done_callback(lambda _: self._acting.remove(action.at))
            case Refusal(layer="budget") as refusal:
                self._in_background(self._tell_owner(key, refusal))

    async def delivered_until(self) -> int:
        row = await self._backend.row(*self._delivered)
        return row.at if row else wall_clock() - DAY  # the ledger reaches back further than that

    async def note_delivered(self, read_until: int) -> None:
        """All actions from before this time have been handed to it."""
        if self.lease.held and not self._shadow:
            until = Delivered(at=min([read_until, *self._acting]))
            await self._outbox.flush()
            await self._backend.put_row(*self._delivered, until)

    async def save_cursor(self) -> None:
        term = self.lease.term
        if self.lease.held and (cursor := self.source.cursor()):
            await self._outbox.flush()
            with suppress(LeaseLost):
                await self.lease.confirm(term)
                await self._backend.write(StoredRow(*self._cursor, cursor.to_json()))
                self.has_saved = True

    async def _connect(self) -> None:
        self._opted_out |= await read_opt_outs(self._backend)
        await self.source.run(await self._backend.stored_row(*self._cursor))

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if error and not isinstance(error, LeaseLost):  # the next term reads it again
                log.error("could not act on a decision", extra={"cause": repr(error)})

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finish)
        return task

    async def _act(self, key: str, action: Action) -> None:
        if action.mode != "live" or not await self._speaks_in(key, action.channel):
            return
        try:
            if not await self._carry_out(key, action):
                return
        except Undeliverable as cause:
            where = {"character": action.character, "channel": action.channel, "reason": str(cause)}
            log.warning("could not post", extra=where | {"status": cause.status})
            self.presence.undelivered[key] = Undelivered(
                at=wall_clock(), decision=action.id, forbidden=cause.forbidden, **where
            )
            self._outbox.put(key, self.presence.undelivered[key])
        else:
            self.presence.undelivered.pop(key, None)
            for message in action.asked:
                if sent_at := self.presence.mentions.pop(message, None):
                    MENTION_TO_POST.observe(max(wall_clock() - sent_at, 0) / SECOND)

    async def _carry_out(self, key: str, action: Action) -> bool:
        """Waits out an outage of the store, which holds the ledger and the lease."""
        while True:
            try:
                check = partial(self._check, key, action)
                return await self._delivery.carry_out(action, self.character.allow_pings, check)
            except (Undeliverable, LeaseLost):
                raise
            except Exception as error:
                if wall_clock() > (action.expires or action.at) + HOUR:
                    raise
                log.warning("could not reach the ledger", extra={"cause": repr(error)})
                await asyncio.sleep(_RETRY_AFTER)

    async def _check(self, key: str, action: Action) -> None:
        """Chat has asked the same, but the action may have waited since."""
        if not self.presence.may_show(key, action):
            raise Undeliverable("it drew on a channel that has since been closed")
        if wall_clock() - action.at > _WAITED:
            gone = await Retractions(self._backend, key).since(action.at)
            if action.text == WITHHELD or any(map(gone.is_erased, action.sources)):
                raise Undeliverable("it drew on words that were since erased")

    async def _show_typing(self, key: str, seen: Observation) -> None:
        """Show typing until the decision is made. Only for direct messages, which it answers."""
        if seen.help_desk or not seen.direct:
            return
        self._thinking.add(seen.id)
        try:
            if await self._speaks_in(key, seen.channel.id):
                while seen.id in self._thinking and wall_clock() < (seen.expires or 0):
                    await self._sink.show_typing(seen.channel.id)
                    await asyncio.sleep(_TYPING_LASTS)
        except Undeliverable:
            return  # the post will meet the same trouble, and record it
        finally:
            self._thinking.discard(seen.id)

    async def _tell_owner(self, key: str, refusal: Refusal) -> None:
        """A private message about a spent budget, once a day."""
        if not await self._delivery.claim(refusal.character, f"budget@{today()}"):
            return
        log.warning("budget spent", extra={"character": refusal.character, "cause": refusal.reason})
        if await self._speaks_in(key, refusal.channel):
            await self._sink.tell_owner(
                f"{self.character.name} is silent until midnight UTC: {refusal.reason}. To "
                "allow more, raise [budget] in its file, or QUARKMIND_DAILY_DOLLARS and "
                "QUARKMIND_DAILY_TOKENS for the total."
            )

    async def _speaks_in(self, key: str, channel: str | None) -> bool:
        return not self._shadow and await self.source.serves(key, channel)
