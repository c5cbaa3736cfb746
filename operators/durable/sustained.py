"""Tells a lasting state from a passing one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic

from quarkmind.model.durable import Held
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import EVENT_TIME, At, By, T, need_functions, one_group
from quarkmind.operators.stage import Kinds, Operator, after, declare

_NOTHING = Held()


@dataclass(slots=True)
class Sustained(Generic[T]):
    group: str
    since: int
    record: T
    """The first by which the condition had held for long enough."""


@dataclass(frozen=True)
class Conditions:
    """For a stage that follows several conditions in one row."""

    table: Table[Held]

    def __getitem__(self, group: str) -> Held:
        return self.table.get(group, _NOTHING)

    def observe(self, group: str, holding: Mapping[str, int], at: int) -> list[str]:
        """Note the conditions that hold, each with the length it needs. Returns the newly met."""
        before = self[group]
        since = {name: before.since.get(name, at) for name in holding}
        standing = tuple(
            name for name in holding if at - since[name] >= holding[name] or name in before.standing
        )
        if not since:
            self.table.pop(group, None)
        elif (since, standing) != (before.since, before.standing):
            self.table[group] = Held(since=since, standing=standing)
        return [name for name in standing if name not in before.standing]


def sustained(
    kind: Kinds[T],
    table: Table[Held],
    *,
    by: By[T] = one_group,
    condition: Callable[[T], object],
    length: int,
    at: At[T] = EVENT_TIME,
) -> Operator:
    """Emit `Sustained` once a condition has been true of all of a group's records for `length`.

    It fires again only after the condition has lapsed. Silence proves nothing, so ticks do nothing.
    """
    need_functions("sustained", by=by, condition=condition)
    conditions, name = Conditions(table), "condition"

    def observe(record: T) -> Iterator[Sustained[T]]:
        group = by(record)
        if conditions.observe(group, {name: length} if condition(record) else {}, at(record)):
            yield Sustained(group, conditions[group].since[name], record)

    return declare("sustained", after(kind, observe), Sustained, table)
