"""Creates topics, and asks Kafka about topics and groups."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from aiokafka.errors import (
    InvalidPartitionsError,
    InvalidReplicationFactorError,
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    TopicAlreadyExistsError,
    for_code,
)
from aiokafka.protocol.commit import OffsetFetchRequest

from quarkmind.model.errors import QuarkMindError
from quarkmind.sinks.kafka.log_dirs import DescribeLogDirs

P = ParamSpec("P")
T = TypeVar("T")

_CONNECT_TIMEOUT = 10  # seconds
_RETRY_FOR = 30  # seconds; a dead broker's work moves after about 10
_RETRY_PAUSE = 0.2
_OFFSETS_TOPIC = "__consumer_offsets"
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


def _retried(
    method: Callable[Concatenate["Admin", P], Awaitable[T]],
) -> Callable[Concatenate["Admin", P], Coroutine[Any, Any, T]]:
    """Asks again while a broker starts or its work moves. If none answers, it fails at once."""

    @wraps(method)
    async def retry(admin: "Admin", /, *args: P.args, **kwargs: P.kwargs) -> T:
        clock = asyncio.get_running_loop().time
        deadline = clock() + _RETRY_FOR
        while True:
            try:
                return await method(admin, *args, **kwargs)
            except KafkaError as error:
                if not (error.retriable and clock() < deadline and await admin._refresh_brokers()):
                    raise
            await asyncio.sleep(_RETRY_PAUSE)

    return retry


def _check(code: int, detail: str) -> None:
    if code:
        raise for_code(code)(detail)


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
        return len(await self._broker_ids())

    async def partition_counts(self, topics: Collection[str]) -> dict[str, int]:
        """Of those that exist. Asking by name would make some brokers create them."""
        found = {t["topic"]: len(t["partitions"]) for t in await self._topics()}
        return {t: count for t in topics if (count := found.get(self._prefix + t))}

    async def names(self) -> list[str]:
        """Of all the topics under the prefix."""
        found = (topic["topic"] for topic in await self._topics())
        return sorted(t.removeprefix(self._prefix) for t in found if t.startswith(self._prefix))

    @_retried
    async def usual_replicas(self) -> int:
        """Three, or the size of a smaller cluster. Its settings count the brokers that are down."""
        live = await self._broker_ids()
        broker = ConfigResource(ConfigResourceType.BROKER, str(live[0]))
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

    @_retried
    async def configs(
        self, topics: Collection[str], own: bool = False
    ) -> dict[str, dict[str, str]]:
        """Those of the topics that exist. With `own`, only what is set on the topic itself."""
        wanted = [ConfigResource(ConfigResourceType.TOPIC, self._prefix + t) for t in topics]
        found = await self._describe(wanted, own)
        return {name.removeprefix(self._prefix): its for name, its in found.items()}

    @_retried
    async def alter(self, topic: str, changes: Mapping[str, str]) -> None:
        whole = (await self.configs([topic], own=True))[topic] | dict(changes)  # the rest is reset
        resource = ConfigResource(ConfigResourceType.TOPIC, self._prefix + topic, whole)
        for response in await self._client.alter_configs([resource]):
            for code, detail, *_ in response.resources:
                _check(code, f"cannot change {topic}: {detail}")

    @_retried
    async def disks(self) -> list[Disk]:
        """Those of the brokers that are up and tell, as Kafka does from 3.3 on."""
        disks = []
        for broker in await self._broker_ids():
            with suppress(NotImplementedError):
                told = await self._client._send_request(DescribeLogDirs(), broker)
                disks += [
                    Disk(broker, total, free)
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
            if code != TopicAlreadyExistsError.errno:
                _check(code, f"cannot create {topic}: {detail}")
        for _ in range(100):
            if len(await self.partition_counts(topics)) == len(topics):
                return
            await asyncio.sleep(0.1)

    @_retried
    async def grow(self, topics: Mapping[str, int]) -> None:
        """Give each topic so many partitions, and wait until they show."""
        wanted = {self._prefix + topic: NewPartitions(count) for topic, count in topics.items()}
        with suppress(InvalidPartitionsError):  # another process has got there first
            await self._client.create_partitions(wanted)
        for _ in range(100):
            found = await self.partition_counts(topics)
            if all(found[topic] >= topics[topic] for topic in found):
                return
            await asyncio.sleep(0.1)
        raise KafkaTimeoutError("the new partitions do not show")

    @_retried
    async def offsets(self, group: str) -> dict[tuple[str, int], int]:
        """How far a group has shown itself to have read, by topic and partition.

        For a moment after its coordinator's death, Kafka may leave out the last commit.
        """
        if not await self._possible_groups([group]):
            return {}
        # aiokafka's own call drops the error, so a coordinator that is loading would show no work.
        coordinator = await self._client.find_coordinator(group)
        response = await self._client._send_request(OffsetFetchRequest(group, None), coordinator)
        _check(response.error_code, f"cannot read the offsets of {group}")
        found = {}
        for topic, partitions in response.topics:
            for n, offset, _, code in partitions:
                _check(code, f"cannot read the offset of {group} in {topic}")
                if offset > 0:
                    found[topic.removeprefix(self._prefix), n] = offset
        return found

    @_retried
    async def members(self, groups: Collection[str]) -> dict[tuple[str, str, int], str]:
        """Who holds each group, topic and partition."""
        holders: dict[tuple[str, str, int], str] = {}
        for group in await self._possible_groups(groups):
            (response,) = await self._client.describe_consumer_groups([group])
            (described,) = response.to_object()["groups"]
            _check(described["error_code"], f"cannot read the members of {group}")
            for member in described["members"]:
                if encoded := member["member_assignment"]:
                    for topic, held in ConsumerProtocolMemberAssignment.decode(encoded).assignment:
                        name = topic.removeprefix(self._prefix)
                        holders |= {(group, name, n): member["member_id"] for n in held}
        return holders

    async def _replicas(self) -> dict[str, tuple[int, int]]:
        return {
            topic["topic"]: (min(len(p["replicas"]) for p in its), min(len(p["isr"]) for p in its))
            for topic in await self._topics()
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

    async def _possible_groups(self, groups: Collection[str]) -> set[str]:
        """Those to ask a coordinator about. A new cluster has none until a group needs one."""
        if any(topic["topic"] == _OFFSETS_TOPIC for topic in await self._topics()):
            return set(groups)  # the brokers' lists miss a group while it moves between them
        # That topic may also be hidden from this user.
        return {group for group, *_ in await self._client.list_consumer_groups()} & set(groups)

    @_retried
    async def _broker_ids(self) -> list[int]:
        return [broker["node_id"] for broker in (await self._client.describe_cluster())["brokers"]]

    @_retried
    async def _topics(self) -> list[dict[str, Any]]:
        return list(await self._client.describe_topics())

    async def _refresh_brokers(self) -> bool:
        """Whether any of them answered."""
        return bool(await self._client._client.force_metadata_update())
