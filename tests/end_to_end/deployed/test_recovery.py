"""Redis goes back in time, or is emptied: nothing is posted, paid for or remembered twice."""

import asyncio
import json
import signal
import sys
import threading
from pathlib import Path

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.llm import REQUESTS, ToolCall
from quarkmind.model.record import DAY, Tick
from quarkmind.model.spend import call_mark
from quarkmind.model.table import Declared
from quarkmind.model.topic import Envelope
from quarkmind.runtime.kafka.journal import Journal, Step
from quarkmind.runtime.kafka.recovery import GENERATION
from quarkmind.services.chat.forgetting import forget_person, read_opt_outs
from quarkmind.services.operate.recovering import find_shortfall, recover
from quarkmind.stores.redis.ledger import RedisLedger
from quarkmind.stores.redis.tables import Progress
from quarkmind.wall_clock import wall_clock
from tests.support.chat import answer
from tests.support.deployment import administer
from tests.support.pool import request
from tests.support.provider import provider
from tests.support.servers import Servers
from tests.support.traffic import Traffic, join, message
from tests.support.waiting import until

DYING = [sys.executable, Path(__file__).with_name("dying_worker.py")]


def rows(deployment):
    found = deployment.ask(lambda backend: backend.dump())
    return {row[:3]: json.loads(row.payload) for row in found if row.table != "pool.status"}


def assert_rows(deployment, expected):
    found = rows(deployment)
    names = sorted(found.keys() | expected.keys())
    different = [
        (n, found.get(n), expected.get(n)) for n in names if found.get(n) != expected.get(n)
    ]
    assert not different, f"{len(different)} rows, such as {different[:3]}"


def test_running_workers_notice_a_restore_and_catch_up_by_themselves(deploy, own_redis, tmp_path):
    restored = threading.Event()

    def behave(body):
        if "slowly" in str(body):
            restored.wait(120)
        return answer("send")

    with provider(behave) as model:
        deployment = deploy(redis=own_redis.url, partitions=2, model="openai/x", api_base=model.url)
        worker, servers = deployment.worker(env={"OPENAI_API_KEY": "none"}), Servers(deployment)
        servers.ask(author="7", text="my secret is saffron")
        own_redis.copy_to(tmp_path / "copy")
        servers.ask()
        servers.ask(at=wall_clock() + 365 * DAY)  # its correction must be repeated exactly
        deployment.ask(lambda backend: forget_person(backend, "7", for_good=True))
        deployment.drain()
        before, calls = rows(deployment), len(model.calls)
        assert "saffron" not in str(before)

        own_redis.restore(tmp_path / "copy")
        until(lambda: worker.metric("quarkmind_recoveries_total") == 6)  # chat, mind and the pool
        worker.ready()
        deployment.drain()
        assert_rows(deployment, before)
        assert len(model.calls) == calls
        assert '"exact": false' not in worker.log

        servers.ask(wait=False, text="answer slowly")
        until(lambda: len(model.calls) == calls + 4)
        own_redis.restore(tmp_path / "copy")  # the same copy again, under calls that are paid for
        restored.set()
        servers.assert_each_answered_once()
        assert len(model.calls) == calls + 4
    position = deployment.redis.hget(f"{deployment.prefix}quarkmind:progress:chat:0", "position")
    assert Progress.parse(position).sequence // GENERATION == 2
    assert worker.metric("quarkmind_mentions_answered_total") == 16
    assert worker.metric("quarkmind_clock_skews_total") == 4


def test_state_recover_rebuilds_the_very_same_rows(deploy, own_redis, tmp_path):
    deployment = deploy(redis=own_redis.url, partitions=1)
    worker, traffic, servers = deployment.worker(), Traffic(deployment), Servers(deployment)
    servers.ask()
    own_redis.copy_to(tmp_path / "copy")
    traffic.send(2200)  # more than one commit of a recovery takes
    deployment.ask(lambda backend: forget_person(backend, "3", for_good=True))
    servers.ask()
    worker.stop()
    before, outputs = rows(deployment), len(deployment.read("chat.attention", "llm.requests"))
    servers.ask(wait=False)

    def catch_up():
        run = deployment.run("state", "recover", "--yes")
        assert run.status == 0, run.stderr
        assert "Nothing that is needed is beyond retention" in run.stderr
        assert "may differ" not in run.stderr
        assert_rows(deployment, before)

    own_redis.restore(tmp_path / "copy")
    doctor = deployment.run("doctor")
    assert (doctor.status, "state recover" in doctor.stdout) == (1, True)
    assert "Nothing was changed" in deployment.run("state", "recover").stderr
    catch_up()
    deployment.redis.flushall()  # and now the journal spans two generations
    catch_up()
    assert deployment.ask(read_opt_outs) == {"3"}
    assert len(deployment.read("chat.attention", "llm.requests")) == outputs

    deployment.worker()
    servers.ask()


def test_outputs_that_never_reached_kafka_are_sent_and_no_others(deploy, own_redis, tmp_path):
    deployment = deploy(redis=own_redis.url, partitions=1)
    deployment.publish([join(key := "history:a")])
    deployment.work_off()
    own_redis.copy_to(tmp_path / "copy")
    deployment.publish(message(key, n) for n in range(10))
    assert deployment.worker("chat", command=[*DYING, "mid-relay"]).wait(60) == -signal.SIGKILL
    assert 0 < len(deployment.read("chat.attention")) < 10

    own_redis.restore(tmp_path / "copy")
    deployment.worker("chat")
    until(lambda: len(deployment.read("chat.attention")) >= 10)
    seen = [value["message"] for value in deployment.values("chat.attention")[key]]
    assert seen == [str(n) for n in range(10)]


def test_a_rebuild_says_what_is_beyond_retention_and_answers_nothing_again(deploy, own_redis):
    deployment = deploy(redis=own_redis.url, partitions=1)
    worker, servers = deployment.worker(), Servers(deployment, keys=["a"])
    servers.ask()
    deployment.ask(lambda backend: forget_person(backend, "9", for_good=True))
    (old,) = [r for r in deployment.ask(lambda b: b.lag()) if r.topic == "chat.events"]
    servers.join()
    servers.ask()  # its decision is the second, and is rebuilt as the first
    servers.ask()
    worker.stop()
    expired = {TopicPartition(f"{deployment.prefix}chat.events", 0): old.log_end_offset}
    gone = {place: RecordsToDelete(offset) for place, offset in expired.items()}
    administer(deployment, lambda admin: admin.delete_records(gone))
    deployment.redis.flushall()

    run = deployment.run("state", "recover", "--yes")
    assert f"{old.log_end_offset} of chat.events" in run.stderr
    assert deployment.table("chat.bursts") == deployment.table("chat.decisions") == {}
    assert deployment.ask(read_opt_outs) == {"9"}
    deployment.worker()
    servers.ask()


def test_an_erasure_beyond_retention_is_made_again(deploy, own_redis, tmp_path):
    deployment = deploy(redis=own_redis.url, partitions=1)
    worker, servers = deployment.worker(), Servers(deployment, keys=["a"])
    servers.ask(author="7", text="my secret is saffron")
    own_redis.copy_to(tmp_path / "copy")
    deployment.ask(lambda backend: forget_person(backend, "7"))
    deployment.drain()
    everything = {TopicPartition(f"{deployment.prefix}chat.events", 0): RecordsToDelete(-1)}
    administer(deployment, lambda admin: admin.delete_records(everything))
    own_redis.restore(tmp_path / "copy")
    worker.refused("retention", "state recover")

    assert "Sent 1 erasure again" in deployment.run("state", "recover", "--yes").stderr
    deployment.work_off()
    assert "saffron" not in str(rows(deployment))


def test_a_tool_call_with_no_reply_counts_as_made(deploy):
    deployment, call = deploy(partitions=1), request(tool=ToolCall(tools=("desk.book",), once=True))
    deployment.publish([Envelope(REQUESTS, "a", call)])

    async def lose_its_admission(connections):
        step = Step(number=1, at=wall_clock(), offsets={REQUESTS.name: 1}, store="lost")
        await connections.publisher.send(
            [(Journal(connections.reader, "pool").record(0, step), [])]
        )
        async for _ in recover(connections, await find_shortfall(connections)):
            pass
        return await RedisLedger(connections.store).tally(*call_mark(call))

    assert deployment.connected(lose_its_admission) == 2
    assert list(deployment.table("pool.pending")) == [("a", call.id)]


def test_side_tables_are_never_read_as_they_were_before_a_restore(deploy, own_redis, tmp_path):
    deployment = deploy(redis=own_redis.url, partitions=2)

    async def write(backend, names):
        await asyncio.gather(
            *(backend.put_row(Declared("x.sent", Tick), n, n, Tick(at=1)) for n in names)
        )
        await backend.delete_row(Declared("x.sent", Tick), "a", "a")

    deployment.ask(lambda backend: backend.put_row(Declared("x.sent", Tick), "a", "a", Tick(at=1)))
    own_redis.copy_to(tmp_path / "copy")
    deployment.ask(lambda backend: write(backend, "bcdef"))
    own_redis.restore(tmp_path / "copy")
    assert deployment.ask(lambda backend: backend.stored_row("x.sent", "f", "f"))
    assert [key for key, _ in deployment.table("x.sent")] == list("bcdef")


def test_no_wrong_clock_silences_a_server(deploy):
    deployment = deploy(partitions=1)
    trusting, servers = deployment.worker(max_skew=1e10), Servers(deployment, keys=["a"])
    deployment.publish([Envelope(EVENTS, "a", Tick(at=wall_clock() + DAY))])
    deployment.drain()
    trusting.stop()

    deployment.worker()
    servers.ask()
    now = wall_clock()
    for times in ({"at": now * 1000}, {"at": now, "ingested": now + 600_000}):
        deployment.publish([message("a", 900 + len(times), **times)])
        servers.ask()
    assert deployment.values("chat.skews")["a"][0]["source"] == "stored clock"
    assert "s ahead" in deployment.run("doctor").stdout
