"""Silence after speech, which a higher rank preempts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from quarkmind.model.durable import Cooldown
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import (
    EVENT_TIME,
    At,
    By,
    Length,
    Refused,
    T,
    length_for,
    need_functions,
    one_group,
)
from quarkmind.operators.stage import Kinds, Operator, as_tuple, declare, on
from quarkmind.operators.tables.rules import Times

_NEVER_STARTED = Cooldown()
COOLDOWN_TIMES = Times(past=("since",))


@dataclass(frozen=True)
class Cooldowns:
    """For a stage that asks first and starts later, or weighs several limits together.

    A length is given when asking, so a changed setting applies at once. As a function of the row,
    it can depend on the rank, or grow with each start as a back-off does.
    """

    table: Table[Cooldown]

    def __getitem__(self, group: str) -> Cooldown:
        return self.table.get(group, _NEVER_STARTED)

    def ends(self, group: str, length: Length[Cooldown]) -> int:
        row = self[group]
        return row.since + length_for(length, row)

    def allows(self, group: str, at: int, length: Length[Cooldown], rank: int = 0) -> bool:
        return at >= self.ends(group, length) or rank > self[group].rank

    def start(self, group: str, at: int, rank: int = 0, times: int = 1) -> None:
        self.table[group] = Cooldown(since=at, rank=rank, times=self[group].times + times)

    def reset(self, group: str) -> None:
        """Count its starts from 0 again."""
        self.table[group] = self[group].but(times=0)


def cooldown(
    kind: Kinds[T],
    table: Table[Cooldown],
    *,
    by: By[T] = one_group,
    length: Length[Cooldown],
    rank: Callable[[T], int] = lambda _: 0,
    excess: Literal["drop", "refuse"] = "drop",
    at: At[T] = EVENT_TIME,
) -> Operator:
    """After a record, hold back its group's others for `length`, but for those of a higher rank."""
    need_functions("cooldown", by=by)
    cooldowns = Cooldowns(table)

    def admit(record: T) -> Iterator[T | Refused[T]]:
        group, now = by(record), at(record)
        if cooldowns.allows(group, now, length, rank(record)):
            cooldowns.start(group, max(now, cooldowns[group].since), rank(record))
            yield record
        elif excess == "refuse":
            yield Refused(record, "too soon after the last", cooldowns.ends(group, length))

    emits = (*as_tuple(kind), *([Refused] if excess == "refuse" else []))
    return declare("cooldown", on(kind, admit), emits, table)
