"""The commit protocol's parts, against real Redis."""

import asyncio
import uuid
from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from redis import RedisError

from quarkmind.model.character import Budget
from quarkmind.model.errors import QuarkMindError
from quarkmind.model.spend import SPEND, Spend
from quarkmind.model.table import DELETED, StoredRow
from quarkmind.model.topic import STAMP, HighWater, Outgoing
from quarkmind.runtime.topology import is_compressed
from quarkmind.stores.redis.lease import Batch, Fenced, Lease
from quarkmind.stores.redis.ledger import RedisLedger
from quarkmind.stores.redis.tables import Progress, RedisStore

ROW = StoredRow("chat.needs", "k", "ada", b"{}")
BATCH = Batch(0, [Outgoing("t", 3, b"k", b"\x00\n\xff"), Outgoing("u", 0, b"", b"", moved=True)])
AHEAD = Progress(offsets={"t": 5}, marks={"t": {b"a/b/0": 7}}, sequence=2)


@pytest.fixture
async def store(own_redis):
    async with aclosing(RedisStore(own_redis.url, uuid.uuid4().hex, is_compressed)) as store:
        yield store


async def claimed(store):
    lease = Lease(store, await store.found(1), "chat", 0)
    lease.unsent = await lease.claim()
    return lease


async def test_only_history_is_stored_compressed_and_read_whole_by_every_way(store):
    plain = ROW._replace(payload=b'{"text":"%s"}' % (b"the same again, " * 200))
    row = plain._replace(table="chat.history")
    await (await claimed(store)).commit([plain, row], AHEAD, BATCH)
    assert await store.redis.hget(f"{store.space}{plain.table}:k", plain.name) == plain.payload
    assert await store.redis.hstrlen(f"{store.space}{row.table}:k", row.name) < 100
    assert await store.load([row.table], ["k"]) == [[row]]
    assert await store.row(*row[:3]) == row.payload
    for only in None, {"k": [row.name, "absent"]}:
        assert await store.hashes([row[:2]], only) == [{row.name: row.payload}]


async def test_the_next_holder_gets_offsets_marks_and_unsent_outputs(store):
    await (await claimed(store)).commit([ROW], AHEAD, BATCH)
    second = await claimed(store)
    assert (second.progress, second.unsent) == (AHEAD, [BATCH])
    await second.trim([BATCH.sequence])
    assert (await claimed(store)).unsent == []


async def test_a_holder_that_was_replaced_writes_nothing(store):
    old, new = await claimed(store), await claimed(store)
    with pytest.raises(Fenced):
        await old.commit([ROW], AHEAD, BATCH)
    assert await store.row(*ROW[:3]) is None
    await new.commit([ROW], AHEAD, BATCH)
    assert await store.keys(["chat.needs"]) == ["k"]
    await new.commit([ROW._replace(payload=DELETED)], AHEAD, Batch(2, []))
    assert await store.keys(["chat.needs"]) == []


async def test_more_rows_than_lua_can_unpack_are_written_and_deleted(store):
    lease = await claimed(store)
    rows = [ROW._replace(name=f"é{n}", payload=b'"%s"' % (b"x" * n)) for n in range(5000)]
    await lease.commit(rows, AHEAD, BATCH)
    assert sorted(*await store.load([ROW.table], [ROW.key])) == sorted(rows)
    await lease.commit([row._replace(payload=DELETED) for row in rows], AHEAD, Batch(2, []))
    assert await store.keys([ROW.table]) == []


@pytest.mark.parametrize("trouble", ["a key of another type", "no memory"])
async def test_a_commit_that_fails_writes_nothing(store, trouble):
    lease = await claimed(store)
    if trouble == "no memory":
        await store.redis.config_set("maxmemory", 1)
    else:
        await store.redis.set(f"{store.space}chat.needs:other", "text")
    with pytest.raises(RedisError):
        await lease.commit([ROW, ROW._replace(key="other")], AHEAD, BATCH)
    assert await store.row(*ROW[:3]) is None
    assert await store.progress([("chat", "t", 0)]) == [(0, 0)]


async def test_an_emptied_redis_is_not_taken_for_a_new_deployment(store):
    lease = await claimed(store)
    await store.redis.flushall()
    with pytest.raises(Fenced):
        await lease.commit([ROW], AHEAD, BATCH)
    with pytest.raises(QuarkMindError, match="no longer holds"):
        await lease.claim()


async def test_charges_made_at_once_never_pass_a_cap(store):
    ledger, caps = RedisLedger(store), (Budget(tokens=50), Budget(tokens=80))

    async def charge(account):
        amount = Spend(tokens=10, dollars=0.125)
        return await asyncio.gather(*(ledger.charge("d", account, amount, caps) for _ in range(9)))

    assert sorted(map(str, await charge("ada"))) == ["None"] * 5 + ["account"] * 4
    assert sorted(map(str, await charge("bo"))) == ["None"] * 3 + ["total"] * 6
    await ledger.charge("d", "bo", Spend(tokens=-5, dollars=-0.5))
    total = Spend.model_validate_json(await store.row(SPEND.name, "*", "d"))
    assert total == Spend(tokens=75, dollars=0.5)


@given(st.lists(st.tuples(st.sampled_from([b"a", b"b"]), st.integers(0, 5), st.integers(1, 5))))
def test_a_reader_sees_each_sequence_once_however_relays_overlap(relays):
    marks, sent, read = HighWater(), {b"a": 0, b"b": 0}, {b"a": [], b"b": []}
    for source, back, count in relays:
        start = max(sent[source] - back, 0)
        for n in range(start, start + count):
            if marks.admits([(STAMP, b"%s/%d" % (source, n))]):
                read[source].append(n)
        sent[source] = max(sent[source], start + count)
    assert read == {source: list(range(count)) for source, count in sent.items()}
