"""The embedded ledger of model spending."""

import json
from typing import Literal

from quarkmind.model.character import Budget
from quarkmind.model.spend import LAST_CALLS, SPEND, TALLY_TABLE, TOTAL, LastCall, Spend
from quarkmind.model.table import DELETED, StoredRow
from quarkmind.stores.sqlite.store import SqliteStore


class SqliteLedger:
    """Only the runner of a home charges it, so a read and a write need no lock between them."""

    def __init__(self, store: SqliteStore) -> None:
        self._store = store

    async def charge(
        self, day: str, account: str, amount: Spend, caps: tuple[Budget, Budget] | None = None
    ) -> Literal["account", "total"] | None:
        own, total = (self._spent(key, day).plus(amount) for key in (account, TOTAL))
        if caps and own.exceeds(caps[0]):
            return "account"
        if caps and total.exceeds(caps[1]):
            return "total"
        rows = {account: own, TOTAL: total}
        self._store.commit([StoredRow(SPEND.name, k, day, v.to_json()) for k, v in rows.items()])
        return None

    async def note(self, account: str, last: LastCall) -> None:
        self._store.commit([StoredRow(LAST_CALLS.name, account, last.row, last.to_json())])

    async def tally(self, day: int, name: str) -> int:
        count = (
            int(
                json.loads(self._store.stored_row(TALLY_TABLE, str(day), name) or b"{}").get(
                    "count", 0
                )
            )
            + 1
        )
        old = (key for key in self._store.keys(TALLY_TABLE) if int(key) < day - 2)
        gone = [
            r._replace(payload=DELETED)
            for key in old
            for r in self._store.stored([TALLY_TABLE], key)
        ]
        self._store.commit([*gone, StoredRow(TALLY_TABLE, str(day), name, b'{"count":%d}' % count)])
        return count

    def _spent(self, account: str, day: str) -> Spend:
        payload = self._store.stored_row(SPEND.name, account, day)
        return Spend.model_validate_json(payload) if payload else Spend()
