"""Gathers a burst of records into one batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from reactivex import compose

from quarkmind.model.durable import Burst
from quarkmind.model.record import FOREVER
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import (
    EVENT_TIME,
    At,
    By,
    Length,
    T,
    length_for,
    need_functions,
    one_group,
)
from quarkmind.operators.durable.timers import when_due
from quarkmind.operators.stage import Kinds, Operator, declare, on

Item = TypeVar("Item")


@dataclass(slots=True)
class Batch(Generic[Item]):
    group: str
    items: tuple[Item, ...]
    since: int
    at: int
    """When the burst ended."""


def debounce(
    kind: Kinds[T],
    table: Table[Burst[Any]],
    *,
    by: By[T] = one_group,
    quiet: Length[T],
    longest: Length[T],
    item: Callable[[T], object] = lambda record: record,
    at: At[T] = EVENT_TIME,
) -> Operator:
    """Replace a group's records with one `Batch`, after `quiet` without any, or after `longest`.

    `item` gives what is kept of a record. If it gives None, the record only moves the end of a
    burst that is being gathered.
    """
    need_functions("debounce", by=by)

    def flush(group: str, burst: Burst[Any]) -> Batch[Any]:
        del table[group]
        return Batch(group, burst.items, burst.since, burst.at)

    def gather(record: T) -> Iterator[Batch[Any]]:
        group, now, kept = by(record), at(record), item(record)
        if (burst := table.get(group)) and burst.at <= now:
            yield flush(group, burst)
            burst = table.get(group)  # a later stage may have put some back
        since = burst.since if burst else now
        limit = since + length_for(longest, record)
        end = max(min(now + length_for(quiet, record), limit), now)
        if kept is not None:
            items = (*burst.items, kept) if burst else (kept,)
            table[group] = Burst(at=end, since=since, items=items)
        elif burst and since <= now and burst.at <= limit:  # past that, it was put back
            table[group] = burst.but(at=end)

    expire = when_due(table, lambda group, burst, _: [flush(group, burst)])
    return declare("debounce", compose(on(kind, gather), expire), Batch, table)


def put_back(
    table: Table[Burst[Item]], batch: Batch[Item], items: Sequence[Item], until: int = FOREVER
) -> None:
    """Let items wait on, ahead of any gathered since: until a time, a new record or `resume`."""
    if items:
        burst = table.get(batch.group) or Burst(at=until, since=batch.since, items=())
        table[batch.group] = burst.but(items=(*items, *burst.items))


def resume(table: Table[Burst[Item]], group: str, at: int) -> None:
    """Make the items that were put back without a time fall due."""
    if (burst := table.get(group)) and burst.at == FOREVER:
        table[group] = burst.but(at=at)
