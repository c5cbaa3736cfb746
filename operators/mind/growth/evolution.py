"""Counts signals by day, and turns a window of them into an evolution or dampens it."""

from collections.abc import Iterator
from dataclasses import dataclass

from reactivex import compose
from reactivex import operators as ops

from quarkmind.model.chat.events import Growth
from quarkmind.model.chat.topics import Idle
from quarkmind.model.mind.records import (
    DispositionWeights,
    Evidence,
    Evolution,
    EvolutionKind,
    Signal,
    Weights,
)
from quarkmind.model.provenance import one_for_each_author
from quarkmind.model.record import DAY
from quarkmind.operators.durable.aggregate import aggregate
from quarkmind.operators.durable.folding import Window
from quarkmind.operators.mind.growth import weights as arithmetic
from quarkmind.operators.mind.growth.weights import (
    UNFORMED,
    WINDOW,
    Bucket,
    GrowthTables,
    SignalWindow,
)
from quarkmind.operators.mind.memory.tables import Memories, Memory
from quarkmind.operators.stage import Operator, before, branch, on, stage

_INSIGHTS_A_DAY = 6

_ACTIVE_DAYS, _SIGNALS = 14, 20  # before the probe runs
_OVER_REINFORCED, _SWAP_MARGIN = 0.50, 0.03
_SHARE, _DAYS = 0.45, 10  # that a crossing's term needs in order to evolve
_DAMPENING = 0.2
_EVIDENCE, _EVOLUTIONS_KEPT, _WEEKS_KEPT = 5, 50, 104


@dataclass(slots=True)
class Classified:
    idle: Idle
    number: int
    insight: Memory
    term: str
    heuristic: bool


@stage(emits=(Classified, Signal))
def count_signals(growth: GrowthTables) -> Operator:
    """Add each classified insight to its day's bucket, unless the character's growth is frozen.

    Keyed by server. Keeps 28 daily buckets for each character.
    """
    signals, dispositions = growth.signals, growth.dispositions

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


@stage(emits=(Evolution, Signal))
def probe_and_evolve(growth: GrowthTables, memories: Memories) -> Operator:
    """On an idle heartbeat, see whether the signals have crossed a line: evolve, or dampen.

    Keyed by server. Keeps each character's profile, its evolutions and its weekly weights. The
    new profile is saved and the window cleared by the same record, so none can fire twice.
    """
    signals, dispositions = growth.signals, growth.dispositions

    def probe(idle: Idle) -> Iterator[Evolution | Signal]:
        character, written, today = idle.persona.key, idle.persona.disposition, idle.at // DAY
        grown = dispositions.get(character, UNFORMED)
        days = arithmetic.current_days(signals.get(character), today)
        profile = arithmetic.base_profile(written, grown)
        counts = arithmetic.window_counts(days)
        weights = arithmetic.effective_weights(profile, counts)
        monday = today - (today + 3) % 7
        if (grown.weeks.get(monday), grown.written) != (weights, written):
            weeks = dict(list((grown.weeks | {monday: weights}).items())[-_WEEKS_KEPT:])
            grown = dispositions[character] = grown.but(written=written, weeks=weeks)

        total = sum(counts.values())
        if grown.frozen or len(days) < _ACTIVE_DAYS or total < _SIGNALS:
            return
        if not (crossing := next(_crossings(profile, weights), None)):
            return
        kind, term = crossing
        seen_on = sum(term in bucket.counts for bucket in days.values())
        if kind and counts.get(term, 0) >= _SHARE * total and seen_on >= _DAYS:
            evolution = Evolution(
                at=idle.at,
                character=character,
                kind=kind,
                term=term,
                before=profile,
                after=_evolved(profile, kind, term),
                evidence=_evidence(memories, character, days, term),
            )
            evolutions = (*grown.evolutions, evolution)[-_EVOLUTIONS_KEPT:]
            dispositions[character] = grown.but(evolved=evolution.after, evolutions=evolutions)
            del signals[character]
            yield evolution
        else:
            signals[character] = signals[character].but(
                panes={d: _dampened(b) for d, b in days.items()}
            )
            reason = "over-reinforced" if kind is None else "a crossing without steady evidence"
            yield Signal(at=idle.at, character=character, kind="dampened", term=term, reason=reason)

    def steer(command: Growth) -> Iterator[Evolution | Signal]:
        grown = dispositions.get(command.character, UNFORMED)
        standing = [evolution for evolution in grown.evolutions if not evolution.undone]
        if command.change != "rollback":
            dispositions[command.character] = grown.but(frozen=command.change == "freeze")
        elif standing:
            last = standing[-1]
            evolutions = tuple(e.but(undone=True) if e is last else e for e in grown.evolutions)
            evolved = last.before if len(standing) > 1 else None
            dispositions[command.character] = grown.but(evolved=evolved, evolutions=evolutions)
            signals.pop(command.character, None)
            undo = {"before": last.after, "after": last.before, "evidence": ()}
            yield last.but(at=command.at, kind="rollback", **undo)

    return compose(before(Idle, probe), on(Growth, steer))


def _crossings(
    profile: DispositionWeights, weights: Weights
) -> Iterator[tuple[EvolutionKind | None, str]]:
    """In order of precedence. Over-reinforcement has no kind, since it only ever dampens."""
    dominant, auxiliary, base = profile.dominant, profile.auxiliary, profile.weights
    shadows = arithmetic.shadow(dominant), arithmetic.shadow(auxiliary)
    minor = {term: weight for term, weight in weights.items() if term not in (dominant, auxiliary)}
    if weights[dominant] >= _OVER_REINFORCED:
        yield None, dominant
    if weights[auxiliary] >= weights[dominant] + _SWAP_MARGIN:
        yield "dominant_auxiliary_swap", auxiliary
    if minor.get(shadows[0], 0) >= base[dominant]:
        yield "dominant_replacement", shadows[0]
    if minor.get(shadows[1], 0) >= base[auxiliary]:
        yield "auxiliary_replacement", shadows[1]
    for term, weight in minor.items():
        if weight >= base[dominant]:
            yield "structural_reorganisation", term


def _evolved(profile: DispositionWeights, kind: EvolutionKind, term: str) -> DispositionWeights:
    was = profile.dominant, profile.auxiliary
    dominant, auxiliary = {
        "dominant_replacement": (term, was[1]),
        "auxiliary_replacement": (was[0], term),
    }.get(kind, (term, was[0]))
    # The two places keep their weights, and whoever leaves one takes the newcomer's.
    weights = profile.weights | dict.fromkeys(was, profile.weights[term])
    weights |= {dominant: profile.weights[was[0]], auxiliary: profile.weights[was[1]]}
    return DispositionWeights(
        dominant=dominant, auxiliary=auxiliary, weights=arithmetic.normalised(weights)
    )


def _evidence(
    memories: Memories, character: str, days: dict[int, Bucket], term: str
) -> tuple[Evidence, ...]:
    """A few of the insights behind a term, spread over the window."""
    numbers = [n for bucket in days.values() for its, n in bucket.insights if its == term]
    insights = [m for n in numbers if (m := memories.get(character, n))]
    return tuple(
        Evidence(at=m.at, text=m.text, sources=m.sources + one_for_each_author(m.drawn_from))
        for m in insights[:: max(len(insights) // _EVIDENCE, 1)][:_EVIDENCE]
    )


def _dampened(bucket: Bucket) -> Bucket:
    counts = arithmetic.day_counts(bucket)
    return bucket.but(counts={term: count * _DAMPENING for term, count in counts.items()})
