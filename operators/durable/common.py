"""The arguments that the durable operators have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Generic, TypeAlias, TypeVar

from quarkmind.model.errors import WiringError

T = TypeVar("T")

By: TypeAlias = Callable[[T], str]
"""Names a record's group within its key. Each group has one row."""
At: TypeAlias = Callable[[T], int]
Length: TypeAlias = float | Callable[[T], float]
"""In the unit of `at`: the same for all, or given by each record."""

EVENT_TIME: At[Any] = attrgetter("at")


@dataclass(slots=True)
class Refused(Generic[T]):
    """A record that a limit did not let through."""

    record: T
    reason: str
    until: int
    """When one like it would pass."""


def one_group(_: object) -> str:
    return "all"


def length_for(length: Length[T], record: T) -> int:
    return int(length(record) if callable(length) else length)


def need_functions(operator: str, **given: object) -> None:
    """Refuse now what would otherwise fail at every record."""
    for name, value in given.items():
        if not callable(value):
            raise WiringError(
                f"{operator}: `{name}` is a function, as in {name}=lambda record: ..."
            )
