"""How growth moves a character's behaviour. The mind works it out, and chat applies it."""

from quarkmind.model.character import NeedRates
from quarkmind.model.record import Event, Record


class Temperament(Record):
    """What growth has done to behaviour, as factors on the settings of the character's file."""

    social: float = 1
    curiosity: float = 1
    expression: float = 1
    """How fast each need builds."""
    speaking: float = 1
    """How readily a need makes it speak."""
    reacting: float = 1
    length: float = 1


AS_WRITTEN = Temperament()


class TemperamentChange(Event):
    character: str
    temperament: Temperament


class Tempered(Record):
    """Chat's row of a character whose temperament has moved."""

    written: NeedRates
    temperament: Temperament


_FACTORS = {
    "social": "need for company",
    "curiosity": "curiosity",
    "expression": "need to share",
    "speaking": "readiness to speak",
    "reacting": "readiness to react",
    "length": "length",
}


def describe_temperament(temperament: Temperament) -> str:
    moved = [f"{_FACTORS[name]} ×{factor:g}" for name, factor in temperament if factor != 1]
    return ", ".join(moved) or "as its file has it"
