"""What model calls have cost, by day, and how the last ones went."""

import hashlib
from typing import Literal, Protocol

from quarkmind.model.character import Budget
from quarkmind.model.llm import Failure, ModelRequest
from quarkmind.model.record import DAY, Record
from quarkmind.model.table import Declared

TOTAL = "*"
"""The account that every call is also charged to."""
TALLY_TABLE = "pool.tallies"
"""Keyed by day since the epoch: tool calls by character, and each that must not be repeated."""


class Spend(Record):
    tokens: int = 0
    dollars: float = 0.0

    def plus(self, other: "Spend") -> "Spend":
        return Spend(tokens=self.tokens + other.tokens, dollars=self.dollars + other.dollars)

    def exceeds(self, cap: Budget) -> bool:
        return self.tokens > cap.tokens or self.dollars > cap.dollars


class LastCall(Record):
    """An account's last answer, or its last failure. It holds nobody's words."""

    at: int
    model: str | None = None
    """The model that answered."""
    failure: Failure | None = None
    final: bool = True
    """False if the request went on, to a retry or to a fallback."""

    @property
    def row(self) -> str:
        return "failure" if self.failure else "answer"


SPEND = Declared("pool.spend", Spend)
"""Keyed by account, with a row for each UTC day."""
LAST_CALLS = Declared("pool.status", LastCall)
"""Keyed by account, with the rows `answer` and `failure`."""


def call_mark(request: ModelRequest) -> tuple[int, str]:
    """The day and name under which a call with side effects is tallied, so that it is made once."""
    return request.at // DAY, hashlib.sha256(f"{request.id}@{request.at}".encode()).hexdigest()


class Ledger(Protocol):
    """Shared by all partitions of the pool, since a budget spans servers."""

    async def charge(
        self, day: str, account: str, amount: Spend, caps: tuple[Budget, Budget] | None = None
    ) -> Literal["account", "total"] | None:
        """Add to the account and to the total at once, or name the cap that this would pass.

        `caps` are the account's and the total's. A negative amount returns a reservation.
        """

    async def note(self, account: str, last: LastCall) -> None:
        """Store how a call went."""

    async def tally(self, day: int, name: str) -> int:
        """Add one to a count, durably, and return it. It is kept for at least two days."""
