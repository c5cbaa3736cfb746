"""A key's clock, for a pipeline whose stages must agree on the time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.durable import Deadline, Time
from quarkmind.model.record import FOREVER, NEVER, Tick
from quarkmind.model.table import Table, scanned
from quarkmind.operators.durable.common import At
from quarkmind.operators.stage import Kinds, Operator, R, before, declare
from quarkmind.operators.tables.declarations import AllTables
from quarkmind.operators.tables.rules import Times

_ROW = "clock"


class Stop(Tick):
    """A deadline that the clock passes on its way to a record's time."""

    heading: int

    @property
    def until(self) -> int:
        return self.heading


@dataclass(frozen=True)
class Clock:
    """Event time that never goes back."""

    clock: Annotated[Table[Time], Times(past=("now",))]

    def now(self, _: object = None) -> int:
        """It takes a record and ignores it, so that it can be an operator's `at`."""
        row = self.clock.get(_ROW)
        return row.now if row else 0

    def move_to(self, time: int) -> None:
        row = self.clock.get(_ROW)
        if row is None or time > row.now:
            self.clock[_ROW] = Time(now=time)


def move_clock(kind: Kinds[R], clock: Clock, tables: AllTables, at: At[R]) -> Operator:
    """Move the clock to each record of this type, with a tick at every deadline on the way.

    So the result is the same whether a runner's tick or a later record brought the time on.
    """
    rows = ((declared.row_type, table) for declared, table in tables)
    timed = [table for row, table in rows if issubclass(row, Deadline) and not row.waits_for_runner]
    any_table = scanned(clock.clock)

    def first_after(passed: int) -> int:
        due = FOREVER
        for table in timed:
            if (first := table.first_due()[0]) <= passed:  # its owner has let it stand
                first = min((row.at for row in table.values() if row.at > passed), default=due)
            if first < due:
                due = first
        return due

    def advance(record: R) -> Iterator[Stop] | None:
        if not any_table.nothing_due_by(until := at(record)):
            return stop_on_the_way(until)
        clock.move_to(until)
        return None

    def stop_on_the_way(until: int) -> Iterator[Stop]:
        passed = NEVER
        while (due := first_after(passed)) <= until and due < FOREVER:
            clock.move_to(due)
            passed = min(clock.now(), until)
            yield Stop(at=passed, heading=until)
        clock.move_to(until)

    return declare("move_clock", before(kind, advance), Tick, clock, *timed)
