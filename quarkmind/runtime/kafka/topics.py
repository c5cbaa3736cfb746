"""The topics that a deployment has, and the record of how many partitions they have had."""

from collections.abc import Mapping, Sequence

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.topic import Outgoing
from quarkmind.runtime.kafka.importing import ROLES, is_foreign
from quarkmind.runtime.kafka.journal import PREFIX
from quarkmind.runtime.kafka.side_tables import SIDE_TOPIC
from quarkmind.runtime.topology import TOPICS
from quarkmind.sinks.kafka.admin import Admin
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


async def refuse_compaction(admin: Admin, prefix: str) -> None:
    """A key has many records, and compaction would keep only the last."""
    journals = [PREFIX + role.name for role in ROLES]
    for topic, config in (await admin.configs({*READ, *journals})).items():
        if "compact" in config.get("cleanup.policy", ""):
            raise QuarkMindError(
                f"{prefix}{topic} is compacted, so Kafka would delete all but "
                "each key's last record. Set cleanup.policy=delete on it, with kafka-configs."
            )


def refuse_other_counts(found: Mapping[str, int], counts: Sequence[int]) -> None:
    for topic in co_partitioned():
        count = found.get(topic, counts[-1])
        if count > counts[-1] or (count < counts[-1] and len(counts) == 1):  # else it is to grow
            raise other_count(topic, found[topic], counts)


def other_count(subject: str, count: int, counts: Sequence[int]) -> QuarkMindError:
    has = f"{'has grown to' if len(counts) > 1 else 'was made with'} {counts[-1]}"
    return QuarkMindError(
        f"{subject} has {count} partitions, but the deployment {has}. Keys would reach the wrong "
        "workers. To grow, run `quarkmind state repartition N`. To shrink, export its state, and "
        "import that under a new QUARKMIND_PREFIX."
    )
