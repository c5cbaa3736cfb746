"""Holds calls within the daily budgets."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from quarkmind.model.character import Budget
from quarkmind.model.llm import Usage
from quarkmind.model.spend import Ledger, Spend
from quarkmind.wall_clock import today

BACKGROUND_SHARE = 0.8
"""Background work may use this much of a budget, so that it stops first."""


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
