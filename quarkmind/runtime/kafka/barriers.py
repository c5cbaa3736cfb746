"""Waits for work that other workers may be doing."""

from quarkmind.runtime.kafka.computation import Shared
from quarkmind.runtime.kafka.importing import is_foreign
from quarkmind.runtime.supervision import pause
from quarkmind.streams.processor import Processor

_LOOK_EVERY = 0.05  # seconds


async def until_read(shared: Shared, role: Processor, count: int) -> None:
    """Until its first `count` partitions have read all that they hold now, and published it."""
    ends = await shared.reader.ends([(t.name, n) for t in role.reads for n in range(count)])
    while True:
        reached = await shared.store.positions(role.name, count)
        if all(reached[n].offsets.get(topic, 0) >= end for (topic, n), end in ends.items()):
            return await until_published(shared, role, count)
        await pause(_LOOK_EVERY)


async def until_published(shared: Shared, role: Processor, count: int) -> None:
    """Until Kafka has all that its first `count` partitions have committed so far."""
    store = shared.store
    outboxes = [store.outbox_key(role.name, n) for n in range(count)]
    waiting = await store.unpublished(outboxes)
    while waiting:
        await pause(_LOOK_EVERY)
        waiting &= await store.unpublished(sorted({outbox for outbox, _ in waiting}))


async def width_of(shared: Shared, role: Processor) -> int:
    """How many partitions a role has."""
    if is_foreign(role):
        return await shared.publisher.partitions(role.reads[0].name)
    return shared.identity.partitions
