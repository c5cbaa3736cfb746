"""The deployed ledger of model spending, which every worker of the pool shares."""

import asyncio
from contextlib import suppress
from typing import Literal

from redis import RedisError

from quarkmind.model.character import Budget
from quarkmind.model.spend import LAST_CALLS, SPEND, TALLY_TABLE, TOTAL, LastCall, Spend
from quarkmind.model.table import StoredRow
from quarkmind.stores.redis.tables import RedisStore

_TALLY_SECONDS = 3 * 86_400
_VERDICTS: dict[bytes, Literal["account", "total"]] = {b"account": "account", b"total": "total"}


class RedisLedger:
    def __init__(self, store: RedisStore) -> None:
        self._store = store

    async def charge(
        self, day: str, account: str, amount: Spend, caps: tuple[Budget, Budget] | None = None
    ) -> Literal["account", "total"] | None:
        """Waits out an outage: no call may go unbudgeted, and no paid answer be thrown away."""
        own, total = [(cap.tokens, cap.dollars) for cap in caps] if caps else [("", "")] * 2
        charge = (SPEND.name, day, amount.tokens, amount.dollars, account, *own, TOTAL, *total)
        while True:
            try:
                return _VERDICTS.get(await self._store.run("charge", 0, [], *charge))
            except RedisError:
                await asyncio.sleep(1)

    async def tally(self, day: int, name: str) -> int:
        """An outage raises, and so no call is made that has not been counted."""
        key = f"{self._store.space}{TALLY_TABLE}:{day}"
        async with self._store.redis.pipeline() as both:
            count, _ = await both.hincrby(key, name, 1).expire(key, _TALLY_SECONDS).execute()
        return int(count)

    async def note(self, account: str, last: LastCall) -> None:
        with suppress(RedisError):  # no reply waits for this, and the next call writes it anew
            await self._store.write(
                0, [StoredRow(LAST_CALLS.name, account, last.row, last.to_json())]
            )
