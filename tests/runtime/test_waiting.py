"""A wait for other work ends when it is cancelled, though a client swallowed that."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from quarkmind.runtime.kafka.barriers import until_read
from quarkmind.runtime.kafka.ticker import Ticker
from quarkmind.stores.redis.tables import Progress
from quarkmind.streams.installed import PROCESSORS

ROLE = PROCESSORS[0]


def swallowing(answer):
    async def look(*_):
        asyncio.current_task().cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(0)
        return answer

    return look


async def positions(*_):
    return [Progress.parse(None)]


@pytest.mark.parametrize(
    "wait", [lambda shared: Ticker(shared, 0)._until_caught_up(), lambda s: until_read(s, ROLE, 1)]
)
async def test_a_wait_for_a_backlog_that_nobody_reads(wait):
    shared = SimpleNamespace(
        processor=ROLE,
        settings=SimpleNamespace(backfill_pause=15),
        reader=SimpleNamespace(end=swallowing(1), ends=swallowing({(ROLE.reads[0].name, 0): 1})),
        store=SimpleNamespace(positions=positions),
    )
    task = asyncio.create_task(wait(shared))
    await asyncio.wait([task], timeout=5)
    assert task.cancelled()
