"""Expires a server that every character has left, and a DM that has long been idle."""

from collections.abc import Iterator
from typing import Any

from reactivex import compose

from quarkmind.model.chat.events import Join, Leave
from quarkmind.model.chat.tables import Channel, Membership, RetentionDue
from quarkmind.model.knowledge.records import Publish
from quarkmind.model.provenance import Erase, Expired
from quarkmind.model.record import DAY, HOUR, Tick
from quarkmind.model.table import Table
from quarkmind.operators.chat.notices import NoticeBoard
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.reminders.book import ReminderBook
from quarkmind.operators.stage import Operator, after, on, stage

_TIMER = "retention"


@stage(emits=Expired)
def expire_key(
    members: Table[Membership],
    channels: Table[Channel],
    reminders: ReminderBook,
    timers: Timers[Any],
    clock: Clock,
) -> Operator:
    """Emit `Expired` when the grace after the last departure, or a DM's idle time, is over.

    Keyed by server, on its clock. Keeps one timer. Only a tick expires a key: a message or a join
    that finds the timer due shows that the key is in use again. History never expires.
    """

    def days(setting: str) -> int:
        return int(max(getattr(one.character.retention, setting) for one in members.values()) * DAY)

    def is_deserted() -> bool:
        return not any(member.present for member in members.values())

    def idle_until() -> int | None:
        """None unless the key is a DM. A pending reminder keeps it in use."""
        rows = channels.values()
        if rows and all(channel.place.kind == "dm" for channel in rows):
            idle = max(channel.newest[0] for channel in rows) + days("idle_dm_days")
            return max(idle, reminders.needed_until())
        return None

    def join(event: Join) -> None:
        if members[event.character.key].live:
            timers.set(_TIMER, clock.now() + days("idle_dm_days"), RetentionDue(), live=True)

    def leave(event: Leave) -> None:
        if (member := members.get(event.character)) and member.live and is_deserted():
            start_grace(max(event.at, clock.now()))

    def start_grace(at: int) -> None:
        timers.set(_TIMER, at + days("departed_days"), RetentionDue(state="departed"), live=True)

    def check(due: RetentionDue) -> None:
        until = idle_until()
        if is_deserted() and due.state == "in use":  # it was left before there was a grace period
            start_grace(due.until)
        elif is_deserted() or (until is not None and until <= due.at):
            timers.set(_TIMER, due.until + HOUR, RetentionDue(state="over"), live=True)
        elif until is not None:
            timers.set(_TIMER, until, RetentionDue(), live=True)

    def expire(tick: Tick) -> Iterator[Expired]:
        over = (timer := timers.table.get(_TIMER)) and timer.payload.state == "over"
        if over and (is_deserted() or (idle_until() or tick.at + 1) <= tick.at):
            yield Expired(at=tick.at)

    return compose(
        after(Join, join), after(Leave, leave), on(RetentionDue, check), after(Tick, expire)
    )


@stage(emits=Publish)
def withdraw_notices(board: NoticeBoard) -> Operator:
    """Take the pins and posts of deleted channels and expired servers out of the libraries."""

    def of_channels(erase: Erase) -> Iterator[Publish]:
        for name, notice in board.table.holding(erase.channels) if erase.channels else ():
            if notice.place.id in erase.channels or notice.place.parent in erase.channels:
                yield board.withdraw(name, erase.at)

    def of_server(expired: Expired) -> Iterator[Publish]:
        return (board.withdraw(name, expired.at) for name in list(board.table))

    return compose(after(Erase, of_channels), after(Expired, of_server))
