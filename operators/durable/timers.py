"""Timers that survive a restart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from quarkmind.model.durable import Payload, Timer
from quarkmind.model.record import Event, Tick
from quarkmind.model.table import Table
from quarkmind.operators.durable.common import EVENT_TIME, At, due_rows
from quarkmind.operators.stage import Kinds, Operator, as_tuple, declare, on


@dataclass(frozen=True)
class Timers(Generic[Payload]):
    """Named timers in one table. Each fires once, as its payload."""

    table: Table[Timer[Payload]]
    payloads: Kinds[Payload]

    def set(self, name: str, at: float, payload: Payload, live: bool | None = None) -> None:
        """Set a timer, or move the one of this name."""
        self.table[name] = Timer(at=int(at), live=live, payload=payload)

    def cancel(self, name: str) -> None:
        self.table.pop(name, None)

    def due_at(self, name: str) -> int | None:
        timer = self.table.get(name)
        return timer.at if timer else None

    def take(self, name: str, at: int, until: int) -> Payload:
        """Remove a timer, and give its payload the time of firing."""
        return self.table.pop(name).payload.but(at=at, until=until)

    def fire(self, kind: Kinds[Event] = Tick, at: At[Any] = EVENT_TIME) -> Operator:
        """Emit the payloads that are due by each record of this type, ahead of that record."""

        def advance(record: Event) -> Iterator[Event]:
            until = at(record)
            for name, timer in due_rows(self.table, until):
                yield self.take(name, timer.at, until)
            yield record

        return declare(
            "timers", on(kind, advance), (*as_tuple(self.payloads), *as_tuple(kind)), self
        )
