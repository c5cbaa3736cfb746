"""One request's attempts at a provider, held within the daily budgets."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from quarkmind.model.character import Budget
from quarkmind.model.llm import EMBED, EXPIRED, Failure, ModelReply, ModelRequest, Priority, Usage
from quarkmind.model.spend import Ledger, Spend
from quarkmind.sinks.llm.call import Call, Fault, Result
from quarkmind.sinks.llm.report import Report, quotable
from quarkmind.sinks.llm.retry import Backoff, Health, Outcome, Retry
from quarkmind.sinks.secrets import redact
from quarkmind.wall_clock import today, wall_clock

BACKGROUND_SHARE = 0.8
"""Background work may use this much of a budget, so that it stops first."""

if TYPE_CHECKING:
    from quarkmind.sinks.llm.client import LanguageModel

_MOST_TIMEOUTS = 2  # for one request at one model, since each may be billed
_LONGEST_MARGIN = 3000  # milliseconds


class BudgetSpent(Exception):
    """The message names the budget."""


@dataclass
class Reservation:
    used: Usage | None = None
    """Left at None, all of it is charged: a provider may bill for a call that was given up."""


class Budgets:
    def __init__(self, ledger: Ledger, total: Budget) -> None:
        self._ledger, self._total = ledger, total
        self._open: set[asyncio.Future[None]] = set()

    @asynccontextmanager
    async def reserve(
        self, account: str, budget: Budget, most: Spend, background: bool
    ) -> AsyncIterator[Reservation]:
        """Charge a call's greatest cost first, and return what it did not use afterwards."""
        day, share = today(), BACKGROUND_SHARE if background else 1
        own, total = (
            Budget(dollars=cap.dollars * share, tokens=int(cap.tokens * share))
            for cap in (budget, self._total)
        )
        while passed := await self._ledger.charge(day, account, most, (own, total)):
            if not self._open:
                whose = "the total budget" if passed == "total" else f"the budget of {account}"
                raise BudgetSpent(f"{whose} for {day} (UTC) is spent")
            # Calls in flight hold more than they will use, so the budget may not be spent yet.
            await asyncio.wait(self._open, return_when=asyncio.FIRST_COMPLETED)
        self._open.add(settled := asyncio.get_running_loop().create_future())
        try:
            yield (reservation := Reservation())
            if used := reservation.used:
                change = Spend(tokens=used.tokens - most.tokens, dollars=used.cost - most.dollars)
                await self._ledger.charge(day, account, change)
        finally:
            self._open.discard(settled)
            settled.set_result(None)


@dataclass
class Shared:
    """What the requests of one pool have in common."""

    budgets: Budgets
    report: Report
    backoff: Backoff
    timeout: float
    on_call: Callable[[str, str, float], None]


@dataclass
class Candidate:
    """A model that may yet answer a request."""

    model: "LanguageModel"
    health: Health
    call: Call
    timeouts: int = 0


class Attempts:
    def __init__(
        self,
        shared: Shared,
        request: ModelRequest,
        candidates: Sequence[Candidate],
        seconds: float = math.inf,
    ) -> None:
        """`seconds` is the most that it may take, however long the request stays fresh."""
        self._shared, self._request, self._candidates = shared, request, list(candidates)
        self._background = request.priority == Priority.BACKGROUND
        self._began = time.monotonic()
        self._ends = self._began + seconds
        self._rounds = 0
        self._usage = Usage()
        self._faults: dict[LanguageModel, Fault] = {}

    async def next_round(self) -> Outcome:
        """Call each model that is worth it once, until one answers."""
        self._rounds += 1
        for candidate in sorted(self._candidates, key=lambda c: c.health.is_last_choice):
            if self._left() <= 0:
                return await self._give_up()
            try:
                result = await self._ask(candidate)
            except BudgetSpent as spent:
                return await self._fail(Failure(kind="budget", detail=str(spent)))
            if result.fault is None:
                reply = self._reply(model=candidate.model.name, text=result.text)
                if self._faults and candidate.model not in self._faults:
                    await self._report_faults(final=False)
                await self._shared.report.answered(reply)
                return reply
            if result.fault.cause == "timeout" and self._left() <= 0:
                return await self._fail(EXPIRED, model=candidate.model.name)
            self._faults[candidate.model] = result.fault
            if result.fault.cause == "refused":  # fallbacks are for outages, not a second opinion
                return await self._give_up()
            if not self._may_recover(candidate, result.fault):
                self._candidates.remove(candidate)

        if (seconds := self._wait()) is None:
            return await self._give_up()
        await self._report_faults(final=False)
        return Retry(seconds, self.next_round)

    async def _ask(self, candidate: Candidate) -> Result:
        model, health = candidate.model, candidate.health
        if health.rests_until > time.monotonic():
            return Result(fault=health.fault or Fault("rate_limited"))
        while (result := await self._call(candidate)).fault:
            amended = model.amend(candidate.call, result.fault)
            if amended is None or self._left() <= 0:
                break
            if amended.images != candidate.call.images:
                self._shared.report.lost_images(self._request, self._detail(model, result.fault))
            candidate.call = amended

        if result.fault is None:
            if health.fault:
                self._shared.report.recovered(model.name, time.monotonic() - health.failing_since)
            health.note_answer()
        elif result.fault.transient and self._left() > 0:
            health.note_fault(result.fault)
        return result

    async def _call(self, candidate: Candidate) -> Result:
        shared, request, model = self._shared, self._request, candidate.model
        most = model.greatest_cost(candidate.call)
        reserved = shared.budgets.reserve(request.account, request.budget, most, self._background)
        async with reserved as reservation:
            began = time.monotonic()
            try:
                async with asyncio.timeout(min(self._left(), shared.timeout)):
                    result = await model.complete(candidate.call)
                reservation.used = result.usage
            except TimeoutError:
                candidate.timeouts += 1
                result = Result(fault=Fault("timeout", message=f"waited {shared.timeout:g} s"))
        outcome = result.fault.cause if result.fault else "ok"
        shared.on_call(model.name, outcome, time.monotonic() - began)
        self._usage = self._usage.plus(result.usage)
        return result

    def _left(self) -> float:
        return min(seconds_left(self._request), self._ends - time.monotonic())

    def _may_recover(self, candidate: Candidate, fault: Fault) -> bool:
        never_reached = fault.cause == "unreachable" and not candidate.health.has_answered
        if never_reached and self._request.expires is None:
            return False  # someone is at the terminal, and the address is probably wrong
        return fault.transient and candidate.timeouts < _MOST_TIMEOUTS

    def _wait(self) -> float | None:
        """Seconds until the next round, or None if that would be too late."""
        if not self._candidates:
            return None
        now, backoff = time.monotonic(), self._shared.backoff
        left = self._left()
        if self._request.expires is None:
            # Counted from the outage's start, or a replay would wait it out for every request.
            since = max(min(c.health.failing_since, self._began) for c in self._candidates)
            left = min(left, since + backoff.patience - now)
        rest = min(c.health.rests_until for c in self._candidates) - now
        seconds = max(backoff.wait(self._rounds, self._background), rest)
        return seconds if seconds < left else None

    async def _give_up(self) -> ModelReply:
        if not self._faults:
            return await self._fail(EXPIRED)
        failure = await self._report_faults(final=True)
        return self._reply(model=list(self._faults)[-1].name, failure=failure)

    async def _fail(self, failure: Failure, model: str | None = None) -> ModelReply:
        await self._shared.report.failed(self._request, failure, failure.detail, final=True)
        return self._reply(model=model, failure=failure)

    async def _report_faults(self, final: bool) -> Failure:
        """Returns one failure that names each model's last fault."""
        failures = [fault.failure(model.name) for model, fault in self._faults.items()]
        summary = failures[-1].but(detail="; ".join(failure.detail for failure in failures))
        detail = "; ".join(self._detail(*pair) for pair in self._faults.items())
        if self._request.purpose == EMBED and summary.kind == "unusable":
            summary = summary.but(kind="provider")  # which ends no replay: words still find things
        await self._shared.report.failed(self._request, summary, detail, final=final)
        return summary.but(detail=detail)

    def _detail(self, model: "LanguageModel", fault: Fault) -> str:
        name = f"{model.name} at {redact(model.api_base)}" if model.api_base else model.name
        if fault.cause == "bad_key":  # providers quote a part of the key
            return fault.failure(name).detail
        prompt = (part.content for part in self._request.prompt)
        return fault.failure(name, quotable(fault.message, prompt)).detail

    def _reply(self, **result: object) -> ModelReply:
        return ModelReply.to(self._request, usage=self._usage, **result)


def seconds_left(request: ModelRequest) -> float:
    """Ends a little early, so that even a failure reaches the asker while it still listens."""
    if request.expires is None:
        return math.inf
    margin = min(max(request.expires - request.at, 0) / 50, _LONGEST_MARGIN)
    return (request.expires - margin - wall_clock()) / 1000
