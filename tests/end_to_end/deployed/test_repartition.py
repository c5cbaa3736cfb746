"""`state repartition`, under traffic and under faults."""

import asyncio
import signal
import sys
import threading
from contextlib import aclosing, contextmanager
from pathlib import Path

import pytest

from quarkmind.model.topic import START, Envelope, Span
from quarkmind.wall_clock import wall_clock
from tests.end_to_end.deployed.sequences import OURS, THEIRS, Number
from tests.support.deployment import consume, create_topic, partition_count
from tests.support.traffic import Traffic, replayed
from tests.support.waiting import until

PLUGIN = str(Path(__file__).with_name("sequences.py"))
DYING = [sys.executable, Path(__file__).with_name("dying_worker.py")]
KEYS = [f"key{n}" for n in range(30)]
ROLES = ("first", "second", "third")


class Counting:
    """Sends each key its next number, to our topic and to another program's."""

    def __init__(self, deployment):
        self.deployment, self.sent = deployment, 0
        create_topic(deployment, "theirs", 3)

    def next(self):
        number = Number(
            at=wall_clock(), n=self.sent, alarm_in=3000 if self.sent % 10 == 0 else None
        )
        self.sent += 1
        return [Envelope(topic, key, number) for topic in (OURS, THEIRS) for key in KEYS]

    def send(self, count):
        self.deployment.publish([one for _ in range(count) for one in self.next()])

    @contextmanager
    def going(self):
        async def keep_sending(backend):
            while not over.is_set():
                await backend.publish(self.next())
                await asyncio.sleep(0.05)

        over = threading.Event()
        thread = threading.Thread(target=self.deployment.ask, args=(keep_sending,))
        thread.start()
        try:
            yield
            sent = self.sent
            until(lambda: self.sent > sent + 10)
        finally:
            over.set()
            thread.join()

    def assert_exact(self):
        def found(topic, *fields):
            by_key = self.deployment.values(topic)
            return [[tuple(v[f] for f in fields) for v in by_key.get(key, [])] for key in KEYS]

        for role in ROLES:
            alarms = [(n,) for n in range(0, self.sent, 10)]
            until(
                lambda role=role: len(self.deployment.read(f"{role}.seen")) >= self.sent * len(KEYS)
            )
            until(lambda role=role: not self.deployment.table(f"{role}.alarms"))
            assert self.deployment.run("lag", "--wait", plugin=PLUGIN).status == 0
            assert (
                found(f"{role}.seen", "n", "after") == [[(n, n - 1) for n in range(self.sent)]] * 30
            )
            assert found(f"{role}.rung", "n") == [alarms] * len(KEYS)
            assert len(consume(self.deployment, f"{role}.seen")) == self.sent * len(KEYS)
        assert self.deployment.read("dead.letters") == []


def worker(deployment, *roles, **more):
    return deployment.worker(*roles or ROLES, "--plugin", PLUGIN, backfill_pause=1, **more)


def repartition(deployment, count, **more):
    run = deployment.run("state", "repartition", count, "--yes", **more)
    assert run.status == 0, run.stderr
    return run.stderr


def test_each_key_keeps_its_rows_timers_and_order_as_it_grows_twice(deploy):
    deployment = deploy(partitions=2)
    counting, workers = Counting(deployment), [worker(deployment), worker(deployment)]
    [one.ready() for one in workers]
    with counting.going():
        until(lambda: deployment.read("third.seen"))
        repartition(deployment, 3)  # which has not loaded the plug-in
        repartition(deployment, 7)
    counting.assert_exact()
    assert [partition_count(deployment, t) for t in ("ours", "first.seen", "theirs")] == [7, 7, 3]
    assert {entry.partition for entry in deployment.read("third.seen")} == set(range(7))
    assert consume(deployment, "journal.rows") == []  # its tables were not taken for side tables
    assert [one.poll() for one in workers] == [None, None]
    deployment.run("state", "repartition", 4, "--yes").refused("cannot take any away")


def test_a_backlog_goes_ahead_of_what_comes_later_though_no_worker_ran(deploy):
    deployment = deploy(partitions=2)
    counting, first = Counting(deployment), worker(deployment).ready()
    counting.send(5)
    until(lambda: deployment.read("third.seen"))
    first.stop()
    counting.send(200)
    until(lambda: not any(one.fresh for one in deployment.ask(lambda b: b.check_ins()).values()))
    assert "Their keys move when one starts" in repartition(deployment, 5, plugin=PLUGIN)
    counting.send(20)
    deployment.run("state", "repartition", 6, "--yes", plugin=PLUGIN).refused("unfinished", "first")
    dying = worker(deployment, command=[*DYING, "mid-release"])
    assert dying.wait(90) == -signal.SIGKILL
    worker(deployment)
    counting.assert_exact()


@pytest.mark.parametrize("moment", ["before-topics-grow", "before-redis-grows"])
def test_killed_halfway_it_is_finished_by_running_it_again(deploy, moment):
    deployment = deploy(partitions=2)
    counting, running = Counting(deployment), worker(deployment).ready()
    with counting.going():
        words = ["state", "repartition", "4", "--yes", "--plugin", PLUGIN]
        assert deployment.start([*DYING, moment, *words]).wait(60) == -signal.SIGKILL
        repartition(deployment, 4, plugin=PLUGIN)
    counting.assert_exact()
    assert running.poll() is None


@pytest.mark.parametrize("loss", ["restored", "emptied"])
def test_redis_is_brought_up_to_date_across_the_growth(deploy, own_redis, tmp_path, loss):
    deployment = deploy(redis=own_redis.url, partitions=2)
    counting, running = Counting(deployment), worker(deployment).ready()
    with counting.going():
        until(lambda: deployment.read("third.seen"))
        own_redis.copy_to(tmp_path / "copy")
        repartition(deployment, 3, plugin=PLUGIN)
    if loss == "restored":
        own_redis.restore(tmp_path / "copy")
    else:
        running.stop()
        deployment.redis.flushall()
        assert "first, second, third" in deployment.run("state", "recover").stderr
        run = deployment.run("state", "recover", "--yes", plugin=PLUGIN)
        assert run.status == 0, run.stderr
        assert "may differ" not in run.stderr
        worker(deployment)
    counting.send(3)
    counting.assert_exact()


def test_chat_comes_out_as_it_would_have_and_a_follower_sees_the_new_partitions(deploy, tmp_path):
    deployment, followed = deploy(partitions=2), []
    traffic, _ = Traffic(deployment), deployment.worker().ready()

    async def follow(backend):
        async with aclosing(backend.read(["chat.attention"], Span(START, None))) as entries:
            async for entry in entries:
                followed.append(entry)
                if len(followed) == total:
                    return

    total = None
    follower = threading.Thread(target=deployment.ask, args=(follow,), daemon=True)
    follower.start()
    traffic.send(6000)
    until(lambda: followed)
    repartition(deployment, 3)
    traffic.send(600)
    deployment.drain()
    embedded = replayed(tmp_path / "reference", traffic.sent)
    assert deployment.values("chat.attention") == embedded.values("chat.attention")
    assert deployment.table("chat.history") == embedded.table("chat.history")
    assert deployment.table("chat.decisions") == {}
    assert len(deployment.read("chat.intents")) == len(deployment.read("chat.observations"))
    until(lambda: len(followed) == len(embedded.read("chat.attention")))
    total = len(followed) + 1
    traffic.send(1)
    follower.join()
