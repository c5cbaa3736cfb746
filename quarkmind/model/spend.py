"""What model calls have cost, by day."""

from typing import Literal, Protocol

from quarkmind.model.character import Budget
from quarkmind.model.record import Record

SPEND_TABLE = "pool.spend"
"""Keyed by account, with a row for each UTC day."""
TOTAL = "*"
"""The account that every call is also charged to."""


class Spend(Record):
    tokens: int = 0
    dollars: float = 0.0

    def plus(self, other: "Spend") -> "Spend":
        return Spend(tokens=self.tokens + other.tokens, dollars=self.dollars + other.dollars)

    def exceeds(self, cap: Budget) -> bool:
        return self.tokens > cap.tokens or self.dollars > cap.dollars


class Ledger(Protocol):
    """Shared by all partitions of the pool, since a budget spans servers."""

    async def charge(
        self, day: str, account: str, amount: Spend, caps: tuple[Budget, Budget] | None = None
    ) -> Literal["account", "total"] | None:
        """Add to the account and to the total at once, or name the cap that this would pass.

        `caps` are the account's and the total's. A negative amount returns a reservation.
        """
