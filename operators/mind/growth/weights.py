"""What a character has grown into, the window of signals, and the weights that they add up to."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field

from quarkmind.model.character import Disposition
from quarkmind.model.durable import Panes
from quarkmind.model.mind.records import (
    AS_WRITTEN,
    DispositionWeights,
    Evolution,
    Temperament,
    Weights,
)
from quarkmind.model.record import DAY, Record
from quarkmind.model.table import Table
from quarkmind.operators.durable.shapes import Hopping
from quarkmind.operators.tables.rules import Times, Words

WINDOW = Hopping(size=28 * DAY, step=DAY)
_DAILY_WEIGHT = 3
_PER_SIGNAL = 0.02
_DOMINANT, _AUXILIARY = 0.35, 0.20
_HOW_OFTEN = ((0.42, "above all"), (0.28, "mostly"), (0.17, "often"), (0.12, "now and then"))


class Bucket(Record):
    """One day's signals."""

    counts: Weights = {}
    insights: tuple[tuple[str, int], ...] = ()
    """The term and the memory number of its first few."""


class SignalWindow(Panes[Bucket]):
    """A pane for each day with signals, by days since the epoch."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    panes: dict[int, Bucket] = Field({}, alias="days")


class DispositionState(Record):
    written: Disposition = Disposition()
    """As its file last had it."""
    evolved: DispositionWeights | None = None
    """Until it has evolved, the file's disposition counts."""
    frozen: bool = False
    temperament: Temperament = AS_WRITTEN
    evolutions: tuple[Evolution, ...] = ()
    weeks: dict[int, Weights] = {}
    """Effective weights when last seen in each week, by the day of its Monday."""


UNFORMED = DispositionState()
"""That of a character with no row yet."""


@dataclass(frozen=True)
class GrowthTables:
    """Both by character. What it has become outlasts an erasure, without the evidence."""

    dispositions: Annotated[
        Table[DispositionState],
        Words(
            within="evolutions.evidence", text="text", called="insight drawn partly from your words"
        ),
        Times(calendar=True),
    ]
    signals: Annotated[Table[SignalWindow], Times(days="panes")]


def base_profile(written: Disposition, grown: DispositionState | None) -> DispositionWeights:
    """What it has grown into, fitted to the file's terms; or else what the file says."""
    terms, evolved = written.terms, grown and grown.evolved
    minor = (1 - _DOMINANT - _AUXILIARY) / (len(terms) - 2)
    if evolved and evolved.dominant in terms and evolved.auxiliary in terms:
        return evolved.but(weights=normalised({t: evolved.weights.get(t, minor) for t in terms}))
    weights = dict.fromkeys(terms, minor) | {
        written.dominant: _DOMINANT,
        written.auxiliary: _AUXILIARY,
    }
    return DispositionWeights(
        dominant=written.dominant, auxiliary=written.auxiliary, weights=normalised(weights)
    )


def current_days(window: SignalWindow | None, today: int) -> dict[int, Bucket]:
    return WINDOW.panes_at(window.panes, today * DAY) if window else {}


def day_counts(bucket: Bucket) -> Weights:
    """Scaled down if need be, so that one day's flood cannot outweigh a week."""
    scale = _DAILY_WEIGHT / max(sum(bucket.counts.values()), _DAILY_WEIGHT)
    return {term: count * scale for term, count in bucket.counts.items()}


def window_counts(days: dict[int, Bucket]) -> Weights:
    counts: Counter[str] = Counter()
    for bucket in days.values():
        counts.update(day_counts(bucket))
    return dict(counts)


def effective_weights(profile: DispositionWeights, counts: Weights) -> Weights:
    return normalised({t: w + _PER_SIGNAL * counts.get(t, 0) for t, w in profile.weights.items()})


def normalised(weights: Weights) -> Weights:
    total = sum(weights.values())
    return {term: round(weight / total, 6) for term, weight in weights.items()}


def shadow(term: str) -> str:
    """The same function with the other attitude: Te for Ti."""
    return term[:-1] + {"i": "e", "e": "i"}.get(term[-1], "?")


def present_weights(
    written: Disposition, grown: DispositionState | None, window: SignalWindow | None, today: int
) -> Weights:
    counts = window_counts(current_days(window, today))
    return effective_weights(base_profile(written, grown), counts)


def present_manner(
    written: Disposition, grown: DispositionState | None, window: SignalWindow | None, today: int
) -> str:
    """The weights as plain behaviour, in coarse steps, so that the prompt seldom changes."""
    weights, habits = present_weights(written, grown, window, today), []
    for term in sorted(weights, key=lambda term: -weights[term]):
        if how := next((word for least, word in _HOW_OFTEN if weights[term] >= least), None):
            habits.append(f"{how} {written.terms[term]}")
    return f"You are someone who {'; '.join(habits)}." if habits else ""
