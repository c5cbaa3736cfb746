"""The Prometheus metrics of live chat."""

from prometheus_client import Counter, Gauge

from quarkmind.model.chat.decisions import Attention, ClockSkew
from quarkmind.model.chat.topics import ACTIONS, ATTENTION, REFUSALS, SKEWS
from quarkmind.model.record import SECOND
from quarkmind.model.topic import Envelope, is_live
from quarkmind.runtime.metrics import OBSERVERS
from quarkmind.runtime.monitor import Checks
from quarkmind.services.chat.outcomes import (
    ANSWERED,
    CHOSE_SILENCE,
    FAULTS,
    FailureStreak,
    outcome_of,
)
from quarkmind.wall_clock import wall_clock

MENTIONS = Counter("quarkmind_mentions", "Live messages that address a character directly")
ANSWERS = Counter("quarkmind_mentions_answered", "Live messages that an action answers")
SILENCES = Counter("quarkmind_mentions_unanswered", "Live messages that went without", ["cause"])
SKEW = Counter("quarkmind_clock_skews", "Times ahead of this clock, corrected")
SKEW_SIZE = Gauge("quarkmind_clock_skew_seconds", "How far ahead the last of them was")

FAILURES = FailureStreak()


def count_outcomes() -> Checks:
    """Start counting what this process commits. Returns the check that /ready is to make."""
    OBSERVERS.update(dict.fromkeys((ATTENTION, ACTIONS, REFUSALS, SKEWS), _count))
    for cause in (*FAULTS, CHOSE_SILENCE):  # Prometheus sees no rise in a series that starts at 1
        SILENCES.labels(cause)
    return {"answers": lambda: FAILURES.problem(wall_clock())}


def _count(envelope: Envelope) -> None:
    record = envelope.value
    # Nearly all are ambient, and `isinstance` is slow for records.
    if (type(record) is Attention and record.attention != "direct") or not is_live(envelope.key):
        return
    if isinstance(record, Attention):
        MENTIONS.inc()
    elif isinstance(record, ClockSkew):
        SKEW.inc()
        SKEW_SIZE.set(record.ahead / SECOND)
    elif ending := outcome_of(record):
        outcome, messages = ending
        (ANSWERS if outcome == ANSWERED else SILENCES.labels(outcome)).inc(messages)
        FAILURES.note(record, outcome, wall_clock())
