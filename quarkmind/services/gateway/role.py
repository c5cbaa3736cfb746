"""Runs a bot for each character, and hands each the records that are meant for it."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import aclosing, suppress
from functools import partial
from typing import NoReturn

from pydantic import ValidationError

from quarkmind.model.character import Character
from quarkmind.model.chat import topics
from quarkmind.model.errors import InputError, QuarkMindError
from quarkmind.model.record import MINUTE, SECOND
from quarkmind.model.topic import Position, Span, is_live
from quarkmind.runtime.monitor import Health
from quarkmind.runtime.supervision import run_together
from quarkmind.services.backend.protocol import OFFLINE, STOPPED, Backend, States, keep_checking_in
from quarkmind.services.chat.forgetting import read_opt_outs
from quarkmind.services.gateway import delivery as metrics
from quarkmind.services.gateway.bot import Bot
from quarkmind.services.gateway.delivery import prune_ledger
from quarkmind.services.gateway.lease import LeaseLost, LeaseStore
from quarkmind.services.gateway.outbox import Outbox
from quarkmind.services.gateway.roster import Roster
from quarkmind.services.knowledge.publishing import check_knowledge, follow_knowledge
from quarkmind.sinks.secrets import redact
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

_FOLLOWED = {
    t.name: t for t in (topics.OBSERVATIONS, topics.INTENTS, topics.ACTIONS, topics.REFUSALS)
}
_LOOK_EVERY = 1  # seconds, at the character files
_SAVE_EVERY, _PRUNE_EVERY = 15, 3600  # looks


class Gateway:
    def __init__(
        self, backend: Backend, roster: Roster, shadow: bool, health: Health, leases: LeaseStore
    ) -> None:
        self._backend, self._roster, self._shadow, self._health = backend, roster, shadow, health
        self._outbox = Outbox(backend)
        self._opted_out: set[str] = set()
        self._bots: dict[str, tuple[Bot, asyncio.Task[None]]] = {}
        self._failed: dict[str, Character] = {}  # not tried again until the file changes
        self._measured: set[str] = set()
        self._ended: dict[str, str | None] = {}  # the last check-ins of bots that it ran
        self._leases, self._term_began = leases, asyncio.Event()
        self._following = False  # whether it has read up to the decisions that are fresh
        health.parts |= {c.platform: lambda: "starting" for c in roster.cast.values()}

    def _active(self) -> list[Bot]:
        return [bot for bot, _ in list(self._bots.values()) if bot.lease.held]

    def _problem(self, platform: str) -> str | None:
        """A bot on standby has none."""
        bots = [bot for bot in self._active() if bot.character.platform == platform]
        waiting = [bot.character.key for bot in bots if not bot.source.is_connected()]
        return f"not connected: {', '.join(waiting)}" if waiting else None

    def _states(self) -> States:
        """A bot on standby says nothing."""
        return self._ended | {bot.check_in_name: bot.state() for bot in self._active()}

    async def run(self) -> None:
        """Until cancelled, or until the last bot has failed."""
        metrics.start_counting()
        try:
            for character in self._roster.cast.values():
                self._start(character)
            knowledge = self._publish_knowledge()
            checking_in = keep_checking_in(self._backend.check_in, self._states)
            await run_together(
                self._outbox.run(), self._follow(), self._maintain(), knowledge, checking_in
            )
        finally:
            stopped = self._ended | {bot.check_in_name: STOPPED for bot in self._active()}
            with suppress(Exception):  # what is not published now is backfilled next time
                await asyncio.wait_for(self._save_cursors(), timeout=5)
            with suppress(Exception):  # then its silence tells
                await asyncio.wait_for(self._backend.check_in(stopped), timeout=1)
            tasks = [task for _, task in self._bots.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, character: Character) -> None:
        bot = Bot(
            character,
            self._backend,
            self._outbox,
            self._opted_out,
            self._shadow,
            self._leases,
            self._term_began.set,
        )
        for other, _ in self._bots.values():
            if other.source.token == bot.source.token:
                cause = f"it has the token of {other.character.name}; give it a token_variable"
                raise InputError(character.name, f"{cause} of its own")
        self._ended.pop(bot.check_in_name, None)
        self._bots[character.key] = bot, asyncio.create_task(bot.run())
        self._health.parts[character.platform] = partial(self._problem, character.platform)

    async def _publish_knowledge(self) -> NoReturn:
        check_knowledge(self._roster.cast.values(), embeds_here=False)
        if not self._active():
            await self._term_began.wait()

        def tell(character: str, trouble: str | None) -> None:
            if running := self._bots.get(character):
                running[0].trouble = trouble

        await follow_knowledge(self._backend, lambda: [b.character for b in self._active()], tell)

    async def _follow(self) -> NoReturn:
        """Read again from a little before any break or takeover: the ledger knows what was sent."""
        await self._term_began.wait()
        while True:
            self._term_began.clear()
            try:
                await run_together(self._read_decisions(), self._term_began.wait())
            except QuarkMindError:
                raise
            except Exception as error:
                self._following = False
                log.warning("could not read decisions", extra={"cause": repr(error)})
                await asyncio.sleep(2)

    async def _read_decisions(self) -> None:
        """First the actions that were decided while no gateway ran, and then all that is fresh."""
        self._following, fresh = False, Position("time", self._fresh_from())
        since = min([await bot.delivered_until() for bot in self._active()], default=fresh.value)
        if since < fresh.value:
            await self._hand_over([topics.ACTIONS.name], Span(Position("time", since), fresh))
        self._following = True
        await self._hand_over(_FOLLOWED, Span(fresh, None))

    def _fresh_from(self) -> int:
        stale = max((c.perception.stale_seconds for c in self._roster.cast.values()), default=0)
        return wall_clock() - int(stale * SECOND)

    async def _hand_over(self, names: Collection[str], span: Span) -> None:
        async with aclosing(self._backend.read(names, span)) as entries:
            async for entry in entries:
                if is_live(entry.key):
                    with suppress(ValidationError):
                        record = _FOLLOWED[entry.topic].parse(entry.payload)
                        if running := self._bots.get(getattr(record, "character", "")):
                            running[0].take(entry.key, record)

    async def _maintain(self) -> NoReturn:
        looks = 0
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            self._drop_failed_bots()
            self._roster.refresh()
            self._match_roster()
            self._measure()
            try:
                for bot in self._active():
                    if not (bot.has_saved or self._outbox):  # or a standby would not backfill
                        await bot.save_cursor()
                if looks % _SAVE_EVERY == 0 and not self._outbox:
                    await self._save_cursors()
                    self._opted_out |= await read_opt_outs(self._backend)
                if looks % _PRUNE_EVERY == _SAVE_EVERY and self._active() and self._following:
                    for platform in {c.platform for c in self._roster.cast.values()}:
                        await prune_ledger(self._backend, platform)
            except Exception as error:
                log.warning("could not reach the tables", extra={"cause": repr(error)})
            looks += 1

    def _measure(self) -> None:
        active = {bot.character.key: bot for bot in self._active()}
        metrics.ACTIVE.set(bool(active))
        for name in self._measured - active.keys():
            metrics.CONNECTED.remove(name)
        for name, bot in active.items():
            metrics.CONNECTED.labels(name).set(bot.source.is_connected())
        self._measured = set(active)

    def _drop_failed_bots(self) -> None:
        for name, (bot, task) in list(self._bots.items()):
            if task.done():
                del self._bots[name]
                error = task.exception() or QuarkMindError(f"{name} lost its connection")
                if isinstance(error, LeaseLost):  # it starts again, on standby
                    log.warning("another gateway has taken over", extra={"character": name})
                    continue
                cause = str(error) if isinstance(error, QuarkMindError) else "see its log"
                self._ended[bot.check_in_name] = OFFLINE + redact(cause).rstrip(".")
                if not self._bots or not isinstance(error, InputError):
                    raise error
                self._give_up(bot.character, error)
                bot.presence.leave_all()

    def _match_roster(self) -> None:
        cast = self._roster.cast
        self._ended |= {name: None for name in self._ended if name.split("/")[1] not in cast}
        for name, (bot, task) in list(self._bots.items()):
            if name not in cast or _account(cast[name]) != _account(bot.character):
                del self._bots[name]
                self._ended[bot.check_in_name] = None
                bot.presence.leave_all()
                task.cancel()
                log.info("left", extra={"character": name})
            elif cast[name] is not bot.character:
                bot.presence.become(cast[name])
                log.info("reloaded", extra={"character": name})
        for name, character in cast.items():
            if name not in self._bots and self._failed.get(name) is not character:
                try:
                    self._start(character)
                except InputError as error:
                    self._give_up(character, error)

    def _give_up(self, character: Character, error: InputError) -> None:
        self._failed[character.key] = character
        log.error("a character is offline", extra={"character": character.key, "cause": str(error)})

    async def _save_cursors(self) -> None:
        await self._outbox.flush()
        for bot, _ in list(self._bots.values()):
            await bot.save_cursor()
            if self._following and not self._term_began.is_set():
                await bot.note_delivered(self._fresh_from() - MINUTE)


def _account(character: Character) -> tuple[str, str]:
    return character.platform, character.token_variable
