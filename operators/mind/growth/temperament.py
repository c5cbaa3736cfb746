"""Turns a change of disposition into a change of behaviour."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

from quarkmind.model.character import Disposition
from quarkmind.model.chat.topics import Idle
from quarkmind.model.mind.records import Evolution, Temperament, TemperamentChange, Weights
from quarkmind.model.record import DAY
from quarkmind.operators.mind.growth import weights as arithmetic
from quarkmind.operators.mind.growth.weights import DispositionState, GrowthTables
from quarkmind.operators.stage import Operator, after, before, stage

_TRAITS = tomllib.loads(files(__package__).joinpath("traits.toml").read_text(encoding="utf-8"))
_GAIN = 1.5  # doublings for each unit of weight that moves; replacing the dominant moves about 0.5
_NOTICEABLE = 1.15
_HABITS = {
    "length": (
        "You keep it shorter than you used to.",
        "You go into more detail than you used to.",
    ),
    "reacting": ("You seldom just react.", "You often let a reaction speak for you."),
}


@stage(emits=TemperamentChange)
def follow_signals(growth: GrowthTables) -> Operator:
    """Tell chat when the weights have moved a character's behaviour by a step.

    Keyed by server. Keeps the temperament last told.
    """
    return before(Idle, lambda idle: _changes(growth, idle.persona.key, idle.at))


@stage(emits=TemperamentChange)
def follow_evolutions(growth: GrowthTables) -> Operator:
    """The same, once an evolution is published."""
    return after(Evolution, lambda one: _changes(growth, one.character, one.at))


def _changes(growth: GrowthTables, character: str, at: int) -> Iterator[TemperamentChange]:
    if grown := growth.dispositions.get(character):
        window = growth.signals.get(character)
        weights = arithmetic.present_weights(grown.written, grown, window, at // DAY)
        if (temperament := _temperament(grown.written, weights)) != grown.temperament:
            growth.dispositions[character] = grown.but(temperament=temperament)
            yield TemperamentChange(at=at, character=character, temperament=temperament)


def habits(temperament: Temperament) -> list[str]:
    """What a prompt says of it."""
    factors = {name: getattr(temperament, name) for name in _HABITS}
    return [_HABITS[name][f > 1] for name, f in factors.items() if max(f, 1 / f) > _NOTICEABLE]


def stock_opening(grown: DispositionState | None) -> str:
    """With no model, this is how an evolution is heard."""
    traits = _TRAITS.get(grown.evolved.dominant) if grown and grown.evolved else None
    return f"{traits['opening']} " if traits else ""


def _temperament(written: Disposition, weights: Weights) -> Temperament:
    """The file's settings are those of the file's disposition, so only the change counts."""
    start = arithmetic.base_profile(written, None).weights
    moved = {term: weights[term] - start[term] for term in start if term in _TRAITS}
    pulls = {
        name: sum(by * _TRAITS[term][name] for term, by in moved.items())
        for name in Temperament.model_fields
    }
    return Temperament(**{name: round(2 ** (_GAIN * pull), 1) for name, pull in pulls.items()})
