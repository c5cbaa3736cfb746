"""Creates topics, and asks Kafka about topics and groups."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from aiokafka.errors import (
    InvalidReplicationFactorError,
    KafkaConnectionError,
    TopicAlreadyExistsError,
    for_code,
)

from quarkmind.model.errors import QuarkMindError
from quarkmind.sinks.kafka.log_dirs import DescribeLogDirs

_CONNECT_TIMEOUT = 10  # seconds
_USUAL_REPLICAS = 3
_SET_ON_THE_TOPIC = 1  # the source of a setting that is no default


class Replication(NamedTuple):
    replicas: int | None
    min_in_sync: int | None


class Disk(NamedTuple):
    broker: int
    total: int
    free: int


def expiring(retention: int) -> dict[str, str]:
    # Only a closed segment expires, so one must not stay open longer than the retention.
    segment = str(retention // 7 + 1)
    return {"cleanup.policy": "delete", "retention.ms": str(retention), "segment.ms": segment}


def compacted(retention: int) -> dict[str, str]:
    """The last record of each key stays for good, and a deletion for `retention`."""
    return expiring(retention) | {
        "cleanup.policy": "compact",
        "delete.retention.ms": str(retention),
    }


class Admin:
    """Takes and gives topic names without the deployment's prefix."""

    def __init__(self, client: Mapping[str, Any], prefix: str) -> None:
        self._client = AIOKafkaAdminClient(**client)
        self._prefix = prefix

    async def __aenter__(self) -> Self:
        try:
            await asyncio.wait_for(self._client.start(), _CONNECT_TIMEOUT)
        except Exception as error:  # a bad address, certificate or login each has its own type
            await self._client.close()
            raise KafkaConnectionError(str(error)) from error
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def brokers(self) -> int:
        return len((await self._client.describe_cluster())["brokers"])

    async def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        """Of those that exist. Asking by name would make some brokers create them."""
        found = {t["topic"]: len(t["partitions"]) for t in await self._client.describe_topics()}
        return {t: count for t in topics if (count := found.get(self._prefix + t))}

    async def usual_replicas(self) -> int:
        """Three, or the size of a smaller cluster. Its settings count the brokers that are down."""
        live = (await self._client.describe_cluster())["brokers"]
        broker = ConfigResource(ConfigResourceType.BROKER, str(live[0]["node_id"]))
        found = next(iter((await self._describe([broker])).values()), {})
        factors = ("offsets.topic.replication.factor", "default.replication.factor")
        sizes = [len(live), *(int(found.get(name) or 1) for name in factors)]
        if "controller" in found.get("process.roles", ""):
            sizes.append(found.get("controller.quorum.voters", "").count("@"))
        sizes += (replicas for replicas, _ in (await self._replicas()).values())
        return min(_USUAL_REPLICAS, max(sizes))

    async def replicas(self, topics: Collection[str]) -> dict[str, tuple[int, int]]:
        """How many each topic has, and how many are in sync, in its worst partitions."""
        found = await self._replicas()
        return {t: counts for t in topics if (counts := found.get(self._prefix + t))}

    async def configs(
        self, topics: Collection[str], own: bool = False
    ) -> dict[str, dict[str, str]]:
        """Those of the topics that exist. With `own`, only what is set on the topic itself."""
        wanted = [ConfigResource(ConfigResourceType.TOPIC, self._prefix + t) for t in topics]
        found = await self._describe(wanted, own)
        return {name.removeprefix(self._prefix): its for name, its in found.items()}

    async def alter(self, topic: str, changes: Mapping[str, str]) -> None:
        whole = (await self.configs([topic], own=True))[topic] | dict(changes)  # the rest is reset
        resource = ConfigResource(ConfigResourceType.TOPIC, self._prefix + topic, whole)
        for response in await self._client.alter_configs([resource]):
            for code, detail, *_ in response.resources:
                if code:
                    raise for_code(code)(f"cannot change {topic}: {detail}")

    async def disks(self) -> list[Disk]:
        """Those of the brokers that are up and tell, as Kafka does from 3.3 on."""
        disks = []
        for broker in (await self._client.describe_cluster())["brokers"]:
            with suppress(NotImplementedError):
                told = await self._client._send_request_to_node(
                    broker["node_id"], DescribeLogDirs()
                )
                disks += [
                    Disk(broker["node_id"], total, free)
                    for *_, total, free, _tags in told.results
                    if total > 0
                ]
        return disks

    async def create(
        self, topics: Mapping[str, tuple[int, Mapping[str, str]]], replication: Replication
    ) -> None:
        """Create topics, each with its partition count and settings, and wait until they show."""
        replicas = replication.replicas or await self.usual_replicas()
        in_sync = replication.min_in_sync or max(1, replicas - 1)
        if in_sync > replicas:
            raise QuarkMindError(f"QUARKMIND_MIN_IN_SYNC is more than the {replicas} replica(s).")
        shared = {"min.insync.replicas": str(in_sync)}
        new = [
            NewTopic(self._prefix + topic, partitions, replicas, topic_configs={**its, **shared})
            for topic, (partitions, its) in topics.items()
        ]
        for topic, code, *detail in (await self._client.create_topics(new)).topic_errors:
            if code == InvalidReplicationFactorError.errno:
                raise QuarkMindError(
                    f"New topics need {replicas} replicas, but Kafka has {await self.brokers()} "
                    "broker(s) up. Start the others, or set QUARKMIND_REPLICAS."
                )
            if code not in (0, TopicAlreadyExistsError.errno):
                raise for_code(code)(f"cannot create {topic}: {detail}")
        for _ in range(100):
            if len(await self.partition_counts(topics)) == len(topics):
                return
            await asyncio.sleep(0.1)

    async def offsets(self, group: str) -> dict[tuple[str, int], int]:
        """How far a group has shown itself to have read, by topic and partition."""
        if group not in await self._groups():
            return {}
        found = await self._client.list_consumer_group_offsets(group)
        return {
            (topic.removeprefix(self._prefix), n): place.offset
            for (topic, n), place in found.items()
            if place.offset > 0
        }

    async def members(self, groups: Collection[str]) -> dict[tuple[str, str, int], str]:
        """Who holds each group, topic and partition."""
        holders: dict[tuple[str, str, int], str] = {}
        for group in await self._groups() & set(groups):
            (response,) = await self._client.describe_consumer_groups([group])
            for member in response.to_object()["groups"][0]["members"]:
                if encoded := member["member_assignment"]:
                    for topic, held in ConsumerProtocolMemberAssignment.decode(encoded).assignment:
                        name = topic.removeprefix(self._prefix)
                        holders |= {(group, name, n): member["member_id"] for n in held}
        return holders

    async def _replicas(self) -> dict[str, tuple[int, int]]:
        return {
            topic["topic"]: (min(len(p["replicas"]) for p in its), min(len(p["isr"]) for p in its))
            for topic in await self._client.describe_topics()
            if (its := topic["partitions"])
        }

    async def _describe(
        self, resources: list[ConfigResource], own: bool = False
    ) -> dict[str, dict[str, str]]:
        return {
            name: {
                entry[0]: entry[1]
                for entry in entries
                if entry[1] is not None and (not own or entry[3] == _SET_ON_THE_TOPIC)
            }
            for response in await self._client.describe_configs(resources)
            for code, _, _, name, entries in response.resources
            if not code
        }

    async def _groups(self) -> set[str]:
        return {group for group, *_ in await self._client.list_consumer_groups()}
