"""The Prometheus metrics that a runner keeps."""

import logging
from collections import Counter as Tally
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from time import monotonic
from typing import cast

from prometheus_client import Counter, Gauge, Histogram

from quarkmind.model import llm
from quarkmind.model.durable import LATE_RECORDS, Late
from quarkmind.model.topic import DEAD_LETTERS, Envelope, Topic
from quarkmind.streams.installed import PROCESSORS

log = logging.getLogger(__name__)

READ = Counter("quarkmind_records_read", "Records processed and committed", ["topic"])
WRITTEN = Counter("quarkmind_records_written", "Records committed for publishing", ["topic"])
REPEATS = Counter("quarkmind_repeats_dropped", "Records that were relayed twice", ["topic"])
ROWS = Counter("quarkmind_rows_written", "Table rows written or deleted", ["processor"])
LOADS = Counter(
    "quarkmind_cache_misses", "Keys, rows and bulky tables read from Redis", ["processor", "part"]
)
LATE = Counter("quarkmind_late_records", "Records that missed a window", ["table"])
CLAIMS = Counter("quarkmind_claims", "Partitions claimed and loaded afresh", ["processor"])
RECOVERIES = Counter("quarkmind_recoveries", "Partitions caught up from Kafka", ["processor"])
COMMIT = Histogram("quarkmind_commit_seconds", "Time of one commit to Redis", ["processor"])
PARTITIONS = Gauge("quarkmind_partitions", "Partitions held", ["processor"])
LAG = Gauge("quarkmind_lag_records", "Records waiting in the partitions held", ["topic"])
OUTBOX = Gauge("quarkmind_outbox_bytes", "Committed output not yet in Kafka", ["processor"])
PENDING = Gauge("quarkmind_model_requests_pending", "Requests waiting for a model")
REPLIES = Counter("quarkmind_model_replies", "Answers of the model pool", ["purpose", "outcome"])
CALLS = Counter("quarkmind_model_calls", "Calls to providers, retries too", ["model", "outcome"])
CALL_TIME = Histogram(
    "quarkmind_model_call_seconds",
    "Time of one call that was answered",
    ["model"],
    buckets=(0.25, 0.5, 1, 2, 5, 10, 20, 40, 80),
)
CACHED = Counter("quarkmind_model_cached_tokens", "Prompt tokens read from a cache", ["account"])
TOKENS = Counter("quarkmind_model_tokens", "Tokens that models read and wrote", ["account"])
DOLLARS = Counter("quarkmind_model_dollars", "What model calls cost", ["account"])
READY = Gauge("quarkmind_ready", "1 if /ready finds nothing wrong with this part", ["part"])

# Prometheus sees no rise in a series that first appears at 1.
WRITTEN.labels(DEAD_LETTERS.name)


def count_written(envelopes: Sequence[Envelope]) -> None:
    """Count committed records. It fits as the embedded runner's listener."""
    count_topics(envelope.topic.name for envelope in envelopes)
    observe(one for one in envelopes if one.topic in OBSERVERS)


def observe(envelopes: Iterable[Envelope]) -> None:
    for envelope in envelopes:
        OBSERVERS[envelope.topic](envelope)


def count_topics(written: Iterable[str]) -> None:
    for topic, count in Tally(written).items():
        WRITTEN.labels(topic).inc(count)


def _count_reply(envelope: Envelope) -> None:
    reply = cast(llm.ModelReply, envelope.value)
    REPLIES.labels(reply.purpose, reply.failure.kind if reply.failure else "ok").inc()
    used = reply.usage
    TOKENS.labels(reply.account).inc(max(used.tokens, 0))
    CACHED.labels(reply.account).inc(max(used.cached_tokens, 0))
    DOLLARS.labels(reply.account).inc(max(used.cost, 0))


def _count_late(envelope: Envelope) -> None:
    LATE.labels(table := cast(Late, envelope.value).table).inc()
    _warn_of_late(table, int(monotonic() // 60))


@lru_cache
def _warn_of_late(table: str, _minute: int) -> None:
    log.warning("records missed their windows: see late.records", extra={"table": table})


def count_call(model: str, outcome: str, seconds: float) -> None:
    CALLS.labels(model, outcome).inc()
    if outcome == "ok":
        CALL_TIME.labels(model).observe(seconds)


OBSERVERS: dict[Topic, Callable[[Envelope], None]] = {
    topic: _count_reply
    for processor in PROCESSORS
    for kind, topic in processor.writes.items()
    if issubclass(kind, llm.ModelReply)
} | {LATE_RECORDS: _count_late}
"""For the topics whose committed records are looked into."""
