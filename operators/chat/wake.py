"""Waking for messages: a burst is gathered into one decision."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from reactivex import compose

from quarkmind.model.chat.access import may_answer
from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import LONGEST_MESSAGE
from quarkmind.model.chat.tables import ChatTables, Line, Seat
from quarkmind.model.record import SECOND, Record
from quarkmind.model.table import Deadline, Due
from quarkmind.operators.chat.passing import Noticed, Wake
from quarkmind.operators.chat.restraint import (
    Objection,
    against_answering,
    answer_slot,
)
from quarkmind.operators.chat.seats import focus_on
from quarkmind.operators.flow.clock import now
from quarkmind.operators.flow.stage import Operator, after

MOST_WAITING = 500
MOST_IN_ONE_ANSWER = 25


def wake_on_messages(tables: ChatTables) -> Operator:
    """Gather the messages that are owed an answer, and wake when restraint allows one.

    Keyed by server, on its clock. Keeps the waiting messages of each character and channel. They
    go on waiting while a decision is in flight there or the governor's allowance is spent.
    """

    def gather(noticed: Noticed) -> Iterator[Record]:
        seat, line, at = noticed.seat, noticed.line, now(tables.clock)
        channel = noticed.message.channel.id
        focus = focus_on(tables, channel, seat)
        if objection := _against_gathering(noticed, len(focus.waiting)):
            yield refusal(seat, channel, objection, at, [line])
            return
        since = focus.waiting_since if focus.waiting else at
        waiting = (*focus.waiting, line)
        tables.focus[f"{channel}/{seat.key}"] = focus.but(waiting=waiting, waiting_since=since)
        wake_at(tables, seat, channel, _end_of_burst(seat, since, at))

    def extend(noticed: Noticed) -> None:
        """People finish a thought in a second message, with no mention."""
        seat, channel = noticed.seat, noticed.message.channel.id
        if deadline := tables.deadlines.get(f"wake/{channel}/{seat.key}"):
            focus = focus_on(tables, channel, seat)
            if any(line.author == noticed.line.author for line in focus.waiting):
                end = _end_of_burst(seat, focus.waiting_since, now(tables.clock))
                wake_at(tables, seat, channel, max(deadline.at, end))

    def wake(due: Due) -> Iterator[Refusal | Wake]:
        kind, _, name = due.name.partition("/")
        if kind != "wake" or name in tables.decisions or name not in tables.focus:
            return
        channel, _, character = name.partition("/")
        seat, focus = tables.seats[character], tables.focus[name]
        if not focus.waiting:
            return
        objections = against_answering(seat, tables.channels[channel], focus.waiting, due.at)
        if objection := next(objections, None):
            tables.focus[name] = focus.but(waiting=())
            yield refusal(seat, channel, objection, due.at, focus.waiting)
            return
        people = {line.author for line in focus.waiting}
        slots = {person: answer_slot(tables, seat, person, due.at) for person in people}
        asked = [line for line in focus.waiting if slots[line.author] <= due.at]
        if asked := _one_promptful(asked):
            taken = {line.id for line in asked}
            rest = tuple(line for line in focus.waiting if line.id not in taken)
            tables.focus[name] = focus.but(waiting=rest)
            yield Wake(seat=seat, channel=channel, asked=tuple(asked))
        else:
            wake_at(tables, seat, channel, min(slots.values()))
            delay = Objection("governor", "its allowance of answers is spent, so this one waits")
            yield refusal(seat, channel, delay, due.at, focus.waiting[-MOST_IN_ONE_ANSWER:])

    return compose(after(Noticed, lambda n: gather(n) if n.calls else extend(n)), after(Due, wake))


def _one_promptful(lines: list[Line]) -> list[Line]:
    """Direct messages are never cut, so those that do not fit wait for the next answer."""
    lengths = accumulate(len(line.text) for line in lines[:MOST_IN_ONE_ANSWER])
    return lines[: max(sum(length <= LONGEST_MESSAGE for length in lengths), 1)]


def _end_of_burst(seat: Seat, since: int, at: int) -> int:
    perception = seat.character.perception
    quiet = at + int(perception.burst_quiet_seconds * SECOND)
    limit = since + int(perception.burst_limit_seconds * SECOND)
    return max(min(quiet, limit), at)


def _against_gathering(noticed: Noticed, waiting: int) -> Objection | None:
    message, character = noticed.message, noticed.seat.character
    if not may_answer(character, message.author):
        return Objection("allow-list", "the author has none of the roles it answers")
    if (message.ingested or message.at) - message.at > character.perception.stale_seconds * SECOND:
        return Objection("stale", "the message is too old to answer")
    if waiting >= MOST_WAITING:
        return Objection("governor", f"{MOST_WAITING} messages are waiting there already")
    return None


def wake_at(tables: ChatTables, seat: Seat, channel: str, at: int) -> None:
    tables.deadlines[f"wake/{channel}/{seat.key}"] = Deadline(at=at, live=seat.live)


def refusal(
    seat: Seat,
    channel: str | None,
    objection: Objection,
    at: int,
    lines: Sequence[Line] = (),
    decision: str | None = None,
) -> Refusal:
    return Refusal(
        at=at,
        character=seat.key,
        channel=channel,
        layer=objection.layer,
        reason=objection.reason,
        messages=tuple(line.id for line in lines),
        decision=decision,
    )
