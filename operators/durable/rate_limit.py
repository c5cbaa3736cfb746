"""A sliding-window rate limit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from reactivex import compose

from quarkmind.model.durable import Limited, Use, Uses
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import (
    EVENT_TIME,
    At,
    By,
    Refused,
    T,
    need_functions,
    one_group,
)
from quarkmind.operators.durable.timers import when_due
from quarkmind.operators.stage import Kinds, Operator, as_tuple, declare, on

_UNUSED = Uses()


@dataclass(frozen=True)
class RateLimit:
    """For a stage that asks first and counts later, or weighs several limits together."""

    table: Table[Uses]
    per: int

    def next_slot(
        self, group: str, at: int, count: int, tag: str | None = None, reserved: int = 0
    ) -> int:
        """When fewer than `count` uses lie in the window. With a tag, only its uses count.

        `reserved` more are counted as made just now.
        """
        uses = _recent(self.table.get(group, _UNUSED), at, self.per)
        times = [use.at for use in uses if tag is None or tag in use.tags] + [at] * reserved
        return times[-count] + self.per if len(times) >= count else at

    def use(self, group: str, at: int, tags: tuple[str, ...] = ()) -> None:
        recent = _recent(self.table.get(group, _UNUSED), at, self.per)
        self.table[group] = Uses(uses=(*recent, Use(at, tags)))

    def last_use(self, group: str) -> int | None:
        uses = self.table.get(group, _UNUSED).uses
        return uses[-1].at if uses else None


def rate_limit(
    kind: Kinds[T],
    table: Table[Limited[Any]],
    *,
    by: By[T] = one_group,
    count: int,
    per: float,
    excess: Literal["wait", "refuse", "drop"] = "refuse",
    most_waiting: int = 1000,
    at: At[T] = EVENT_TIME,
) -> Operator:
    """Let through `count` of a group's records in any span of `per`.

    The others are dropped, or become `Refused`, or wait their turn in order. Past `most_waiting`
    of those, they too become `Refused`.
    """
    need_functions("rate_limit", by=by)
    if count < 1 or per < 1:
        raise ValueError("rate_limit: count and per must be at least 1")
    span = int(per)

    def keep(group: str, uses: tuple[Use, ...], waiting: tuple[T, ...]) -> None:
        if uses:  # due when a slot frees or, if nothing waits, when the row can go
            due = uses[0 if waiting else -1].at + span
            table[group] = Limited(at=due, uses=uses, waiting=waiting)
        else:
            del table[group]

    def release(group: str, until: int) -> Iterator[T]:
        while (row := table.get(group)) and row.at <= until:
            uses = _recent(row, row.at, span)
            going = row.waiting[: count - len(uses)]
            keep(group, uses + (Use(row.at),) * len(going), row.waiting[len(going) :])
            yield from going

    def admit(record: T) -> Iterator[T | Refused[T]]:
        group, now = by(record), at(record)
        yield from release(group, now)
        row = table.get(group) or Limited()
        now = max(now, row.uses[-1].at) if row.uses else now
        uses = _recent(row, now, span)
        if len(uses) < count:
            keep(group, (*uses, Use(now)), ())
            yield record
        elif excess == "wait" and len(row.waiting) < most_waiting:
            keep(group, uses, (*row.waiting, record))
        elif excess != "drop":
            full = f"{most_waiting} are waiting already"
            reason = full if excess == "wait" else f"over the limit of {count} in {span} ms"
            yield Refused(record, reason, uses[0].at + span)

    emits = (*as_tuple(kind), *([] if excess == "drop" else [Refused]))
    steps = compose(on(kind, admit), when_due(table, lambda group, row, _: release(group, row.at)))
    return declare("rate_limit", steps, emits, table)


def _recent(row: Uses, at: int, per: int) -> tuple[Use, ...]:
    return tuple(use for use in row.uses if at - use.at < per)
