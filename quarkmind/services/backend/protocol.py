"""One way into both kinds of store."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Mapping,
)
from contextlib import aclosing, asynccontextmanager
from typing import Protocol, TypeVar

from quarkmind.model.llm import PENDING_TABLE
from quarkmind.model.reading import WHOLE, Entry, Lag, Span
from quarkmind.model.record import Record
from quarkmind.model.table import StoredRow
from quarkmind.model.topic import Envelope
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.check_ins import CheckIn, States
from quarkmind.streams.processor import Processor

T = TypeVar("T")


class Backend(Protocol):
    async def tables(self) -> list[str]:
        """The tables that hold rows."""

    def rows(self, table: str, key: str | None = None) -> AsyncGenerator[StoredRow, None]:
        """A table's committed rows, in order of key and name."""

    async def keys(self, processor: Processor) -> list[str]:
        """The keys for which a processor holds any row, in order."""

    def read(
        self,
        topics: Collection[str],
        span: Span = WHOLE,
        *,
        key: str | None = None,
        partition: int | None = None,
    ) -> AsyncGenerator[Entry, None]:
        """Records without repeats, in order within each topic and key."""

    async def publish(self, envelopes: Iterable[Envelope]) -> None:
        """Send records to the processors that read them. Returns once they are safely stored."""

    async def lag(self) -> list[Lag]: ...

    async def totals(self) -> dict[str, int]:
        """A count for each topic that rises by one with each record. It may start anywhere."""

    async def running(self, lag: Collection[Lag]) -> set[str]:
        """The processors that are being run now, for all of their partitions."""

    async def check_in(self, states: States) -> None:
        """Say that these roles or bots are alive, and how they are."""

    async def check_ins(self) -> dict[str, CheckIn]:
        """What each last said."""

    def probes(self) -> Mapping[str, Callable[[], Awaitable[object]]]:
        """For each service that it needs, by name, a cheap call that fails while it is down."""

    async def get_row(self, table: str, key: str, name: str) -> bytes | None: ...

    async def put_row(self, table: str, key: str, name: str, row: Record) -> None:
        """Write to a table that no processor owns."""

    async def delete_row(self, table: str, key: str, name: str) -> None: ...

    def dump(self) -> AsyncGenerator[StoredRow, None]:
        """Every row of every table. Those of one key come together, and are of one moment."""

    async def restore(self, rows: Iterable[StoredRow]) -> None:
        """Replace all that the processors hold for each key among these rows, which come by key."""

    async def aclose(self) -> None: ...


@asynccontextmanager
async def open_backend(settings: DeploymentSettings) -> AsyncIterator[Backend]:
    """Deployed if Kafka or Redis is named, and otherwise the embedded store of the home."""
    backend: Backend
    if settings.deployed:
        from quarkmind.runtime.kafka.outages import explained
        from quarkmind.services.backend.deployed import DeployedBackend

        with explained(settings):
            async with aclosing(DeployedBackend(settings)) as backend:
                yield backend
    else:
        from quarkmind.services.backend.embedded import EmbeddedBackend

        async with aclosing(EmbeddedBackend(settings.lasting_home)) as backend:
            yield backend


def with_backend(settings: DeploymentSettings, work: Callable[[Backend], Awaitable[T]]) -> T:
    async def run() -> T:
        async with open_backend(settings) as backend:
            return await work(backend)

    return asyncio.run(run())


async def is_drained(backend: Backend) -> bool:
    """Whether every record is processed, every output published and every request answered."""
    before = await backend.lag()
    if any(row.lag or row.outbox for row in before):
        return False
    async with aclosing(backend.rows(PENDING_TABLE)) as pending:
        if await anext(pending, None):
            return False
    return await backend.lag() == before  # or an answer came between the two looks


async def wait_until_drained(backend: Backend) -> None:
    while not await is_drained(backend):
        await asyncio.sleep(0.2)
