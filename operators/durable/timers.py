"""Rows that fall due, and timers that survive a restart."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from quarkmind.model.durable import Deadline, Payload, Timer
from quarkmind.model.record import Tick
from quarkmind.model.table import Table
from quarkmind.operators.stage import Kinds, Operator, before, declare

Row = TypeVar("Row", bound=Deadline)


def when_due(table: Table[Row], take: Callable[[str, Row, Tick], Iterable[object]]) -> Operator:
    """Ahead of each tick, hand `take` the rows that are due, earliest first.

    It must delete or postpone each. Every timer, window and timeout fires through this.
    """

    def due_by(tick: Tick) -> list[tuple[int, str]]:
        rows = ((name, row) for name, row in table.items() if row.at <= tick.at)
        return sorted(
            (row.at, name) for name, row in rows if type(tick) is Tick or not row.waits_for_runner
        )

    def fire(tick: Tick) -> Iterator[object]:
        while table and (due := due_by(tick)):
            for at, name in due:
                if (row := table.get(name)) and row.at == at:
                    yield from take(name, row, tick)

    return before(Tick, fire)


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
