"""Topics that cannot take a processor's ticks, which it therefore reads through a copy.

An importer is a role that checks each record and copies it to its key's partition of the copy. So
the topic is never written to, and may have any partition count and any partitioner.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from quarkmind.model.record import Event, Tick
from quarkmind.model.topic import Topic
from quarkmind.streams.installed import PROCESSORS
from quarkmind.streams.processor import Processor

_END_OF_A_TICK = b',"type":"tick"}'


@dataclass(frozen=True, eq=False, repr=False)
class Copy(Topic):
    of: Topic = field(kw_only=True)

    @property
    def origin(self) -> str:
        return self.of.name

    @cached_property
    def kinds(self) -> tuple[type, ...]:
        return (*self.of.kinds, Tick)

    @cached_property
    def parse(self) -> Callable[[bytes], Event]:
        parse_record = self.of.parse

        def parse(payload: bytes) -> Event:
            is_tick = payload.endswith(_END_OF_A_TICK) and payload.count(b",") == 1
            return Tick.from_json(payload) if is_tick else parse_record(payload)

        return parse


@dataclass(frozen=True, eq=False, kw_only=True)
class Importer(Processor):
    reader: str
    copy: Copy
    foreign: bool
    """Whether other programs own the topic, and so its partitions."""

    @property
    def serves(self) -> str:
        return self.reader


def is_foreign(role: Processor) -> bool:
    return isinstance(role, Importer) and role.foreign


def importers_of(name: str) -> list[Importer]:
    return [role for role in ROLES if isinstance(role, Importer) and role.reader == name]


def _with_importers(processor: Processor, ours: set[str]) -> list[Processor]:
    importers = {
        topic: Importer(
            f"{processor.name}-import-{topic.name}",
            [],
            reads=(topic,),
            trusted=True,
            reader=processor.name,
            copy=Copy(f"{processor.name}.imported.{topic.name}", topic.holds, of=topic),
            foreign=topic.name not in ours,
        )
        for topic in processor.reads
        if not (processor.built_in or Tick in topic.kinds or topic is processor.replies)
    }
    reads = tuple(importers[t].copy if t in importers else t for t in processor.reads)
    return [replace(processor, reads=reads) if importers else processor, *importers.values()]


_OURS = {topic.name for processor in PROCESSORS for topic in processor.writes.values()}
_OURS |= {topic.name for p in PROCESSORS for topic in p.reads if p.built_in or Tick in topic.kinds}
ROLES = [role for processor in PROCESSORS for role in _with_importers(processor, _OURS)]
"""The processors as they are deployed, and their importers."""
