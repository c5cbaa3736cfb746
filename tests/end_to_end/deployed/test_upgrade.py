"""Formats 1 and 2 open whole on Redis."""

import asyncio
from contextlib import aclosing

import pytest

from quarkmind.model.errors import QuarkMindError
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.migration.upgrade import changes, upgraded
from quarkmind.runtime.topology import known_tables
from quarkmind.sinks.kafka.publisher import partition_of
from tests.support.formats import BUSY_ROWS, LATER, ROWS, assert_timers_fired
from tests.support.waiting import until


def store_old_rows(deployment, already_upgraded=(), rows=ROWS, version=1):
    async def write():
        async with aclosing(Deployment(deployment.settings)) as connections:
            count, store = (await connections.prepare()).partitions, connections.store
            await store.redis.hset(f"{store.space}identity", "format", version)
            for row in rows:
                await store.write(partition_of(row.key, count), [row])
            for key in already_upgraded:
                its = [row for row in ROWS if row.key == key]
                await store.upgrade_key(key, partition_of(key, count), changes(version, key, its))

    asyncio.run(write())


def test_two_workers_finish_an_upgrade_that_was_cut_short_and_timers_fire(deployment):
    store_old_rows(deployment, already_upgraded=["history:waiting"])
    before = deployment.ask(lambda backend: backend.dump())
    assert len([row for row in before if row.table == "chat.bursts"]) == 3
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


def test_a_server_of_format_2_opens_whole_and_its_reminders_are_posted(deployment):
    store_old_rows(deployment, rows=BUSY_ROWS, version=2)
    with pytest.raises(QuarkMindError, match="Redis holds format 2"):
        deployment.table("chat.members")
    worker = deployment.worker("chat")
    until(lambda: "claimed" in worker.log)  # it may never be ready: the decisions in flight fail

    def reminded():
        actions = deployment.values("chat.actions").get("1", [])
        return len([one for one in actions if one["text"].startswith("Reminder")]) == 3

    until(reminded)
    rows = deployment.ask(lambda backend: backend.dump())
    assert {row.table for row in rows} - known_tables().keys() == {"chat.karma", "chat.own_members"}
    assert deployment.values("dead.letters") == {}


def test_keys_that_the_last_release_had_upgraded_when_it_was_cut_short_are_told_apart(deployment):
    store_old_rows(deployment, rows=[*ROWS, *BUSY_ROWS])
    deployment.redis.sadd(f"{deployment.prefix}quarkmind:upgraded", "1")
    rows = deployment.ask(lambda backend: backend.dump())
    assert [row for row in rows if row.key == "1"] == upgraded(
        2, "1", [r for r in BUSY_ROWS if r.key == "1"]
    )
