"""What the coach keeps of each game, and from game to game."""

from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.durable import Cooldown, Panes, Uses
from quarkmind.model.game.advice import Advice, Compliance
from quarkmind.model.game.review import Briefing
from quarkmind.model.record import Record
from quarkmind.model.table import Table
from quarkmind.operators.game.lifecycle import MANY_PER_GAME, ONE_PER_GAME


class Option(Record):
    """Advice that could be given, as fixed on the frame that prompted it."""

    advice: Advice
    baseline: int
    """How many of the check's subject had been started by then."""
    chance: float
    """How often the check is met when nobody hears the advice."""


class Commitment(Record):
    chosen: Option
    others: tuple[Option, ...] = ()
    """What a model may choose instead, until the advice is delivered."""
    known_types: tuple[str, ...] = ()
    """The types that a model's wording may name."""
    started: int = 0
    """Since the advice."""


class Waiting(Record):
    """A moment that has not been advised on yet."""

    kind: str
    subject: str | None = None
    until: int


class WaitingMoments(Record):
    """A game's moments that wait for their turn, the newest first."""

    waiting: tuple[Waiting, ...] = ()


class Chance(Record):
    """How often the player did what a play asks when they could not hear it."""

    met: float = 0
    checked: float = 0


@dataclass(frozen=True)
class CoachTables:
    waiting_moments: Annotated[Table[WaitingMoments], ONE_PER_GAME]
    advice_cooldowns: Annotated[Table[Cooldown], MANY_PER_GAME]
    advice_rates: Annotated[Table[Uses], ONE_PER_GAME]
    commitments: Annotated[Table[Commitment], MANY_PER_GAME]
    compliance: Annotated[Table[Panes[Compliance]], ONE_PER_GAME]
    chances: Table[Chance]
    briefings: Table[Briefing]
