"""A personality, and how it changes."""

from typing import Literal

from pydantic import ConfigDict, Field

from quarkmind.model.character import Disposition
from quarkmind.model.durable import Panes
from quarkmind.model.provenance import Sources
from quarkmind.model.record import Event, Record
from quarkmind.model.temperament import AS_WRITTEN, Temperament

Weights = dict[str, float]
EvolutionKind = Literal[
    "dominant_auxiliary_swap",
    "dominant_replacement",
    "auxiliary_replacement",
    "structural_reorganisation",
    "rollback",
]


class Profile(Record):
    dominant: str
    auxiliary: str
    weights: Weights


class Evidence(Record):
    """An insight behind an evolution."""

    at: int
    text: str
    sources: Sources


class Evolution(Event):
    character: str
    kind: EvolutionKind
    term: str
    before: Profile
    after: Profile
    evidence: tuple[Evidence, ...] = ()
    undone: bool = False


class Signal(Event):
    character: str
    kind: Literal["signal", "dampened"]
    term: str
    reason: str
    heuristic: bool = False
    sources: Sources = ()


class Bucket(Record):
    """One day's signals."""

    counts: Weights = {}
    insights: tuple[tuple[str, int], ...] = ()
    """The term and the memory number of its first few."""


class SignalWindow(Panes[Bucket]):
    """A pane for each day with signals, by days since the epoch."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    panes: dict[int, Bucket] = Field({}, alias="days")


class Personality(Record):
    written: Disposition = Disposition()
    """As its file last had it."""
    evolved: Profile | None = None
    """Until it has evolved, the file's disposition counts."""
    frozen: bool = False
    temperament: Temperament = AS_WRITTEN
    evolutions: tuple[Evolution, ...] = ()
    weeks: dict[int, Weights] = {}
    """Effective weights when last seen in each week, by the day of its Monday."""


UNFORMED = Personality()
"""That of a character with no row yet."""
