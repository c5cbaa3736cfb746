"""The checks on what enters a partition from Kafka, and on what leaves it."""

import logging
from collections.abc import Iterable

from aiokafka import ConsumerRecord

from quarkmind.app import metrics
from quarkmind.app.engine import Engine
from quarkmind.model.record import DeadLetter
from quarkmind.model.stamp import HighWater, Outgoing
from quarkmind.model.topic import DEAD_LETTERS, Envelope, Topic
from quarkmind.sinks.kafka import LARGEST_RECORD, LONGEST_KEY, partition_of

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
    ) -> tuple[list[Envelope], list[Outgoing]]:
        admitted, diverted = [], []
        for record in records:
            if not seen.admits(record.headers):
                metrics.REPEATS.labels(topic.name).inc()
                continue
            payload = record.value or b""
            try:
                if not record.key or len(record.key) > LONGEST_KEY:
                    raise ValueError(f"a record needs a key of 1 to {LONGEST_KEY} bytes")
                if len(payload) > LARGEST_RECORD:
                    raise _oversized(payload)
                key = record.key.decode()
                home = partition_of(key, self._partitions)
                if home == self._partition:
                    admitted.append(Envelope(topic, key, topic.parse(payload), payload))
                else:  # librdkafka's default partitioner is not Java's
                    diverted.append(Outgoing(topic.name, home, record.key, payload, moved=True))
            except ValueError as error:
                key = (record.key or b"")[:LONGEST_KEY].decode(errors="replace")
                letter = self._engine.dead_letter(topic.name, key, payload, record.timestamp, error)
                diverted.append(self.address(letter))
        return admitted, diverted

    def address(self, envelope: Envelope) -> Outgoing:
        """An output has its input's key, and so its partition."""
        topic, key, value = envelope.topic, envelope.key, envelope.value
        if len(payload := envelope.payload) > LARGEST_RECORD:  # it would block the outbox for ever
            if isinstance(value, DeadLetter):
                name, payload, error = (
                    value.topic,
                    value.value.encode(),
                    ValueError(value.cause[:500]),
                )
            else:
                name, error = topic.name, _oversized(payload)
            start = payload[:_KEPT_OF_OVERSIZED]
            return self.address(self._engine.dead_letter(name, key, start, value.at, error))
        if topic is DEAD_LETTERS:
            log.warning("dead letter", extra={"processor": self._engine.processor.name, "key": key})
        return Outgoing(topic.name, self._partition, key.encode(), payload)


def _oversized(payload: bytes) -> ValueError:
    return ValueError(f"{len(payload):,} bytes is over the limit of {LARGEST_RECORD:,}")


# mypy: disable-error-code="import-untyped"
