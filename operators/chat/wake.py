"""Waking for messages: a burst is gathered into one decision."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from reactivex import compose

from quarkmind.model.chat.access import may_answer
from quarkmind.model.chat.decisions import Refusal
from quarkmind.model.chat.events import LONGEST_MESSAGE
from quarkmind.model.chat.tables import ChatTables, Line, Membership
from quarkmind.model.record import SECOND, Record
from quarkmind.model.table import Deadline, Due
from quarkmind.operators.chat.membership import state_in
from quarkmind.operators.chat.records import Noticed, Wake
from quarkmind.operators.chat.restraint import (
    Objection,
    against_answering,
    answer_slot,
)
from quarkmind.operators.durable.clock import now
from quarkmind.operators.stage import Operator, after

MOST_WAITING = 500
MOST_IN_ONE_ANSWER = 25


def wake_on_messages(tables: ChatTables) -> Operator:
    """Gather the messages that are owed an answer, and wake when restraint allows one.

    Keyed by server, on its clock. Keeps the waiting messages of each character and channel. They
    go on waiting while a decision is in flight there or the governor's allowance is spent.
    """

    def gather(noticed: Noticed) -> Iterator[Record]:
        member, line, at = noticed.member, noticed.line, now(tables.clock)
        channel = noticed.message.channel.id
        state = state_in(tables, channel, member)
        if objection := _against_gathering(noticed, len(state.waiting)):
            yield refusal(member, channel, objection, at, [line])
            return
        since = state.waiting_since if state.waiting else at
        waiting = (*state.waiting, line)
        tables.channel_states[f"{channel}/{member.key}"] = state.but(
            waiting=waiting, waiting_since=since
        )
        wake_at(tables, member, channel, _end_of_burst(member, since, at))

    def extend(noticed: Noticed) -> None:
        """People finish a thought in a second message, with no mention."""
        member, channel = noticed.member, noticed.message.channel.id
        if deadline := tables.deadlines.get(f"wake/{channel}/{member.key}"):
            state = state_in(tables, channel, member)
            if any(line.author == noticed.line.author for line in state.waiting):
                end = _end_of_burst(member, state.waiting_since, now(tables.clock))
                wake_at(tables, member, channel, max(deadline.at, end))

    def wake(due: Due) -> Iterator[Refusal | Wake]:
        kind, _, name = due.name.partition("/")
        if kind != "wake" or name in tables.decisions or name not in tables.channel_states:
            return
        channel, _, character = name.partition("/")
        member, state = tables.members[character], tables.channel_states[name]
        if not state.waiting:
            return
        objections = against_answering(member, tables.channels[channel], state.waiting, due.at)
        if objection := next(objections, None):
            tables.channel_states[name] = state.but(waiting=())
            yield refusal(member, channel, objection, due.at, state.waiting)
            return
        people = {line.author for line in state.waiting}
        slots = {person: answer_slot(tables, member, person, due.at) for person in people}
        asked = [line for line in state.waiting if slots[line.author] <= due.at]
        if asked := _one_promptful(asked):
            taken = {line.id for line in asked}
            rest = tuple(line for line in state.waiting if line.id not in taken)
            tables.channel_states[name] = state.but(waiting=rest)
            yield Wake(member=member, channel=channel, asked=tuple(asked))
        else:
            wake_at(tables, member, channel, min(slots.values()))
            delay = Objection("governor", "its allowance of answers is spent, so this one waits")
            yield refusal(member, channel, delay, due.at, state.waiting[-MOST_IN_ONE_ANSWER:])

    return compose(after(Noticed, lambda n: gather(n) if n.calls else extend(n)), after(Due, wake))


def _one_promptful(lines: list[Line]) -> list[Line]:
    """Direct messages are never cut, so those that do not fit wait for the next answer."""
    lengths = accumulate(len(line.text) for line in lines[:MOST_IN_ONE_ANSWER])
    return lines[: max(sum(length <= LONGEST_MESSAGE for length in lengths), 1)]


def _end_of_burst(member: Membership, since: int, at: int) -> int:
    perception = member.character.perception
    quiet = at + int(perception.burst_quiet_seconds * SECOND)
    limit = since + int(perception.burst_limit_seconds * SECOND)
    return max(min(quiet, limit), at)


def _against_gathering(noticed: Noticed, waiting: int) -> Objection | None:
    message, character = noticed.message, noticed.member.character
    if not may_answer(character, message.author):
        return Objection("allow-list", "the author has none of the roles it answers")
    if (message.ingested or message.at) - message.at > character.perception.stale_seconds * SECOND:
        return Objection("stale", "the message is too old to answer")
    if waiting >= MOST_WAITING:
        return Objection("governor", f"{MOST_WAITING} messages are waiting there already")
    return None


def wake_at(tables: ChatTables, member: Membership, channel: str, at: int) -> None:
    tables.deadlines[f"wake/{channel}/{member.key}"] = Deadline(at=at, live=member.live)


def refusal(
    member: Membership,
    channel: str | None,
    objection: Objection,
    at: int,
    lines: Sequence[Line] = (),
    decision: str | None = None,
) -> Refusal:
    return Refusal(
        at=at,
        character=member.key,
        channel=channel,
        layer=objection.layer,
        reason=objection.reason,
        messages=tuple(line.id for line in lines),
        decision=decision,
    )
