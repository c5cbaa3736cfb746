"""The arguments that the durable operators have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Generic, TypeAlias, TypeVar

from quarkmind.model.durable import Deadline
from quarkmind.model.table import Table

T = TypeVar("T")
Row = TypeVar("Row", bound=Deadline)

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


def by_key(_: object) -> bool | None:
    """Leaves it to the key whether a row's deadline is live."""
    return None


def length_for(length: Length[T], record: T) -> int:
    return int(length(record) if callable(length) else length)


def due_rows(table: Table[Row], until: int) -> Iterator[tuple[str, Row]]:
    """The rows that are due, earliest first. The caller deletes or postpones each."""
    while table and (due := sorted((r.at, name) for name, r in table.items() if r.at <= until)):
        for at, name in due:
            if (row := table.get(name)) and row.at == at:
                yield name, row
