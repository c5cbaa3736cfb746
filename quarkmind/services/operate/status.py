"""Whether the system is working, in plain words: `quarkmind status`, and the console's top line."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from quarkmind.model.record import MINUTE
from quarkmind.model.spend import LAST_CALLS
from quarkmind.model.topic import DEAD_LETTERS, Lag, Position, Span, is_live
from quarkmind.operators.chat.membership import Members
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.operate.dead_letters import OpenLetters
from quarkmind.services.operate.status_notes import (
    BACKLOG,
    Level,
    Note,
    backlog_notes,
    bot_notes,
    clock_notes,
    dead_letter_note,
    runner_note,
)
from quarkmind.sinks.secrets import redact
from quarkmind.streams.chat import CHAT
from quarkmind.wall_clock import wall_clock

log = logging.getLogger(__name__)

_WORST_FIRST: tuple[Level, ...] = ("down", "unknown", "warning", "idle", "ok")
_TITLES = {
    "down": "Not working",
    "unknown": "Not known",
    "warning": "Needs attention",
    "idle": "Not running",
    "ok": "Working",
}
_PROBE_PATIENCE, _PATIENCE = 2, 3  # seconds
_FAILURE_SHOWN = 15 * MINUTE
_MEMBERS_SAMPLED = 100


@dataclass(frozen=True)
class Figures:
    """What was measured. Only a store that answers gives them."""

    at: int
    lag: Counter[str]
    """By topic."""
    running: set[str]
    dead: Counter[str]
    """Open dead letters, by processor."""
    totals: dict[str, int]


@dataclass(frozen=True)
class Status:
    notes: Sequence[Note]
    figures: Figures | None = None
    unreachable: Sequence[str] = ()
    at: int = field(default_factory=wall_clock)

    @property
    def level(self) -> Level:
        return min((note.level for note in self.notes), key=_WORST_FIRST.index)

    @property
    def backlog(self) -> bool:
        return any(note.text.startswith(BACKLOG) for note in self.notes)

    @property
    def title(self) -> str:
        return _TITLES[self.level]

    @property
    def text(self) -> str:
        notes = sorted(self.notes, key=lambda note: _WORST_FIRST.index(note.level))
        return " ".join(note.text for note in notes)


class StatusReader:
    """Answers within five seconds, whatever the store does."""

    def __init__(self, backend: Backend, settings: DeploymentSettings) -> None:
        if settings.deployed:
            settings.kafka_client()  # a missing setting is the user's to mend, and no outage
        self._backend, self._settings, self._probes = backend, settings, backend.probes()
        self._letters = OpenLetters(backend)
        self._calls: dict[str, asyncio.Future[Any]] = {}

    async def read(self) -> Status:
        probes = {name: self._call(name, probe) for name, probe in self._probes.items()}
        if probes:
            await asyncio.wait(probes.values(), timeout=_PROBE_PATIENCE)
        if down := [name for name, probe in probes.items() if not _succeeded(probe)]:
            return Status([self._outage(name) for name in down], unreachable=down)
        measuring = self._call("measure", self._measure)
        await asyncio.wait([measuring], timeout=_PATIENCE)
        if not _succeeded(measuring):
            trouble = "could not be read" if measuring.done() else "is slow to answer"
            return Status(
                [Note("unknown", f"The store {trouble}. The doctor command may tell why.")]
            )
        status: Status = measuring.result()
        return status

    async def aclose(self) -> None:
        for call in self._calls.values():
            call.cancel()
        await asyncio.gather(*self._calls.values(), return_exceptions=True)

    def _call(self, name: str, work: Callable[[], Awaitable[object]]) -> asyncio.Future[Any]:
        """A call that hangs is waited for again, so that they do not pile up."""
        if name not in self._calls or self._calls[name].done():
            self._calls[name] = asyncio.ensure_future(work())
            self._calls[name].add_done_callback(_log_failure)
        return self._calls[name]

    def _outage(self, service: str) -> Note:
        where = self._settings.kafka if service == "Kafka" else redact(self._settings.redis_url)
        return Note("down", f"{service} at {where} does not answer, or refuses the login.")

    async def _measure(self) -> Status:
        backend, deployed = self._backend, self._settings.deployed
        rows, totals = await asyncio.gather(backend.lag(), backend.totals())
        now, lag = wall_clock(), Counter[str]()
        for row in rows:
            lag[row.topic] += row.lag
        running = await backend.running(rows)
        dead = await self._letters.count(totals[DEAD_LETTERS.name])
        check_ins = await backend.check_ins()
        bots = list(bot_notes(check_ins, bool(deployed or running)))
        notes = bots or await _without_bots(backend, bool(running))
        # In a home, a bot that is down says it all: a frozen one still holds the lock.
        if deployed or not notes or any(note.level != "down" for note in notes):
            used = {row.topic for row in rows if row.log_end_offset}
            notes.insert(0, runner_note(running, deployed, lag.total(), used))
        if lag.total():
            notes += backlog_notes(lag.total(), await _longest_wait(backend, rows), bool(running))
        notes += clock_notes(check_ins)
        if dead:
            notes.append(dead_letter_note(dead.total()))
        if running:
            notes += await _model_notes(backend, now)
        return Status(notes, Figures(now, lag, running, dead, totals))


def _succeeded(call: asyncio.Future[Any]) -> bool:
    return call.done() and not call.cancelled() and not call.exception()


def _log_failure(call: asyncio.Future[Any]) -> None:
    if not call.cancelled() and (error := call.exception()):
        log.debug("could not read the status", extra={"cause": repr(error)})


async def _without_bots(backend: Backend, running: bool) -> list[Note]:
    """None has checked in. That is a fault if a character is meant to be in a live server."""
    members = backend.rows(CHAT.declared(Members).members, where=lambda row: is_live(row.key))
    async with aclosing(members):
        for _ in range(_MEMBERS_SAMPLED):
            if not (row := await anext(members, None)):
                break
            if row.value.live and row.value.present:
                return [Note("down", f"The bot {row.value.key} is not running.")]
    return [Note("ok", "No bot is connected.")] * running


async def _longest_wait(backend: Backend, rows: Sequence[Lag]) -> int:
    """That of the next record in each processor's fullest partition."""

    async def wait_in(row: Lag) -> int:
        span = Span(Position("offset", row.current_offset))
        async with aclosing(backend.read([row.topic], span, partition=row.partition)) as entries:
            entry = await anext(entries, None)
        return asked - entry.written if entry else 0

    asked = wall_clock()
    fullest = {row.group: row for row in sorted(rows, key=lambda row: row.lag) if row.lag}
    return max(await asyncio.gather(*map(wait_in, fullest.values())))


async def _model_notes(backend: Backend, now: int) -> list[Note]:
    """For each account whose latest call failed, a short while ago."""
    calls = [(r.key, r.value) async for r in backend.rows(LAST_CALLS)]
    latest = dict(sorted(calls, key=lambda call: (call[1].at, not call[1].failure)))
    return [
        Note("warning", f"The last model call for {account} failed: {last.failure.detail}.")
        for account, last in latest.items()
        if last.failure and now - last.at < _FAILURE_SHOWN
    ]
