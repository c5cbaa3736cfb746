"""The checks on what enters a partition from Kafka, and on what leaves it."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator

from aiokafka import ConsumerRecord

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.record import FORMAT_VERSION, DeadLetter
from quarkmind.model.topic import DEAD_LETTERS, Envelope, HighWater, Outgoing, Topic
from quarkmind.runtime import metrics
from quarkmind.runtime.engine import Engine
from quarkmind.sinks.kafka.publisher import LARGEST_RECORD, LONGEST_KEY, newer_format, partition_of

log = logging.getLogger(__name__)

_KEPT_OF_OVERSIZED = 100_000  # bytes; as JSON text, each can take seven


class Intake:
    """Sorts records into those to process and those that go straight to the outbox."""

    def __init__(self, engine: Engine, partition: int, partitions: int) -> None:
        self._engine = engine
        self._partition = partition
        self._partitions = partitions

    def admit(
        self, topic: Topic, records: Iterable[ConsumerRecord], seen: HighWater
    ) -> tuple[dict[str, Iterable[Envelope]], list[Outgoing]]:
        """The first are by key, and are parsed only as they are taken, to keep a batch small."""
        by_key = defaultdict(list)
        for record in records:
            if version := newer_format(record.headers):
                raise QuarkMindError(
                    f"Offset {record.offset} of {topic.name} partition {record.partition} has "
                    f"format {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade QuarkMind."
                )
            if seen.admits(record.headers):
                by_key[record.key or b""].append(record)
            else:
                metrics.REPEATS.labels(topic.name).inc()
        admitted: dict[str, Iterable[Envelope]] = {}
        diverted: list[Outgoing] = []
        for raw, group in by_key.items():
            key = raw[:LONGEST_KEY].decode(errors="replace")
            if not raw or key.encode() != raw:
                error = ValueError(f"a record needs a key of 1 to {LONGEST_KEY} bytes of UTF-8")
                diverted += (self.address(self._refuse(topic, key, r, error)) for r in group)
            elif (home := partition_of(key, self._partitions)) == self._partition:
                admitted[key] = self._parse(topic, key, group)
            else:  # librdkafka's default partitioner is not Java's
                diverted += (self._move(topic, key, record, home) for record in group)
        return admitted, diverted

    def address(self, envelope: Envelope) -> Outgoing:
        """Most outputs have their input's key, and so its partition."""
        topic, key, value = envelope.topic, envelope.key, envelope.value
        if len(payload := envelope.payload) > LARGEST_RECORD:  # it would block the outbox for ever
            if isinstance(value, DeadLetter):
                name, payload = value.topic, value.value.encode()
                error = ValueError(value.cause[:500])
            else:
                name, error = topic.name, _oversized(payload)
            start = payload[:_KEPT_OF_OVERSIZED]
            return self.address(self._engine.dead_letter(name, key, start, value.at, error))
        if topic is DEAD_LETTERS:
            log.warning("dead letter", extra={"processor": self._engine.processor.name, "key": key})
        partition = partition_of(key, self._partitions) if topic.keyed_by else self._partition
        return Outgoing(topic.name, partition, key.encode(), payload)

    def _parse(self, topic: Topic, key: str, group: Iterable[ConsumerRecord]) -> Iterator[Envelope]:
        for record in group:
            payload = record.value or b""
            try:
                envelope = Envelope(topic, key, topic.parse(payload), payload)
            except Exception as error:  # a validator can raise anything on a stranger's record
                envelope = self._refuse(topic, key, record, error)
            yield envelope

    def _move(self, topic: Topic, key: str, record: ConsumerRecord, home: int) -> Outgoing:
        if len(payload := record.value or b"") > LARGEST_RECORD:
            return self.address(self._refuse(topic, key, record, _oversized(payload)))
        return Outgoing(topic.name, home, record.key, payload, moved=True)

    def _refuse(self, topic: Topic, key: str, record: ConsumerRecord, error: Exception) -> Envelope:
        payload = record.value or b""
        return self._engine.dead_letter(topic.name, key, payload, record.timestamp, error)


def _oversized(payload: bytes) -> ValueError:
    return ValueError(f"{len(payload):,} bytes is over the limit of {LARGEST_RECORD:,}")
