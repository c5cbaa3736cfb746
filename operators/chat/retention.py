"""What leaves a server: how far an erasure reaches, and when a server or a DM expires."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from reactivex import compose

from quarkmind.model.chat.events import Join, Leave
from quarkmind.model.durable import Deadline, Due, Timer
from quarkmind.model.provenance import Erase, Expired
from quarkmind.model.record import DAY, HOUR, Tick
from quarkmind.model.table import Table
from quarkmind.operators.chat.deciding.tables import Decisions
from quarkmind.operators.chat.history.tables import History
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.declarations import AllTables
from quarkmind.operators.tables.rules import Times, Words
from quarkmind.operators.tables.tombstones import Text, retellings

_TIMER = "retention"


class RetentionDue(Due):
    """The timer for a key's expiry."""

    state: Literal["in use", "departed", "over"] = "in use"


@dataclass(frozen=True)
class RetentionTables:
    retention: Annotated[Table[Timer[RetentionDue]], Times()]


@stage(emits=Expired)
def expire_key(
    own: RetentionTables, members: Members, history: History, clock: Clock, tables: AllTables
) -> Operator:
    """Emit `Expired` when the grace after the last departure, or a DM's idle time, is over.

    Keyed by server, on its clock. Keeps one timer. Only a tick expires a key: a message or a join
    that finds the timer due shows that the key is in use again. A replayed key never expires.
    """
    timers, channels = Timers(own.retention, RetentionDue), history.channels
    dated = [table for rule, table, _ in tables.under(Times, Deadline) if rule.calendar]

    def days(setting: str) -> int:
        return int(max(getattr(one.character.retention, setting) for one in members.values()) * DAY)

    def is_deserted() -> bool:
        return not any(member.present or member.kept for member in members.values())

    def idle_until() -> int | None:
        """None unless the key is a DM. What waits for a date keeps it in use."""
        rows = channels.values()
        if rows and all(channel.place.kind == "dm" for channel in rows):
            idle = max(channel.newest[0] for channel in rows) + days("idle_dm_days")
            return max([idle, *(row.at + DAY for table in dated for row in table.values())])
        return None

    def join(event: Join) -> None:
        if members[event.character.key].live:
            timers.set(_TIMER, clock.now() + days("idle_dm_days"), RetentionDue())

    def leave(event: Leave) -> None:
        if (member := members.get(event.character)) and member.live and is_deserted():
            start_grace(max(event.at, clock.now()))

    def start_grace(at: int) -> None:
        timers.set(_TIMER, at + days("departed_days"), RetentionDue(state="departed"))

    def check(due: RetentionDue) -> None:
        until = idle_until()
        if is_deserted() and due.state == "in use":  # it was left before there was a grace period
            start_grace(due.until)
        elif is_deserted() or (until is not None and until <= due.at):
            timers.set(_TIMER, due.until + HOUR, RetentionDue(state="over"))
        elif until is not None:
            timers.set(_TIMER, until, RetentionDue())

    def expire(tick: Tick) -> Iterator[Expired]:
        over = (timer := timers.table.get(_TIMER)) and timer.payload.state == "over"
        if (
            over
            and type(tick) is Tick
            and (is_deserted() or (idle_until() or tick.at + 1) <= tick.at)
        ):
            yield Expired(at=tick.at)

    return compose(
        timers.fire(),
        before(Join, join),
        before(Leave, leave),
        on(RetentionDue, check),
        before(Tick, expire),
    )


@stage(emits=Erase)
def widen_erasure(history: History, decisions: Decisions, tables: AllTables) -> Operator:
    """Add the threads of deleted channels, and the posts that retell an erased person's words."""

    def widen(erase: Erase) -> Iterator[Erase]:
        places = [channel.place for channel in history.channels.values()] if erase.channels else []
        threads = [place.id for place in places if place.parent in erase.channels]
        traced = erase.authors and any(t.holding(erase.authors) for _, t, _ in tables.under(Words))
        retold = retellings(
            Text(x.id, x.at, x.text, bool(x.drawn_from), erase.covers((x.source, *x.drawn_from)))
            for block in (history.history.values() if traced else ())
            for x in block.lines
        )
        yield Erase(
            at=erase.at,
            messages=(*erase.messages, *retold),
            authors=erase.authors,
            for_good=erase.for_good,
            channels=(*erase.channels, *threads),
            broadcast=erase.broadcast and not (traced or decisions.in_flight.all()),
        )

    return on(Erase, widen)
