"""The shapes of windows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from quarkmind.model.record import FOREVER

A = TypeVar("A")


@dataclass(frozen=True)
class Hopping:
    """Windows of `size`, one ending every `step` from the epoch. Each step is one pane."""

    size: int
    step: int

    def __post_init__(self) -> None:
        _whole(self)
        if not 0 < self.step <= self.size or self.size % self.step:
            raise ValueError("a window's size must be a whole number of steps, at least 1")

    def panes_at(self, panes: Mapping[int, A], at: int) -> dict[int, A]:
        """Those that a window which ends after this time holds."""
        first = at // self.step - self.size // self.step
        return {number: pane for number, pane in panes.items() if number > first}


@dataclass(frozen=True)
class Tumbling:
    """Windows of `size`, end to end from the epoch.

    If not `aligned`, the first starts with the first record. The record that reaches a window's end
    is then its last, and the next window starts at that record's time.
    """

    size: int
    aligned: bool = True

    def __post_init__(self) -> None:
        _whole(self)
        if self.size < 1:
            raise ValueError("a window's size must be at least 1")


@dataclass(frozen=True)
class Session:
    """A window from a first record until `gap` passes without one."""

    gap: int = FOREVER

    def __post_init__(self) -> None:
        _whole(self)


def _whole(shape: object) -> None:
    """Lengths such as `1.5 * HOUR` are floats."""
    for name, value in vars(shape).items():
        if not isinstance(value, int | float):
            raise TypeError(f"a window's {name} is in milliseconds, as in 5 * SECOND")
        if isinstance(value, float):
            object.__setattr__(shape, name, int(value))


Shape: TypeAlias = Hopping | Tumbling | Session
