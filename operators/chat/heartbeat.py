"""Waking on a heartbeat: one character with an urgent need may get the floor."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from reactivex import compose

from quarkmind.model.chat.access import may_use
from quarkmind.model.chat.decisions import Need
from quarkmind.model.chat.events import Pause, Reaction, Typing
from quarkmind.model.chat.tables import Channel, ChatTables, Line, Membership
from quarkmind.model.record import HOUR, SECOND, Record
from quarkmind.model.table import Deadline, Due
from quarkmind.model.words import phrases_in
from quarkmind.operators.chat import restraint
from quarkmind.operators.chat.history import newest_first
from quarkmind.operators.chat.membership import allowance_of, present, state_in
from quarkmind.operators.chat.needs import most_pressing, record_drift, urgent_from
from quarkmind.operators.chat.records import Noticed, Wake
from quarkmind.operators.chat.restraint import Objection
from quarkmind.operators.chat.wake import refusal
from quarkmind.operators.durable.clock import now
from quarkmind.operators.stage import Operator, after

_HEARTBEAT = "heartbeat"
_TYPING_LASTS = 10 * SECOND
_CHANNELS_CONSIDERED = 5
_LINES_CONSIDERED = 10
# A bid is a need's pressure, 75 to 100 by default, plus these.
_PER_INTEREST, _MOST_FOR_INTEREST = 5, 15
_PER_HOUR_WAITED, _MOST_FOR_WAITING = 40, 60  # more than the rest can differ, so none starves


class _Bid(NamedTuple):
    score: float
    member: Membership
    channel: str
    need: Need


def wake_on_heartbeats(tables: ChatTables) -> Operator:
    """Give the floor to the best bid, before any model call is paid for.

    Keyed by server, on its clock. Keeps one deadline, set to the first heartbeat at which anyone
    could speak; so heartbeats that would change nothing never happen.
    """

    def beat_by(member: Membership, at: int) -> None:
        deadline = tables.deadlines.get(_HEARTBEAT)
        if deadline is None or at < deadline.at:
            tables.deadlines[_HEARTBEAT] = Deadline(at=at, live=member.live)

    def taken_up(member: Membership) -> None:
        allowance = allowance_of(tables, member)
        if allowance.unanswered:
            tables.allowances[member.key] = allowance.but(unanswered=0)
            beat_by(member, now(tables.clock) + member.heartbeat)

    def hear(noticed: Noticed) -> None:
        member = noticed.member
        if not noticed.line.human or noticed.message.channel.kind == "dm":
            return
        if noticed.calls:
            taken_up(member)
        beating = _HEARTBEAT in tables.deadlines
        wait = restraint.LONGEST_BACKOFF_IN_COMPANY if beating else member.heartbeat
        beat_by(member, now(tables.clock) + wait)

    def see_reaction(reaction: Reaction) -> None:
        for member in present(tables):
            if reaction.message in state_in(tables, reaction.channel, member).own:
                taken_up(member)

    def see_typing(typing: Typing) -> None:
        channel = tables.channels.get(typing.channel)
        if channel and all(member.user != typing.user for member in present(tables)):
            tables.channels[typing.channel] = channel.but(typing_until=typing.at + _TYPING_LASTS)

    def resume(pause: Pause) -> None:
        if (member := tables.members.get(pause.character)) and not pause.paused:
            beat_by(member, now(tables.clock) + member.heartbeat)

    def beat(due: Due) -> Iterator[Record | Wake]:
        if due.name != _HEARTBEAT:
            return
        bids = []
        for member in present(tables):
            outcome = _bid(tables, member, due.at)
            if isinstance(outcome, _Bid):
                bids.append(outcome)
            elif isinstance(outcome, Objection):
                yield from _refuse_once(tables, member, outcome, due.at)
                outcome = outcome.until
            if outcome is not None:
                # Past `until`, so that the heartbeats missed in a gap collapse into one.
                soonest = max(due.at + member.heartbeat, due.until + 1)
                beat_by(member, max(soonest, outcome) if isinstance(outcome, int) else soonest)
        if bids:
            _, member, channel, need = max(bids, key=lambda bid: bid.score)
            allowance = allowance_of(tables, member)
            tables.allowances[member.key] = allowance.but(
                floor_at=due.at, unanswered=allowance.unanswered + 1, objection=""
            )
            yield record_drift(tables, member, need)
            yield Wake(member=member, channel=channel, need=need)

    return compose(
        after(Noticed, hear),
        after(Reaction, see_reaction),
        after(Typing, see_typing),
        after(Pause, resume),
        after(Due, beat),
    )


def _bid(tables: ChatTables, member: Membership, at: int) -> _Bid | Objection | int | None:
    """A bid; or what holds it back; or when it will first want to speak, if ever."""
    needs, rates = tables.needs[member.key], member.character.needs
    urgent = urgent_from(needs, rates) if member.character.restraint.unprompted else None
    if urgent is None or urgent > at:
        return urgent
    if any(d.character == member.key or d.need for d in tables.decisions.values()):
        return at
    general = chain(
        restraint.against_taking_the_floor(tables, member, at),
        restraint.against_speaking_up(tables, member, at),
    )
    if objection := _longest(general):
        return objection

    open_channels, objections = [], []
    for channel in _candidates(tables, member):
        if objection := _longest(restraint.against_speaking_in(tables, member, channel, at)):
            objections.append(objection)
        elif state_in(tables, channel.place.id, member).waiting:
            return at  # an answer comes first
        else:
            open_channels.append((_interest(tables, member, channel), channel.place.id))
    if not open_channels:
        return min(objections, key=_lapses, default=None)
    interest, name = max(open_channels, key=lambda candidate: candidate[0])
    need, urgency = most_pressing(needs, rates, at)
    waited = (at - allowance_of(tables, member).floor_at) / HOUR
    score = urgency + interest + min(waited * _PER_HOUR_WAITED, _MOST_FOR_WAITING)
    return _Bid(score, member, name, need)


def _candidates(tables: ChatTables, member: Membership) -> list[Channel]:
    """The channels where people spoke last, of those it can see. Never DMs or others' threads."""
    channels = sorted(tables.channels.values(), key=lambda channel: -channel.human_at)
    suitable = (
        channel
        for channel in channels
        if channel.place.kind != "dm"
        and may_use(member.character, channel.place)
        and (channel.place.kind == "channel" or state_in(tables, channel.place.id, member).own)
        and any(member.key in line.attention for line in _latest(tables, channel))
    )
    return list(islice(suitable, _CHANNELS_CONSIDERED))


def _latest(tables: ChatTables, channel: Channel) -> Iterator[Line]:
    return islice(newest_first(tables, channel.place.id), _LINES_CONSIDERED)


def _interest(tables: ChatTables, member: Membership, channel: Channel) -> int:
    text = " ".join(line.text for line in _latest(tables, channel) if line.human)
    topics = phrases_in(text, member.character.interests)
    return min(len(topics) * _PER_INTEREST, _MOST_FOR_INTEREST)


def _refuse_once(
    tables: ChatTables, member: Membership, objection: Objection, at: int
) -> Iterator[Record]:
    allowance = allowance_of(tables, member)
    if allowance.objection != objection.reason:
        tables.allowances[member.key] = allowance.but(objection=objection.reason)
        yield refusal(member, None, objection, at)


def _longest(objections: Iterator[Objection]) -> Objection | None:
    return max(objections, key=_lapses, default=None)


def _lapses(objection: Objection) -> float:
    return float("inf") if objection.until is None else objection.until
