"""What a character has grown into, and the signals that may change it."""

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
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.tables.rules import Times, Words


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
        Times(days="weeks"),
    ]
    signals: Annotated[Table[SignalWindow], Times(days="panes")]
