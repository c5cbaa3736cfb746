"""Format 1 opens whole on Redis."""

import asyncio
from contextlib import aclosing

from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.migration.upgrade import changes
from quarkmind.sinks.kafka.publisher import partition_of
from tests.support.formats import LATER, ROWS, assert_timers_fired
from tests.support.waiting import until


def store_old_rows(deployment, already_upgraded=()):
    async def write():
        async with aclosing(Deployment(deployment.settings)) as connections:
            count, store = (await connections.prepare()).partitions, connections.store
            await store.redis.hset(f"{store.space}identity", "format", 1)
            for row in ROWS:
                await store.write(partition_of(row.key, count), [row])
            for key in already_upgraded:
                its = [row for row in ROWS if row.key == key]
                await store.upgrade_key(key, partition_of(key, count), changes(key, its))

    asyncio.run(write())


def test_two_workers_finish_an_upgrade_that_was_cut_short_and_timers_fire(deployment):
    store_old_rows(deployment, already_upgraded=["history:waiting"])
    before = deployment.ask(lambda backend: backend.dump())
    assert len([row for row in before if row.table == "chat.core.bursts"]) == 3
    for worker in [deployment.worker(), deployment.worker()]:
        worker.ready()
    for envelope in LATER:
        deployment.publish([envelope])
        deployment.drain()
    assert_timers_fired(deployment.values("chat.observations"))
    (lost, *_) = until(lambda: deployment.values("chat.refusals").get("live"))
    assert lost["reason"] == "no answer came from the mind"
    assert deployment.values("dead.letters") == {}


def test_an_upgrade_waits_for_no_worker_to_be_running(deployment):
    deployment.worker("chat").ready()
    deployment.redis.hset(f"{deployment.prefix}quarkmind:identity", "format", 1)
    deployment.worker("mind").refused("earlier release", "Stop them")
