"""What cannot go on safely stops with a clear message."""

import asyncio
import json
import signal

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewPartitions, RecordsToDelete

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import FORMAT_VERSION, Tick
from quarkmind.model.topic import Envelope
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.kafka.intake import Intake
from quarkmind.sinks.kafka.publisher import FORMAT, LARGEST_RECORD
from quarkmind.streams.chat import CHAT
from tests.support.cli import quarkmind
from tests.support.deployment import administer
from tests.support.provider import free_port, provider
from tests.support.traffic import join, message
from tests.support.waiting import until


def test_an_unreachable_service_is_named(deployment):
    nowhere = f"127.0.0.1:{free_port()}"
    deployment.run("worker", kafka=nowhere, metrics="").refused("Kafka", nowhere)
    deployment.run("worker", redis=f"redis://{nowhere}", metrics="").refused("Redis", nowhere)
    deployment.run("tap", "chat.events", kafka=nowhere).refused("Kafka", nowhere)


def test_a_worker_needs_both_services_and_a_known_role():
    quarkmind("worker").refused("--kafka")
    quarkmind("worker", "--kafka", f"127.0.0.1:{free_port()}").refused("--redis")
    quarkmind("worker", "cook").refused("cook", "chat, mind, knowledge, game")
    quarkmind("worker", "--shadow").refused("worker discord")
    quarkmind("worker", "discord", "--kafka", f"127.0.0.1:{free_port()}", DISCORD_TOKEN="").refused(
        "DISCORD_TOKEN"
    )


def test_a_changed_partition_count(deployment):
    deployment.work_off()
    deployment.worker("--partitions", "8").refused("8", "made with 4", "export")
    more = {f"{deployment.prefix}chat.events": NewPartitions(6)}
    administer(deployment, lambda admin: admin.create_partitions(more))
    deployment.worker().refused("chat.events has 6 partitions", "made with 4")
    assert deployment.run("state", "repartition", 8, "--yes").status == 0
    deployment.worker().ready()


def test_records_lost_to_retention_are_skipped_only_when_told(deploy):
    deployment = deploy(partitions=1)
    deployment.publish([join(key := "history:a"), message(key, 1)])
    deployment.work_off()
    deployment.publish(message(key, n) for n in range(2, 7))
    lost = {TopicPartition(f"{deployment.prefix}chat.events", 0): RecordsToDelete(5)}
    administer(deployment, lambda admin: admin.delete_records(lost))

    deployment.worker().refused("chat.events", "3 records are lost", "--accept-loss")
    deployment.worker("--accept-loss")
    deployment.drain()
    assert [v["message"] for v in deployment.values("chat.attention")[key]] == ["1", "5", "6"]


def test_a_record_of_a_newer_format_stops_the_worker_before_any_commit(deploy):
    deployment = deploy(partitions=1, session_timeout=60)
    worker = deployment.worker("chat").ready()
    worker.send_signal(signal.SIGSTOP)
    deployment.publish([join("a")])

    async def from_a_later_release():
        topic, headers = f"{deployment.prefix}chat.events", [(FORMAT, b"%d" % (FORMAT_VERSION + 1))]
        servers = deployment.settings.kafka
        async with AIOKafkaProducer(bootstrap_servers=servers) as producer:
            await producer.send_and_wait(topic, message("a", 1).payload, b"a", headers=headers)
        async with AIOKafkaConsumer(
            topic, bootstrap_servers=servers, auto_offset_reset="earliest", fetch_max_wait_ms=50
        ) as consumer:
            return await consumer.getone()

    assert (FORMAT, b"%d" % FORMAT_VERSION) in asyncio.run(from_a_later_release()).headers
    # Enough for a second batch in the same fetch, which must not commit past the first.
    deployment.publish(Envelope(EVENTS, "a", Tick(at=n)) for n in range(9000))
    worker.send_signal(signal.SIGCONT)
    worker.refused("Offset 1 of chat.events", "Upgrade QuarkMind")
    assert deployment.read("chat.attention") == deployment.read("dead.letters") == []
    assert deployment.chat_events_done() <= 1


def test_a_redis_that_lost_its_data(deploy, own_redis):
    deployment = deploy(redis=own_redis.url, partitions=1)
    deployment.publish([join("a")])
    deployment.work_off()
    running = deployment.worker().ready()
    deployment.redis.flushall()
    running.refused("no longer holds this deployment")
    deployment.worker().refused("would repeat every output")


def test_a_redis_that_evicts(deploy, own_redis):
    deployment = deploy(redis=own_redis.url, partitions=1)
    running = deployment.worker("chat").ready()
    deployment.redis.config_set("maxmemory-policy", "allkeys-lru")
    deployment.worker().refused("allkeys-lru", "noeviction")
    until(lambda: "allkeys-lru" in running.get("/ready")[1])


def test_a_worker_that_makes_no_progress_exits(deploy, own_redis):
    deployment = deploy(redis=own_redis.url, partitions=1, patience=5)
    worker = deployment.worker("chat").ready()
    until(lambda: "quarkmind_lag_records{" in worker.get("/metrics")[1])  # it has shown offsets
    own_redis.kill()
    worker.refused("no progress", "Redis")


def test_an_output_too_large_for_kafka_becomes_a_dead_letter_that_fits():
    output = message("a", 1, channel={"id": "10", "name": "\x01" * LARGEST_RECORD})
    sent = Intake(Engine(CHAT), 0, 1).address(output)
    assert sent.topic == "dead.letters"
    assert len(sent.payload) < LARGEST_RECORD
    assert "over the limit" in json.loads(sent.payload)["cause"]


def test_doctor_says_how_to_mend_redis_and_the_model(deploy, own_redis):
    deployment = deploy(redis=own_redis.url)
    deployment.redis.config_set("appendfsync", "everysec", "maxmemory-policy", "allkeys-lru")
    with provider(lambda _: (401, "no such key")) as model:
        flags = ["--json", "--model", "openai/test", "--api-base", model.url]
        run = quarkmind("doctor", *flags, OPENAI_API_KEY="none", **deployment.variables())
    found = {line["check"]: line for line in map(json.loads, run.stdout.splitlines())}
    assert run.status == 1
    assert found["Kafka"]["status"] == "ok"
    assert "appendfsync always, maxmemory-policy noeviction" in found["Redis"]["fix"]
    assert (found["Model"]["status"], len(model.calls)) == ("fail", 1)
