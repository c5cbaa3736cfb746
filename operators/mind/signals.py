"""Counts signals in daily buckets: a windowed aggregation."""

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.mind.growth import UNFORMED, Bucket, Personality, Signal, SignalWindow
from quarkmind.model.table import Table
from quarkmind.operators.durable.aggregate import Window, aggregate
from quarkmind.operators.mind.profile import WINDOW
from quarkmind.operators.mind.records import Classified
from quarkmind.operators.stage import Operator, branch, stage

_INSIGHTS_A_DAY = 6


@stage(emits=(Classified, Signal))
def count_signals(signals: Table[SignalWindow], dispositions: Table[Personality]) -> Operator:
    """Add each classified insight to its day's bucket, unless the character's growth is frozen.

    Keyed by server. Keeps 28 daily buckets for each character.
    """

    def is_growing(classified: Classified) -> bool:
        return not dispositions.get(classified.idle.persona.key, UNFORMED).frozen

    return compose(
        branch(Classified, ops.filter(is_growing)),
        aggregate(
            Classified,
            signals,
            WINDOW,
            by=lambda classified: classified.idle.persona.key,
            zero=lambda _: Bucket(),
            add=_count,
            emit="change",
            at=lambda classified: classified.idle.at,
            row=SignalWindow,
        ),
        branch(Window, ops.pluck_attr("record"), ops.map(_signal)),
    )


def _count(bucket: Bucket, classified: Classified) -> Bucket:
    term = classified.term
    return Bucket(
        counts=bucket.counts | {term: bucket.counts.get(term, 0) + 1},
        insights=(*bucket.insights, (term, classified.number))[:_INSIGHTS_A_DAY],
    )


def _signal(classified: Classified) -> Signal:
    return Signal(
        at=classified.idle.at,
        character=classified.idle.persona.key,
        kind="signal",
        term=classified.term,
        reason=classified.insight.text,
        heuristic=classified.heuristic,
        sources=classified.insight.sources,
    )
