"""Opens the backend that the settings name."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import TypeVar

from quarkmind.model.table import Keyed, Row, Table
from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.services.backend.protocol import Backend

T = TypeVar("T")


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


def read_rows(
    settings: DeploymentSettings, table: Table[Row], key: str | None = None
) -> list[Keyed[Row]]:
    async def read(backend: Backend) -> list[Keyed[Row]]:
        return [row async for row in backend.rows(table, key)]

    return with_backend(settings, read)
