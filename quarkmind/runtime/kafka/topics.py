"""The topics that a deployment has, and the record of how many partitions they have had."""

from quarkmind.model.topic import Outgoing
from quarkmind.runtime.kafka.importing import ROLES, is_foreign
from quarkmind.runtime.kafka.journal import PREFIX
from quarkmind.runtime.kafka.side_tables import SIDE_TOPIC
from quarkmind.runtime.topology import TOPICS
from quarkmind.streams.sources.kafka.ranges import RangeReader

COUNTS_TOPIC = PREFIX + "partitions"
"""It has a key for each count, and exists once the deployment has grown."""

FOREIGN = {PREFIX + role.name: role.reads[0].name for role in ROLES if is_foreign(role)}
"""The topics that others own, by the journals that must have as many partitions."""

READ = [topic.name for role in ROLES if not is_foreign(role) for topic in role.reads]
"""Ours that a processor reads."""


def all_topics() -> list[str]:
    return [*dict.fromkeys([*TOPICS, *READ, *(PREFIX + role.name for role in ROLES), SIDE_TOPIC])]


def co_partitioned() -> list[str]:
    """Those that have the deployment's partition count."""
    apart = {SIDE_TOPIC, *FOREIGN, *FOREIGN.values()}
    return [topic for topic in all_topics() if topic not in apart]


def count_record(count: int) -> Outgoing:
    return Outgoing(COUNTS_TOPIC, 0, b"%d" % count, b"%d" % count)


async def read_counts(reader: RangeReader) -> list[int]:
    held = await reader.extents([place := (COUNTS_TOPIC, 0)])
    return sorted({int(record.key) for record in (await reader.read(held))[place]})
