"""What Kafka is asked about topics and groups is answered truly while its brokers come and go."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiokafka import AIOKafkaClient, AIOKafkaConsumer, TopicPartition
from aiokafka.errors import (
    GroupAuthorizationFailedError,
    GroupCoordinatorNotAvailableError,
    GroupLoadInProgressError,
    KafkaError,
    NotCoordinatorError,
)
from aiokafka.protocol.admin import DescribeGroupsRequest, ListGroupsRequest
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.metadata import MetadataRequest

from quarkmind.sinks.kafka.admin import Admin, Replication
from scripts.local_services import KafkaCluster
from tests.support.deployment import needed

OFFSETS = {("topic", 0): 7}


@asynccontextmanager
async def working_group(hosts, prefix):
    """Yields an admin, and a group whose one member has committed `OFFSETS`."""
    client, group, topic = {"bootstrap_servers": hosts}, prefix + "group", prefix + "topic"
    async with Admin(client, prefix) as admin:
        await admin.create({"topic": (1, {})}, Replication(None, None))
        async with AIOKafkaConsumer(
            topic, **client, group_id=group, enable_auto_commit=False, session_timeout_ms=60_000
        ) as member:
            for _ in range(2):  # the second tells the followers that the first is complete
                await member.commit({TopicPartition(topic, 0): 7})
            yield admin, group


def alter_responses(monkeypatch, kind, alter):
    send = AIOKafkaClient.send

    async def altered(client, node, request, **options):
        response = await send(client, node, request, **options)
        if isinstance(request, kind):
            alter(response)
        return response

    monkeypatch.setattr(AIOKafkaClient, "send", altered)


def refuse(monkeypatch, kind, errors):
    """The next answers are empty and carry these errors, as a restarted broker's briefly do."""

    def empty(response):
        if not errors:
            return
        code = errors.pop().errno
        if kind is DescribeGroupsRequest:
            response.groups = [(code, group[1], "", "", "", []) for group in response.groups]
        else:
            response.error_code, response.topics, response.groups = code, [], []

    alter_responses(monkeypatch, kind, empty)


def hide_offsets_topic(response):
    response.topics = [topic for topic in response.topics if topic[1] != "__consumer_offsets"]


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        (ListGroupsRequest, GroupLoadInProgressError),
        (FindCoordinatorRequest, GroupCoordinatorNotAvailableError),
        (DescribeGroupsRequest, GroupLoadInProgressError),
        (OffsetFetchRequest, GroupLoadInProgressError),
        (OffsetFetchRequest, NotCoordinatorError),
    ],
)
def test_a_coordinator_that_is_not_ready_is_asked_again(deployment, monkeypatch, kind, error):
    errors = [error, error]

    async def ask():
        async with working_group(deployment.settings.kafka, deployment.prefix) as (admin, group):
            if kind is ListGroupsRequest:
                alter_responses(monkeypatch, MetadataRequest, hide_offsets_topic)
            refuse(monkeypatch, kind, errors)
            assert await admin.offsets(group) == OFFSETS
            assert set(await admin.members([group])) == {(group, "topic", 0)}

    asyncio.run(ask())
    assert not errors


@pytest.mark.parametrize(
    ("error", "patience"), [(GroupAuthorizationFailedError, 30), (GroupLoadInProgressError, 0)]
)
def test_a_lasting_refusal_is_not_taken_for_an_idle_group(deployment, monkeypatch, error, patience):
    async def ask():
        async with working_group(deployment.settings.kafka, deployment.prefix) as (admin, group):
            monkeypatch.setattr("quarkmind.sinks.kafka.admin._RETRY_FOR", patience)
            refuse(monkeypatch, OffsetFetchRequest, [error])
            refuse(monkeypatch, DescribeGroupsRequest, [error])
            with pytest.raises(error, match=f"offsets of {group}"):
                await admin.offsets(group)
            with pytest.raises(error, match=f"members of {group}"):
                await admin.members([group])

    asyncio.run(ask())


def test_a_group_that_no_broker_lists_as_it_moves_is_still_found(deployment, monkeypatch):
    async def ask():
        async with working_group(deployment.settings.kafka, deployment.prefix) as (admin, group):
            alter_responses(monkeypatch, ListGroupsRequest, lambda listed: listed.groups.clear())
            assert await admin.offsets(group) == OFFSETS
            assert await admin.offsets("unknown") == await admin.members(["unknown"]) == {}

    asyncio.run(ask())


def test_one_dead_broker_of_three_fails_no_question_and_three_are_not_waited_for(
    tmp_path, monkeypatch
):
    async def ask(cluster):
        async with Admin({"bootstrap_servers": cluster.hosts}, "") as admin:
            async with working_group(cluster.hosts, "") as (_, group):
                coordinator = await admin._client.find_coordinator(group)
                cluster.nodes[coordinator - 1].kill()
                offsets, members, disks, replicas, *counts = await asyncio.gather(
                    admin.offsets(group),
                    admin.members([group]),
                    admin.disks(),
                    admin.usual_replicas(),
                    *(admin.partition_counts(["topic"]) for _ in range(20)),  # each asks any broker
                )
            assert (offsets, set(members), replicas) == (OFFSETS, {(group, "topic", 0)}, 3)
            assert {disk.broker for disk in disks} == {1, 2, 3} - {coordinator}
            assert counts == [{"topic": 1}] * 20

            for node in cluster.nodes:
                node.kill()
            with pytest.raises(KafkaError):
                await admin.brokers()

    monkeypatch.setattr("quarkmind.sinks.kafka.admin._RETRY_FOR", float("inf"))
    with needed(), KafkaCluster(tmp_path) as cluster:
        asyncio.run(asyncio.wait_for(ask(cluster), 150))
