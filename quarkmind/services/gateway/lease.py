"""The right to run one account. Other gateways with the same character stand by for it."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NoReturn, Protocol

log = logging.getLogger(__name__)

_RENEWALS = 5  # within the life of a lease


class LeaseStore(Protocol):
    seconds: float
    """How long a lease lasts without being renewed."""

    async def renew(self, name: str, holder: str) -> Literal["refused", "kept", "taken"]:
        """Extend the holder's lease, or take it if it is free."""

    async def release(self, name: str, holder: str) -> None: ...


class Uncontested:
    """For an embedded home, which only one process can hold."""

    seconds: float = 3600

    async def renew(self, name: str, holder: str) -> Literal["kept"]:
        return "kept"

    async def release(self, name: str, holder: str) -> None:
        return


class LeaseLost(Exception):
    """Another gateway holds the lease, or may have held it meanwhile."""


class Lease:
    """A term is an unbroken time of holding it. Work begun in one term may not end in another."""

    def __init__(self, store: LeaseStore, name: str, term_began: Callable[[], None]) -> None:
        self.held, self.term = False, 0
        self._store, self._name, self._term_began = store, name, term_began
        self._holder = secrets.token_hex(8)

    async def acquire(self) -> None:
        """Stand by until it is free."""
        await self._try_to_renew()
        if not self.held:
            log.info("standing by", extra={"lease": self._name})
        while not self.held:
            await asyncio.sleep(min(self._store.seconds / _RENEWALS, 1))
            await self._try_to_renew()

    async def keep(self) -> NoReturn:
        """Raises `LeaseLost` once another has it. An outage of the store does not end it: hearing
        a message twice does no harm, and nothing is posted without `confirm`."""
        while self.held:
            await asyncio.sleep(self._store.seconds / _RENEWALS)
            await self._try_to_renew()
        raise LeaseLost

    async def confirm(self, term: int) -> None:
        """Ask the store, since a process cannot tell that it was frozen."""
        if self.held:
            await self._renew()
        if not self.held or self.term != term:
            raise LeaseLost

    async def release(self) -> None:
        self.held = False
        with suppress(Exception):  # then it expires
            await asyncio.wait_for(self._store.release(self._name, self._holder), timeout=2)

    async def _try_to_renew(self) -> None:
        try:
            await self._renew()
        except Exception as error:
            log.warning("could not reach its lease", extra={"cause": repr(error)})

    async def _renew(self) -> None:
        result = await self._store.renew(self._name, self._holder)
        begins = result == "taken" or (result == "kept" and not self.held)
        self.held = result != "refused"
        if begins:
            self.term += 1
            self._term_began()
