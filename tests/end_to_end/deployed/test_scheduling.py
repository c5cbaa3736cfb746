"""How a worker's tasks wait for one another, and stop."""

import asyncio
import weakref
from contextlib import suppress

import pytest
from aiokafka.consumer import fetcher
from redis import RedisError

from quarkmind.runtime import supervision
from quarkmind.runtime.kafka.outages import despite_outages
from quarkmind.runtime.kafka.role import InFlight
from quarkmind.streams.sources.kafka import member


async def is_waiting(task):
    for _ in range(5):
        await asyncio.sleep(0)
    return not task.done()


async def test_a_busy_partition_is_left_out_of_fetches_and_all_wait_past_a_bound():
    in_flight = InFlight()
    in_flight.add(3, 24_000)
    assert await in_flight.until_fetch_is_due(range(4)) == set()
    in_flight.add(3, 24_000)
    assert await in_flight.until_fetch_is_due(range(4)) == {3}

    in_flight.add(1, 24_000)
    fetch = asyncio.create_task(in_flight.until_fetch_is_due(range(4)))
    assert not (await asyncio.wait([fetch], timeout=0.1))[0]
    in_flight.release(3, 24_000)
    assert await fetch == {1, 3}


async def test_no_fetch_is_made_while_every_partition_is_busy():
    in_flight = InFlight()
    for partition in (0, 1):
        in_flight.add(partition, 10)
    fetch = asyncio.create_task(in_flight.until_fetch_is_due((0, 1)))
    assert not (await asyncio.wait([fetch], timeout=0.1))[0]
    in_flight.release(0, 10)
    assert await fetch == set()


async def test_only_a_fetch_that_follows_a_batch_lingers():
    in_flight = InFlight(linger=3600)
    assert await in_flight.until_fetch_is_due(range(4)) == set()
    in_flight.add(0, 1)
    in_flight.release(0, 1)
    fetch = asyncio.create_task(in_flight.until_fetch_is_due(range(4)))
    assert await is_waiting(fetch)
    fetch.cancel()


def test_a_fetch_that_is_dropped_unread_is_freed_at_once():
    unread = fetcher.PartitionRecords(None, None, [], 0, None, None, False, 0)
    assert type(unread).__module__ == member.__name__
    watched = weakref.ref(unread)
    del unread
    assert watched() is None


@pytest.mark.parametrize("then_fails", [False, True])
async def test_a_cancellation_that_a_client_swallows_still_ends_the_task(then_fails):
    async def swallow():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        if then_fails:
            raise RedisError

    task = asyncio.create_task(despite_outages(swallow))
    assert await is_waiting(task)
    task.cancel()
    assert not await is_waiting(task)
    assert task.cancelled()


async def test_tasks_that_run_together_all_stop_though_one_swallows_a_cancellation(monkeypatch):
    monkeypatch.setattr(supervision, "_CLEAN_UP", 0)

    async def swallow():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    task = asyncio.create_task(supervision.run_together(swallow(), asyncio.sleep(0)))
    assert (await asyncio.wait([task], timeout=10))[0]
