"""Counts signals in daily buckets: a windowed aggregation."""

from collections.abc import Iterator

from quarkmind.model.mind.growth import (
    UNFORMED,
    Bucket,
    Signal,
    SignalWindow,
)
from quarkmind.model.mind.tables import MindTables
from quarkmind.model.record import DAY
from quarkmind.operators.mind import profile as arithmetic
from quarkmind.operators.mind.records import Classified
from quarkmind.operators.stage import Operator, after

_INSIGHTS_A_DAY = 6


def count_signals(tables: MindTables) -> Operator:
    """Add each classified insight to its day's bucket.

    Keyed by server. Keeps 28 daily buckets for each character.
    """

    def count(classified: Classified) -> Iterator[Signal]:
        character, at, term = classified.idle.persona.key, classified.idle.at, classified.term
        if tables.dispositions.get(character, UNFORMED).frozen:
            return
        days = arithmetic.current_days(tables.signals.get(character), at // DAY)
        bucket = days.get(at // DAY, Bucket())
        days[at // DAY] = Bucket(
            counts=bucket.counts | {term: bucket.counts.get(term, 0) + 1},
            insights=(*bucket.insights, (term, classified.number))[:_INSIGHTS_A_DAY],
        )
        tables.signals[character] = SignalWindow(days=days)
        yield Signal(
            at=at,
            character=character,
            kind="signal",
            term=term,
            reason=classified.insight.text,
            heuristic=classified.heuristic,
            sources=classified.insight.sources,
        )

    return after(Classified, count)
