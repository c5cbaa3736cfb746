"""Rows that fall due, and timers that survive a restart."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from quarkmind.model.durable import Deadline, Payload, Timer
from quarkmind.model.record import FOREVER, Tick
from quarkmind.model.table import Table, scanned
from quarkmind.operators.stage import Kinds, Operator, before, declare

Row = TypeVar("Row", bound=Deadline)


def due_by(table: Table[Row], time: int) -> Iterator[tuple[str, Row]]:
    """The row that falls due first, again and again. The caller deletes or postpones each."""
    rows = scanned(table)
    while (first := rows.first_due())[0] <= time and first[0] < FOREVER:
        yield first[1], rows[first[1]]


def when_due(table: Table[Row], take: Callable[[str, Row, Tick], Iterable[object]]) -> Operator:
    """Ahead of each tick, hand `take` the rows that are due, earliest first.

    It must delete or postpone each. Every timer, window and timeout fires through this.
    """

    rows = scanned(table)

    def fire(tick: Tick) -> Iterator[object]:
        for name, row in due_by(table, tick.at):
            if row.waits_for_runner and type(tick) is not Tick:
                return
            yield from take(name, row, tick)

    return before(Tick, lambda tick: fire(tick) if rows.first_due()[0] <= tick.at else None)


@dataclass(frozen=True)
class Timers(Generic[Payload]):
    """Named timers in one table. Each fires once, as its payload."""

    table: Table[Timer[Payload]]
    payloads: Kinds[Payload]

    def set(self, name: str, at: float, payload: Payload) -> None:
        """Set a timer, or move the one of this name."""
        self.table[name] = Timer(at=int(at), payload=payload)

    def cancel(self, name: str) -> None:
        self.table.pop(name, None)

    def due_at(self, name: str) -> int | None:
        timer = self.table.get(name)
        return timer.at if timer else None

    def fire(self) -> Operator:
        """Emit each payload when it is due."""

        def take(name: str, timer: Timer[Payload], tick: Tick) -> Iterator[Payload]:
            del self.table[name]
            yield timer.payload.but(at=timer.at, until=tick.until)

        return declare("timers", when_due(self.table, take), self.payloads, self)
