"""A server's clock, and what keeps a wrong clock, anywhere, from silencing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from quarkmind.model.chat.decisions import ClockSkew
from quarkmind.model.chat.events import Join, Message, Reaction, Typing
from quarkmind.model.durable import Cooldown
from quarkmind.model.provenance import Rewind
from quarkmind.model.record import MINUTE, Event, Tick
from quarkmind.model.table import Table
from quarkmind.operators.durable.clock import Clock, move_clock
from quarkmind.operators.durable.cooldown import COOLDOWN_TIMES, cooldown
from quarkmind.operators.stage import Operator, stage
from quarkmind.operators.tables.declarations import AllTables

# An owner's command is not among them: it bears today's date, even in last year's history.
_MOVE_THE_CLOCK: tuple[type[Event], ...] = (Message, Reaction, Typing, Join, Tick)


@dataclass(frozen=True)
class SkewTables:
    skew_cooldowns: Annotated[Table[Cooldown], COOLDOWN_TIMES]


@stage()
def keep_time(clock: Clock, tables: AllTables) -> Operator:
    """Move the server's clock, and let all that falls due on the way fire first."""

    def server_time(event: Event) -> int:
        return event.ingested or event.at if type(event) is Message else event.at

    return move_clock(_MOVE_THE_CLOCK, clock, tables, server_time)


@stage()
def note_skews(tables: SkewTables) -> Operator:
    """Let through one skew a minute for each kind of record."""
    return cooldown(ClockSkew, tables.skew_cooldowns, by=lambda skew: skew.source, length=MINUTE)


def bound_time(record: Event, stored: int, now: int, limit: int) -> Sequence[Event]:
    """What to process in place of a live record, given the server's time and the runner's.

    A time past `limit` becomes `now`. If nothing is past it, the runner's time changes nothing.
    """
    ingested = record.ingested or 0 if type(record) is Message else 0
    if record.at <= limit and ingested <= limit and stored <= limit:
        return (record,)
    first: list[Event] = []
    if stored > limit:
        first += (
            Rewind(at=now, by=stored - now),
            ClockSkew(at=now, ahead=stored - now, source="stored clock"),
        )
    if (ahead := max(record.at, ingested)) > limit:
        source, message = (
            getattr(record, "type", ""),
            record.id if type(record) is Message else None,
        )
        first.append(ClockSkew(at=now, ahead=ahead - now, source=source, message=message))
        record = record.but(at=min(record.at, now))
        record = record.but(ingested=min(ingested, now)) if ingested else record
    return (*first, record)
