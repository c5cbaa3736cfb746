"""Turns a change of disposition into a change of behaviour."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

from reactivex import compose

from quarkmind.model.character import Disposition
from quarkmind.model.chat.experiences import Idle
from quarkmind.model.mind.growth import (
    Evolution,
    Personality,
    SignalWindow,
    Weights,
)
from quarkmind.model.record import DAY
from quarkmind.model.table import Table
from quarkmind.model.temperament import Temperament, TemperamentChange
from quarkmind.operators.mind import profile as arithmetic
from quarkmind.operators.stage import Operator, after, stage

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
def follow_disposition(dispositions: Table[Personality], signals: Table[SignalWindow]) -> Operator:
    """Tell chat when the weights have moved a character's behaviour by a step.

    Keyed by server. Keeps the temperament last told.
    """

    def check(character: str, at: int) -> Iterator[TemperamentChange]:
        if grown := dispositions.get(character):
            window = signals.get(character)
            weights = arithmetic.present_weights(grown.written, grown, window, at // DAY)
            if (temperament := _temperament(grown.written, weights)) != grown.temperament:
                dispositions[character] = grown.but(temperament=temperament)
                yield TemperamentChange(at=at, character=character, temperament=temperament)

    return compose(
        after(Idle, lambda idle: check(idle.persona.key, idle.at)),
        after(Evolution, lambda evolution: check(evolution.character, evolution.at)),
    )


def habits(temperament: Temperament) -> list[str]:
    """What a prompt says of it."""
    factors = {name: getattr(temperament, name) for name in _HABITS}
    return [_HABITS[name][f > 1] for name, f in factors.items() if max(f, 1 / f) > _NOTICEABLE]


def stock_opening(grown: Personality | None) -> str:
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
