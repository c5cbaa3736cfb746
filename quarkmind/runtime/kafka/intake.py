"""The checks on what enters a partition from Kafka, and on what leaves it."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator

from aiokafka import ConsumerRecord

from quarkmind.model.errors import QuarkMindError
from quarkmind.model.record import FORMAT_VERSION, DeadLetter
from quarkmind.model.topic import DEAD_LETTERS, Envelope, HighWater, Outgoing, Topic, mover_of
from quarkmind.runtime import metrics
from quarkmind.runtime.engine import Engine
from quarkmind.runtime.kafka.importing import Importer
from quarkmind.sinks.kafka.publisher import LARGEST_RECORD, LONGEST_KEY, newer_format, partition_of

log = logging.getLogger(__name__)

_NO_KEY = ValueError(f"a record needs a key of 1 to {LONGEST_KEY} bytes of UTF-8")
_KEPT_OF_OVERSIZED = 100_000  # bytes; as JSON text, each can take seven


class Intake:
    """Sorts records into those to process and those that go straight to the outbox."""

    def __init__(self, engine: Engine, partition: int, partitions: int) -> None:
        self.partitions = partitions
        self.before = 0
        """While keys are on their way here: the partition count by which they were held."""
        self._engine = engine
        self._partition = partition
        role = engine.processor
        self._importer = role if isinstance(role, Importer) else None
        self._movers = {role.name, role.serves}

    def admit(
        self, topic: Topic, records: Iterable[ConsumerRecord], seen: HighWater, parked: bool = False
    ) -> tuple[dict[str, Iterable[Envelope]], list[Outgoing]]:
        """The first are by key, and are parsed only as they are taken, to keep a batch small.

        With `parked`, it takes just those that it read past the first time.
        """
        fresh = self._fresh(topic, records, seen)
        if (importer := self._importer) and importer.foreign:
            return {}, [self._copy(importer, record) for record in fresh]
        by_key = defaultdict(list)
        for record in fresh:
            if not self.before or self._is_parked(record) == parked:
                by_key[record.key or b""].append(record)
        admitted: dict[str, Iterable[Envelope]] = {}
        diverted: list[Outgoing] = []
        for raw, group in by_key.items():
            if not _is_key(raw, key := _as_key(raw)):
                diverted += (self.address(self._refuse(topic, key, r, _NO_KEY)) for r in group)
            elif (home := partition_of(key, self.partitions)) != self._partition:
                # The deployment has grown, or the producer's partitioner is not Java's.
                diverted += (self._move(topic, key, record, home) for record in group)
            elif importer:
                diverted += (self._copy(importer, record) for record in group)
            else:
                admitted[key] = self._parse(topic, key, group)
        return admitted, diverted

    def address(self, envelope: Envelope) -> Outgoing:
        topic, key, value = envelope.topic, envelope.key, envelope.value
        if len(payload := envelope.payload) > LARGEST_RECORD:  # it would block the outbox for ever
            if isinstance(value, DeadLetter):
                name, payload = value.topic, value.value.encode()
                error = ValueError(value.cause[:500])
            else:
                name, error = topic.origin, _oversized(payload)
            start = payload[:_KEPT_OF_OVERSIZED]
            return self.address(self._engine.dead_letter(name, key, start, value.at, error))
        if topic is DEAD_LETTERS:
            log.warning("dead letter", extra={"processor": self._engine.processor.name, "key": key})
        return Outgoing(topic.name, partition_of(key, self.partitions), key.encode(), payload)

    def _fresh(
        self, topic: Topic, records: Iterable[ConsumerRecord], seen: HighWater
    ) -> Iterator[ConsumerRecord]:
        for record in records:
            if not (headers := record.headers):
                yield record
                continue
            if version := newer_format(headers):
                raise QuarkMindError(
                    f"Offset {record.offset} of {topic.name} partition {self._partition} has "
                    f"format {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade QuarkMind."
                )
            if not seen.admits(headers):
                metrics.REPEATS.labels(topic.name).inc()
            elif not (mover := mover_of(headers)) or mover[0] in self._movers:
                yield record  # each of a topic's readers moves a record for itself

    def _is_parked(self, record: ConsumerRecord) -> bool:
        """Whether its key's last partition may still have earlier records to hand on."""
        key = _as_key(record.key or b"")
        last = partition_of(key, self.before)
        if last == self._partition or partition_of(key, self.partitions) != self._partition:
            return False
        return (mover_of(record.headers) or ("", ""))[1] != str(last)

    def _copy(self, importer: Importer, record: ConsumerRecord) -> Outgoing:
        topic, key = importer.copy.of, _as_key(raw := record.key or b"")
        try:
            value, payload = topic.dated(record.value or b"", record.timestamp)
            if topic.keyed_by:
                key = _as_key(raw := topic.key_of(value, key).encode())
            if not _is_key(raw, key):
                raise ValueError(f"{_NO_KEY}. To take it from a field, give the Topic `keyed_by`")
        except Exception as error:
            return self.address(self._refuse(topic, key, record, error))
        return self.address(Envelope(importer.copy, key, value, payload))

    def _parse(self, topic: Topic, key: str, group: Iterable[ConsumerRecord]) -> Iterator[Envelope]:
        parse = topic.parse
        for record in group:
            payload = record.value or b""
            try:
                envelope = Envelope(topic, key, parse(payload), payload)
            except Exception as error:  # a validator can raise anything on a stranger's record
                envelope = self._refuse(topic, key, record, error)
            yield envelope

    def _move(self, topic: Topic, key: str, record: ConsumerRecord, home: int) -> Outgoing:
        if len(payload := record.value or b"") > LARGEST_RECORD:
            return self.address(self._refuse(topic, key, record, _oversized(payload)))
        return Outgoing(topic.name, home, record.key, payload, moved=True)

    def _refuse(self, topic: Topic, key: str, record: ConsumerRecord, error: Exception) -> Envelope:
        payload = record.value or b""
        return self._engine.dead_letter(topic.origin, key, payload, record.timestamp, error)


def _as_key(raw: bytes) -> str:
    return raw[:LONGEST_KEY].decode(errors="replace")


def _is_key(raw: bytes, key: str) -> bool:
    return bool(raw) and key.encode() == raw


def _oversized(payload: bytes) -> ValueError:
    return ValueError(f"{len(payload):,} bytes is over the limit of {LARGEST_RECORD:,}")
