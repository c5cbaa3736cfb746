"""Keeps a wrong clock, anywhere, from silencing a live server."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from quarkmind.model.chat.events import Message
from quarkmind.model.chat.skew import ClockSkew, Rewind
from quarkmind.model.chat.tables import ChannelState, ChatTables, Needs
from quarkmind.model.durable import Cooldown, Time, Uses
from quarkmind.model.record import FOREVER, Event
from quarkmind.model.table import Table
from quarkmind.operators.chat.history import History
from quarkmind.operators.durable.clock import Clock, time_in
from quarkmind.operators.stage import Operator, after, stage


def bound_time(record: Event, now: int, limit: int, tables: ChatTables) -> Sequence[Event]:
    """What to process in place of a live record, given the runner's time and the latest allowed.

    A time past `limit` becomes `now`. If nothing is past it, the runner's time changes nothing.
    """
    stored = time_in(tables.clock)
    ingested = record.ingested or 0 if type(record) is Message else 0
    if record.at <= limit and ingested <= limit and stored <= limit:
        return (record,)
    before: list[Event] = []
    if stored > limit:
        before += (
            Rewind(at=now, by=stored - now),
            ClockSkew(at=now, ahead=stored - now, source="stored clock"),
        )
    if (ahead := max(record.at, ingested)) > limit:
        source, message = (
            getattr(record, "type", ""),
            record.id if type(record) is Message else None,
        )
        before.append(ClockSkew(at=now, ahead=ahead - now, source=source, message=message))
        record = record.but(at=min(record.at, now))
        record = record.but(ingested=min(ingested, now)) if ingested else record
    return (*before, record)


@dataclass(frozen=True)
class TimedRows:
    """The tables that hold times of the server's clock."""

    clock: Table[Time]
    deadlines: Sequence[Table[Any]]
    cooldowns: Table[Cooldown]
    answers: Table[Uses]
    needs: Table[Needs]
    states: Table[ChannelState]
    history: History
    short_lived: Sequence[Table[Any]]
    """Those that are simply begun again."""


@stage()
def rewind_clock(rows: TimedRows) -> Operator:
    """Put a stored clock back. What was due keeps its distance, and what happened was just now."""

    def rewind(event: Rewind) -> None:
        now = event.at
        Clock(rows.clock).rewind(now)
        for table in rows.deadlines:
            for name, row in table.items():
                if row.at < FOREVER:
                    table[name] = row.but(at=max(row.at - event.by, now))
                    _cap(table, name, now, *{"since"} & type(row).model_fields.keys())
        for table in rows.short_lived:
            table.clear()
        for name, used in rows.answers.items():
            rows.answers[name] = Uses(uses=tuple(use for use in used.uses if use.at <= now))
        for name in rows.cooldowns:
            _cap(rows.cooldowns, name, now, "since")
        for name, needs in rows.needs.items():
            rows.needs[name] = needs.but(at=min(needs.at, now), topics=_capped(needs.topics, now))
        for name, state in rows.states.items():
            rows.states[name] = state.but(spoken_in=_capped(state.spoken_in, now))
            _cap(rows.states, name, now, "posted_at", "asked_at")
        for name, channel in rows.history.channels.items():
            stamps = {
                "first": min(channel.first, (now, "")),
                "newest": min(channel.newest, (now, "")),
            }
            rows.history.channels[name] = channel.but(**stamps)
            _cap(rows.history.channels, name, now, "human_at", "typing_until")
        for name in rows.history.lines:
            _cap(rows.history.lines, name, now, "at")

    return after(Rewind, rewind)


def _cap(table: Table[Any], name: str, now: int, *fields: str) -> None:
    row = table[name]
    if ahead := {field: now for field in fields if getattr(row, field) > now}:
        table[name] = row.but(**ahead)


def _capped(times: dict[Any, int], now: int) -> dict[Any, int]:
    return {name: min(at, now) for name, at in times.items()}
