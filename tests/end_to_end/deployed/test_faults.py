"""Whatever fails under load, every output appears once and the tables come out right."""

import signal
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import Tick
from quarkmind.model.topic import Envelope
from quarkmind.wall_clock import wall_clock
from scripts.local_services import Kafka
from tests.support.chat import answer
from tests.support.console import await_status, console, get
from tests.support.deployment import consume, needed
from tests.support.provider import provider
from tests.support.traffic import Traffic, join, message, replayed
from tests.support.waiting import until

WAVE = 6000
DYING = [sys.executable, Path(__file__).with_name("dying_worker.py")]


def in_mid_flow(deployment, traffic):
    """Return at a moment when a wave of messages is begun and not finished."""
    before = len(traffic.sent)
    traffic.send(WAVE)
    if until(lambda: max(deployment.chat_events_done() - before, 0)) > WAVE * 0.8:
        in_mid_flow(deployment, traffic)


def ids(deployment, *topics):
    found = (deployment.values(topic) for topic in topics)
    return Counter((key, v["id"]) for by_key in found for key in by_key for v in by_key[key])


@pytest.fixture
def assert_exact(tmp_path):
    def check(deployment, traffic, dead_letters=0):
        deployment.drain()
        embedded = replayed(tmp_path / "reference", traffic.sent)
        assert deployment.values("chat.attention") == embedded.values("chat.attention")
        for table in ("chat.history", "chat.conversations", "chat.latest_turns"):
            assert deployment.table(table) == embedded.table(table)
        # What follows a model's answer depends on when it came, so it is counted, not compared.
        requests, observations = (
            ids(deployment, "llm.requests"),
            ids(deployment, "chat.observations"),
        )
        assert set(requests.values()) == set(observations.values()) == {1}
        assert ids(deployment, "mind.replies", "chat.replies") == requests
        assert len(deployment.read("chat.intents")) == len(observations)
        assert deployment.table("chat.decisions") == {}
        assert len(deployment.read("dead.letters")) == dead_letters

    return check


def test_a_worker_killed_again_and_again(deployment, assert_exact):
    traffic = Traffic(deployment)
    for _ in range(2):
        worker = deployment.worker().ready()
        in_mid_flow(deployment, traffic)
        worker.kill()
    deployment.worker()
    assert_exact(deployment, traffic)


@pytest.mark.parametrize("moment", ["before-relay", "mid-relay", "before-trim"])
def test_a_worker_killed_between_commit_and_the_end_of_the_relay(deployment, assert_exact, moment):
    traffic = Traffic(deployment)
    traffic.send(WAVE // 2)
    assert deployment.worker("chat", command=[*DYING, moment]).wait(60) == -signal.SIGKILL
    assert any(row.outbox for row in deployment.ask(lambda backend: backend.lag()))
    assert bool(deployment.read("chat.attention")) == (moment != "before-relay")

    deployment.worker()
    assert_exact(deployment, traffic)
    for topic in ("chat.attention", "chat.experiences"):
        assert len(consume(deployment, topic)) == len(deployment.read(topic))


def test_a_worker_frozen_past_its_timeout_and_thawed(deployment, assert_exact):
    traffic, frozen = Traffic(deployment), deployment.worker().ready()
    in_mid_flow(deployment, traffic)
    frozen.send_signal(signal.SIGSTOP)
    deployment.worker().ready()
    in_mid_flow(deployment, traffic)
    frozen.send_signal(signal.SIGCONT)
    until(lambda: "claimed elsewhere" in frozen.log)
    traffic.send(WAVE // 2)
    assert_exact(deployment, traffic)
    frozen.ready()


def test_scaling_from_one_worker_to_three_and_back(deployment, assert_exact):
    def holders():
        rows = deployment.ask(lambda backend: backend.lag())
        return {row.consumer_id for row in rows if row.topic == "chat.events"} - {None}

    traffic, first = Traffic(deployment), deployment.worker().ready()
    others = [deployment.worker() for _ in range(2)]
    while len(holders()) < 3:
        traffic.send(300)
        assert len(traffic.sent) < 100_000
    for worker in (first, others[0]):
        in_mid_flow(deployment, traffic)
        worker.stop()
    assert_exact(deployment, traffic)
    assert len(holders()) == 1


def test_redis_killed_and_restarted(deploy, own_redis, assert_exact):
    deployment = deploy(redis=own_redis.url)
    traffic, worker = Traffic(deployment), deployment.worker().ready()
    in_mid_flow(deployment, traffic)
    own_redis.kill()
    until(lambda: "Redis" in worker.get("/ready")[1])
    assert worker.get("/ready")[0] == 503
    assert worker.get("/health")[0] == 200
    own_redis.start()
    traffic.send(WAVE // 2)
    assert_exact(deployment, traffic)
    worker.ready()


def test_kafka_killed_and_restarted(deploy, tmp_path, assert_exact):
    with needed(), Kafka(tmp_path / "kafka") as kafka:
        deployment = deploy(kafka=kafka.hosts, partitions=2)
        traffic, worker = Traffic(deployment), deployment.worker().ready()
        with console(**deployment.variables()) as address:
            await_status(address, "Every processor is running")
            in_mid_flow(deployment, traffic)
            kafka.kill()
            code, words = get(address + "tap")
            assert code == 503
            assert f"Not working. Kafka at {kafka.hosts} does not answer" in words
            kafka.start()
            traffic.send(WAVE // 2)
            assert_exact(deployment, traffic)
            await_status(address, "Working.")
        worker.ready().stop()


def test_poison_records_become_dead_letters_and_the_rest_goes_on(deployment, assert_exact):
    traffic = Traffic(deployment)
    poisons = [b"\xff not JSON", b'{"type":"message"}', b"[" * 5000, b"\x01" * 900_000]
    for payload in poisons:
        traffic.send(500)
        deployment.publish([Envelope(EVENTS, "history:3", Tick(at=0), payload)])
    deployment.worker()
    assert_exact(deployment, traffic, dead_letters=len(poisons))
    letters = deployment.values("dead.letters")["history:3"]
    assert letters[1]["value"] == '{"type":"message"}'
    assert "Field required" in letters[1]["cause"]


def test_a_hanging_model_holds_up_no_other_server_on_its_partition(deploy):
    released = threading.Event()

    def behave(body):
        if "take your time" in str(body):
            released.wait(120)
        return answer(target="1")

    def ask(key, text):
        now = wall_clock()
        said = message(key, 1, at=now, text=text, mentions=["ada"], ingested=now)
        deployment.publish([join(key, now, "live"), said])

    with provider(behave) as model:
        deployment = deploy(partitions=1, model="openai/test", api_base=model.url)
        worker = deployment.worker(env={"OPENAI_API_KEY": "none"})
        worker.ready()
        ask("slow", "take your time")
        until(lambda: model.calls)
        ask("quick", "hello")
        assert set(until(lambda: deployment.values("chat.actions"))) == {"quick"}

        worker.terminate()  # a drain waits for the call, and keeps its answer
        until(lambda: "draining" in worker.log)
        released.set()
        assert worker.wait(60) == 0
    replies = deployment.values("mind.replies")["slow"]
    assert [reply["failure"] for reply in replies if reply["purpose"] == "decide"] == [None]
    assert deployment.table("pool.spend")


def test_a_deadline_whose_tick_was_lost_falls_due_at_the_next_worker(deploy):
    deployment, now = deploy(partitions=1), wall_clock()
    said = message("live", 1, at=now, mentions=["ada"], ingested=now)
    deployment.publish([join("live", now, "live"), said])
    assert deployment.worker("chat", command=[*DYING, "before-tick"]).wait(60) == -signal.SIGKILL
    assert not deployment.read("chat.observations")

    deployment.worker("chat")
    (wake,) = until(lambda: deployment.values("chat.observations"))["live"]
    assert wake["asked"] == ["1"]
