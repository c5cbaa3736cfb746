"""Creates topics, and asks Kafka about topics and groups."""

import asyncio
from collections.abc import Collection, Mapping
from typing import Any, Self

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from aiokafka.errors import KafkaConnectionError, TopicAlreadyExistsError, for_code

_CONNECT_TIMEOUT = 10  # seconds
_USUAL_REPLICAS = 3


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

    async def create(
        self, retentions: Mapping[str, int], partitions: int, replicas: int | None
    ) -> None:
        """Create topics that keep records for so many milliseconds, and wait until they show."""
        replicas = replicas or min(_USUAL_REPLICAS, await self.brokers())
        shared = {"cleanup.policy": "delete", "min.insync.replicas": str(max(1, replicas - 1))}
        configs = {
            # Only a closed segment expires, so one must not stay open longer than the retention.
            self._prefix + topic: shared | {"retention.ms": str(ms), "segment.ms": str(ms // 7 + 1)}
            for topic, ms in retentions.items()
        }
        topics = [NewTopic(t, partitions, replicas, topic_configs=c) for t, c in configs.items()]
        for topic, code, *detail in (await self._client.create_topics(topics)).topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise for_code(code)(f"cannot create {topic}: {detail}")
        for _ in range(100):
            if len(await self.partition_counts(retentions)) == len(retentions):
                return
            await asyncio.sleep(0.1)

    async def has_read(self, group: str) -> bool:
        if group not in await self._groups():
            return False
        offsets = await self._client.list_consumer_group_offsets(group)
        return any(place.offset > 0 for place in offsets.values())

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

    async def _groups(self) -> set[str]:
        return {group for group, *_ in await self._client.list_consumer_groups()}
