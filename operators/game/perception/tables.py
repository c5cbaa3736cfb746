"""What perception keeps of each game."""

from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.durable import Held, Panes
from quarkmind.model.record import NEVER, Record
from quarkmind.model.table import Table
from quarkmind.operators.game.analysis import Intel, Losses
from quarkmind.operators.game.lifecycle import ONE_PER_GAME


class MomentState(Record):
    """What earlier frames of a game showed, for moments that compare with them."""

    bases_started: int = 0
    last_expansion: int = 0
    army_mark: int = 0
    """The army's value at its last shift."""
    peak_supply: float = 0
    ending: bool = False


class Period(Record):
    """A phase or an arc that is still open."""

    since: int
    workers: int
    army: int
    parts: tuple[str, ...] = ()
    """The kinds of its moments, or the themes of its phases."""


class SummaryState(Record):
    """A game's latest arc."""

    last_arc: str = ""
    """Its text."""
    period: Period | None = None
    closed: int = NEVER


@dataclass(frozen=True)
class PerceptionTables:
    losses: Annotated[Table[Panes[Losses]], ONE_PER_GAME]
    intel: Annotated[Table[Intel], ONE_PER_GAME]
    conditions: Annotated[Table[Held], ONE_PER_GAME]
    moments: Annotated[Table[MomentState], ONE_PER_GAME]
    phases: Annotated[Table[Panes[Period]], ONE_PER_GAME]
    arcs: Annotated[Table[Panes[Period]], ONE_PER_GAME]
    summaries: Annotated[Table[SummaryState], ONE_PER_GAME]
