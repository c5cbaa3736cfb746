"""`state recover`: brings Redis up to date from Kafka, with or without workers running."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from quarkmind.model.chat.topics import EVENTS
from quarkmind.model.record import FOREVER
from quarkmind.runtime.kafka.deployment import Deployment
from quarkmind.runtime.kafka.importing import ROLES, Importer
from quarkmind.runtime.kafka.journal import PREFIX, Journal, Step
from quarkmind.runtime.kafka.recovery import Recovered
from quarkmind.runtime.kafka.topics import COUNTS_TOPIC, all_topics
from quarkmind.services.backend.protocol import Backend
from quarkmind.services.chat.forgetting import FORGOTTEN, forget_person, read_opt_outs
from quarkmind.stores.redis.lease import Fenced
from quarkmind.stores.redis.tables import Progress
from quarkmind.streams.chat import CHAT
from quarkmind.streams.processor import Processor
from quarkmind.wall_clock import wall_clock

_WORKER_SILENCE = 3  # seconds without a commit, after which a worker's recovery is taken over


@dataclass
class Shortfall:
    """What Redis lacks of the work that Kafka shows."""

    emptied: bool
    behind: list[tuple[Processor, int, Step]] = field(default_factory=list)
    """Each partition that is behind, with the step that it must reach."""
    commits: int = 0
    lost: Counter[str] = field(default_factory=Counter)
    """The records that are needed and that retention has deleted, by topic."""
    blind: list[range] = field(default_factory=list)
    """The times at which an erasure may have been made that catching up does not apply."""


async def find_shortfall(deployment: Deployment) -> Shortfall:
    """Changes nothing."""
    _, missing = await deployment.check(rebuilding=True)
    counts = await (await deployment.admin()).partition_counts(all_topics())
    shortfall = Shortfall(emptied=not await deployment.store.identity())
    for processor in ROLES:
        journal = Journal(deployment.reader, processor.name)
        names = (journal.topic, *(topic.name for topic in processor.reads))
        count = min((counts[name] for name in names if name in counts), default=0)
        steps = {} if journal.topic in missing else await journal.last_steps(range(count))
        shown = await (await deployment.admin()).offsets(deployment.settings.group(processor.name))
        topics = [topic.name for topic in processor.reads if topic.name not in missing]
        held = await deployment.reader.extents([(t, n) for t in topics for n in range(count)])
        for n in range(count):
            stored = await deployment.store.position(processor.name, n)
            last = steps.get(n)
            is_new = isinstance(processor, Importer) and not shown  # its topic's past is not ours
            if not (last or is_new) and (shortfall.emptied or not stored.commits):
                floor = {t: held[t, n].start * shortfall.emptied for t in topics}
                last = _stand_in(stored, {t: max(shown.get((t, n), 0), floor[t]) for t in topics})
            if last and last.number > stored.commits:
                shortfall.behind.append((processor, n, last))
                shortfall.commits += last.number - stored.commits
                for t in () if isinstance(processor, Importer) else topics:
                    gone = min(held[t, n].start, last.offsets.get(t, 0)) - stored.offsets.get(t, 0)
                    shortfall.lost += {t: gone} if gone > 0 else {}
                if processor.name == CHAT.name and not shortfall.emptied:
                    shortfall.blind += await _expired(deployment, stored, n, held[EVENTS.name, n])
        if processor.name == CHAT.name and steps and shortfall.behind:
            # One made since the loss was sent only to the servers that Redis still knew.
            shortfall.blind.append(range(max(step.at for step in steps.values()), FOREVER))
    return shortfall


async def unloaded_roles(deployment: Deployment) -> list[str]:
    """Those that have a journal, and whose plug-in this process has not loaded."""
    others = set(await (await deployment.admin()).names()) - {*all_topics(), COUNTS_TOPIC}
    return sorted(name.removeprefix(PREFIX) for name in others if name.startswith(PREFIX))


async def recover(deployment: Deployment, shortfall: Shortfall) -> AsyncIterator[Recovered]:
    """Yields the result for each partition that no worker has got to first."""
    await deployment.prepare_topics(rebuilding=True)
    # Before Redis has an identity, so that no worker can start from the beginning meanwhile.
    await deployment.publisher.send(
        (Journal(deployment.reader, processor.name).record(n, step), [])
        for processor, n, step in shortfall.behind
        if not step.store
    )
    await deployment.prepare()
    behind = deque(shortfall.behind)
    while behind:
        processor, n, last = behind.popleft()
        store, cache = deployment.store, deployment.settings.cache_bytes([processor.name])
        while (await store.position(processor.name, n)).commits < last.number:
            try:
                result = await deployment.recover(deployment.shared(processor, None, cache, 0), n)
            except Fenced:
                before = None
                while before != (before := await store.position(processor.name, n)):
                    if before.commits >= last.number:
                        break
                    await asyncio.sleep(_WORKER_SILENCE)
                continue
            if result:
                yield result
                if not result.finished:
                    behind.append((processor, n, last))
                    break


async def erase_again(backend: Backend, shortfall: Shortfall) -> int:
    """Repeat the erasures that catching up may have missed, and return how many."""
    opted_out = await read_opt_outs(backend)
    forgotten = {r.name: r.value async for r in backend.rows(FORGOTTEN)}
    people = [p for p, row in forgotten.items() if any(row.at in span for span in shortfall.blind)]
    for person in people:
        await forget_person(backend, person, for_good=person in opted_out)
    return len(people)


async def _expired(deployment: Deployment, stored: Progress, n: int, held: range) -> list[range]:
    """When the events were written that Redis lacks and retention has deleted."""
    if held.start <= stored.offsets.get(EVENTS.name, 0):
        return []
    (first,) = (await deployment.reader.read({(EVENTS.name, n): held[:1]})).values()
    return [range(stored.at, first[0].timestamp if first else FOREVER)]


def _stand_in(stored: Progress, offsets: dict[str, int]) -> Step | None:
    """A step for work that no journal covers: that of format 1, or of a partition long idle."""
    if all(offset <= stored.offsets.get(topic, 0) for topic, offset in offsets.items()):
        return None
    return Step(
        number=stored.commits + 1,
        at=wall_clock(),
        offsets={t: max(offset, stored.offsets.get(t, 0)) for t, offset in offsets.items()},
        sequence=stored.sequence,
        published=stored.sequence + 1,
        partitions=stored.partitions,
    )
