"""How a worker's tasks wait for one another, and stop."""

import asyncio
from contextlib import suppress

import pytest
from redis import RedisError

from quarkmind.runtime.kafka.in_flight import InFlight
from quarkmind.runtime.kafka.outages import despite_outages


async def is_waiting(task):
    for _ in range(5):
        await asyncio.sleep(0)
    return not task.done()


@pytest.mark.parametrize(("records", "most"), [(8000, 2), (10, 8)])
async def test_batches_in_hand_are_bounded_and_the_next_fetch_waits_for_all_but_one(records, most):
    in_flight = InFlight()
    for _ in range(most):
        assert not await is_waiting(asyncio.create_task(in_flight.acquire(records)))
    another = asyncio.create_task(in_flight.acquire(records))
    assert await is_waiting(another)
    in_flight.release()
    assert not await is_waiting(another)

    fetch = asyncio.create_task(in_flight.until_fetch_is_due())
    for _ in range(most - 1):
        assert await is_waiting(fetch)
        in_flight.release()
    assert not await is_waiting(fetch)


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
