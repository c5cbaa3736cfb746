"""Several partitions commit in one call to real Redis, and each stands or falls alone."""

import asyncio
import uuid
from contextlib import aclosing

import pytest
from redis import RedisError

from quarkmind.model.table import StoredRow
from quarkmind.runtime.kafka.group_commit import GroupCommit
from quarkmind.stores.redis.lease import Batch, Fenced, Lease
from quarkmind.stores.redis.tables import Progress, RedisStore

PATIENT = 3600  # seconds


@pytest.fixture
async def store(own_redis):
    async with aclosing(RedisStore(own_redis.url, uuid.uuid4().hex)) as store:
        yield store


async def claimed(store, partition):
    lease = Lease(store, await store.found(3), "chat", partition)
    await lease.claim()
    return lease


def commit(lease, key, group):
    row = StoredRow("chat.needs", key, "ada", b"{}")
    return asyncio.create_task(lease.commit([row], Progress(commits=1), Batch(0, []), group.run))


async def test_a_commit_waits_for_the_batch_beside_it_and_they_share_a_transaction(store):
    group, (first, second) = GroupCommit(store, PATIENT), [await claimed(store, n) for n in (0, 1)]
    await store.redis.config_resetstat()
    with group.computing():
        early = commit(first, "a", group)
        assert not (await asyncio.wait([early], timeout=0.05))[0]
        late = commit(second, "b", group)
    await asyncio.gather(early, late)
    assert (await store.redis.info("commandstats"))["cmdstat_exec"]["calls"] == 1
    assert await store.keys(["chat.needs"]) == ["a", "b"]


async def test_a_long_batch_holds_up_no_commit_past_the_budget(store):
    group = GroupCommit(store, 0.001)
    with group.computing():
        await commit(await claimed(store, 0), "a", group)
    assert await store.keys(["chat.needs"]) == ["a"]


async def test_a_commit_does_not_wait_for_a_batch_that_waits_for_it(store):
    group = GroupCommit(store, PATIENT)
    with group.computing():
        earlier = commit(await claimed(store, 0), "a", group)
        with group.interrupted():
            assert (await asyncio.wait([earlier], timeout=10))[0]


@pytest.mark.parametrize("script_loaded", [False, True])
async def test_a_fenced_or_broken_partition_does_not_fail_the_others(store, script_loaded):
    group, leases = GroupCommit(store, PATIENT), [await claimed(store, n) for n in range(3)]
    await store.redis.script_flush()
    if script_loaded:
        await leases[2].commit([], Progress(), Batch(0, []))
    await store.redis.set(f"{store.space}chat.needs:a", "not a hash")
    await claimed(store, 1)
    commits = [commit(lease, key, group) for lease, key in zip(leases, "abc", strict=True)]
    broken, fenced, sound = await asyncio.gather(*commits, return_exceptions=True)
    assert isinstance(broken, RedisError)
    assert (type(fenced), sound) == (Fenced, None)
    assert await store.keys(["chat.needs"]) == ["c"]
    assert [(await store.position("chat", n)).commits for n in range(3)] == [0, 0, 1]


async def test_a_partition_that_is_dropped_takes_no_other_commit_with_it(store):
    group, leases = GroupCommit(store, PATIENT), [await claimed(store, n) for n in (0, 1)]
    with group.computing():
        dropped, kept = commit(leases[0], "a", group), commit(leases[1], "b", group)
        await asyncio.sleep(0)
        dropped.cancel()
    await kept
    assert "b" in await store.keys(["chat.needs"])
