"""A key's clock, for a pipeline whose stages must agree on the time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from quarkmind.model.durable import Time
from quarkmind.model.record import FOREVER, Tick
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import At
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Kinds, Operator, R, as_tuple, declare, on

_ROW = "clock"


def time_in(table: Table[Time]) -> int:
    row = table.get(_ROW)
    return row.now if row else 0


@dataclass(frozen=True)
class Clock:
    """Event time that never goes back."""

    table: Table[Time]

    def now(self, _: object = None) -> int:
        """It takes a record and ignores it, so that it can be an operator's `at`."""
        return time_in(self.table)

    def move_to(self, time: int) -> None:
        row = self.table.get(_ROW)
        if row is None or time > row.now:
            self.table[_ROW] = Time(now=time)

    def rewind(self, time: int) -> None:
        """Only for a clock that was wrong."""
        self.table[_ROW] = Time(now=time)


def keep_time(
    kind: Kinds[R], clock: Clock, timers: Timers[Any], *, at: At[R], also: Sequence[Table[Any]] = ()
) -> Operator:
    """Move the clock to each record of this type, stopping at every deadline on the way.

    A timer fires there. A row of a table in `also` gets a `Tick`, on which a later stage must
    delete or postpone it. So the result is the same whether a tick or a later record brought it on.
    """
    tables = (timers.table, *also)

    def earliest() -> int:
        due = FOREVER
        for table in tables:
            for row in table.values():
                if row.at < due:
                    due = row.at
        return due

    def advance(record: R) -> Iterator[object]:
        until = at(record)
        while (due := earliest()) <= until and due < FOREVER:
            clock.move_to(due)
            name = next((name for name, row in timers.table.items() if row.at == due), None)
            yield Tick(at=due) if name is None else timers.take(name, clock.now(), until)
        clock.move_to(until)
        yield record

    emits: tuple[type, ...] = (*as_tuple(timers.payloads), Tick, *as_tuple(kind))
    return declare("keep_time", on(kind, advance), emits, clock, *tables)
