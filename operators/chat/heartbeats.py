"""Waking on a heartbeat: one character with an urgent need may get the floor."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Annotated, NamedTuple

from reactivex import compose

from quarkmind.model.chat.access import lists, may_speak_up_in, may_use
from quarkmind.model.chat.decisions import Need, NeedChange, Refusal
from quarkmind.model.chat.events import Pause, Reaction, Typing
from quarkmind.model.durable import Due, Timer
from quarkmind.model.record import HOUR, SECOND, Record
from quarkmind.model.table import Table
from quarkmind.model.words import phrases_in
from quarkmind.operators.chat.attention.classes import Noticed
from quarkmind.operators.chat.attention.wording import is_disapproval, is_rebuff
from quarkmind.operators.chat.deciding.tables import Decisions, Wake
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import Channel, History
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.chat.moderation.restrictions import Lifted
from quarkmind.operators.chat.needs import NeedTables, most_pressing, record_drift, urgent_from
from quarkmind.operators.chat.restraint import (
    LONGEST_BACKOFF_IN_COMPANY,
    REBUFF_REMEMBERED,
    Objection,
    Pacing,
)
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.durable.timers import Timers
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import Times

_HEARTBEAT = "heartbeat"
_TYPING_LASTS, _JUST_POSTED = 10 * SECOND, 120 * SECOND
_CHANNELS_CONSIDERED = 5
_LINES_CONSIDERED = 10
# A bid is a need's pressure, 75 to 100 by default, plus these.
_PER_INTEREST, _MOST_FOR_INTEREST = 5, 15
_PER_HOUR_WAITED, _MOST_FOR_WAITING = 40, 60  # more than the rest can differ, so none starves


class LastObjection(Record):
    """Why a character last could not speak unprompted, so that the refusal is recorded once."""

    reason: str


class Heartbeat(Due):
    """The server's timer for unprompted posts."""


@dataclass(frozen=True)
class HeartbeatTables:
    heartbeat: Annotated[Table[Timer[Heartbeat]], Times()]
    objections: Table[LastObjection]  # by character


class _Bid(NamedTuple):
    score: float
    member: Membership
    channel: str
    need: Need


@stage()
def schedule_heartbeats(tables: HeartbeatTables, pacing: Pacing, clock: Clock) -> Operator:
    """Follow how people respond to a character, and bring the next heartbeat forward if need be.

    Keyed by server, on its clock. Keeps one timer, set to the first heartbeat at which anyone could
    speak; so heartbeats that would change nothing never happen.
    """
    timers = Timers(tables.heartbeat, Heartbeat)
    members, channels, cooldowns = pacing.members, pacing.history.channels, pacing.rests

    def taken_up(member: Membership) -> None:
        if cooldowns[f"floor/{member.key}"].times:
            cooldowns.reset(f"floor/{member.key}")
            _beat_by(timers, clock.now() + member.heartbeat)

    def rebuffed(member: Membership) -> None:
        group, at = f"rebuffed/{member.key}", clock.now()
        if cooldowns.allows(group, at, REBUFF_REMEMBERED):
            cooldowns.reset(group)
        cooldowns.start(group, at)

    def is_told_off(noticed: Noticed) -> bool:
        """People seldom mention it to say so: it is enough that it has just posted."""
        member, line = noticed.member, noticed.line
        if not noticed.calls:
            posted_at = members.state_in(noticed.message.channel.id, member).posted_at
            if line.to or line.at - posted_at > _JUST_POSTED:
                return False
        return is_rebuff(line.text, member.names)

    def hear(noticed: Noticed) -> None:
        member = noticed.member
        if not noticed.line.human or noticed.message.channel.kind == "dm":
            return
        if member.blocks(noticed.line.author):
            return
        pacing.move_lead(member, -1)
        if is_told_off(noticed):
            rebuffed(member)
        elif noticed.calls:
            taken_up(member)
        due, at = timers.due_at(_HEARTBEAT), clock.now()
        if due is None:
            _beat_by(timers, at + member.heartbeat)
        elif due > at + LONGEST_BACKOFF_IN_COMPANY:
            _beat_by(timers, at + LONGEST_BACKOFF_IN_COMPANY)

    def see_reaction(reaction: Reaction) -> None:
        for member in members.authors_of(reaction.channel, reaction.message):
            if not member.blocks(reaction.user):
                (rebuffed if is_disapproval(reaction.emoji) else taken_up)(member)

    def see_typing(typing: Typing) -> None:
        channel = channels.get(typing.channel)
        if channel and all(member.user != typing.user for member in members.present()):
            channels[typing.channel] = channel.but(typing_until=typing.at + _TYPING_LASTS)

    def resume(pause: Pause) -> None:
        if (member := members.get(pause.character)) and not pause.paused:
            _beat_by(timers, clock.now() + member.heartbeat)

    return compose(
        before(Noticed, hear),
        before(Reaction, see_reaction),
        before(Typing, see_typing),
        before(Pause, resume),
        on(Lifted, lambda one: _beat_by(timers, clock.now() + one.member.heartbeat)),
    )


@stage(emits=(Wake, NeedChange, Refusal))
def wake_on_heartbeats(
    tables: HeartbeatTables, pacing: Pacing, wants: NeedTables, decisions: Decisions
) -> Operator:
    """Give the floor to the best bid, before any model call is paid for.

    Keyed by server, on its clock. Keeps why each character last could not speak.
    """
    timers, objections = Timers(tables.heartbeat, Heartbeat), tables.objections
    needs, bursts = wants.needs, decisions.bursts

    def beat(due: Heartbeat) -> Iterator[Wake | NeedChange | Refusal]:
        bids = []
        for member in pacing.members.present():
            outcome = bid(member, due.at)
            if isinstance(outcome, _Bid):
                bids.append(outcome)
            elif isinstance(outcome, Objection):
                if (last := LastObjection(reason=outcome.reason)) != objections.get(member.key):
                    objections[member.key] = last
                    yield outcome.refusal(member, None, due.at)
                outcome = outcome.until
            if outcome is not None:
                # Past `until`, so that the heartbeats missed in a gap collapse into one.
                soonest = max(due.at + member.heartbeat, due.until + 1)
                _beat_by(timers, max(soonest, outcome) if isinstance(outcome, int) else soonest)
        if bids:
            _, member, channel, need = max(bids, key=lambda one: one.score)
            pacing.rests.start(f"floor/{member.key}", due.at)
            objections.pop(member.key, None)
            yield record_drift(needs[member.key], member, need, due.at)
            yield Wake(member=member, channel=channel, need=need)

    def bid(member: Membership, at: int) -> _Bid | Objection | int | None:
        """A bid; or what holds it back; or when it will first want to speak, if ever."""
        levels, rates = needs[member.key], member.character.needs
        urgent = urgent_from(levels, rates) if member.character.restraint.unprompted else None
        if urgent is None or urgent > at:
            return urgent
        if any(one.character == member.key or one.need for one in decisions.in_flight.all()):
            return at
        general = chain(
            pacing.against_taking_the_floor(member, at), pacing.against_speaking_up(member, at)
        )
        if objection := _longest(general):
            return objection

        open_channels, closed = [], []
        for channel in _candidates(pacing.members, pacing.history, member):
            if objection := _longest(pacing.against_speaking_in(member, channel, at)):
                closed.append(objection)
            elif f"{channel.place.id}/{member.key}" in bursts:
                return at  # an answer comes first
            else:
                open_channels.append((_interest(pacing.history, member, channel), channel.place.id))
        if not open_channels:
            return min(closed, key=_lapses, default=None)

        interest, name = max(open_channels, key=lambda candidate: candidate[0])
        need, urgency = most_pressing(levels, rates, at)
        waited = (at - pacing.rests[f"floor/{member.key}"].since) / HOUR
        score = urgency + interest + min(waited * _PER_HOUR_WAITED, _MOST_FOR_WAITING)
        return _Bid(score, member, name, need)

    return compose(timers.fire(), on(Heartbeat, beat))


def _beat_by(timers: Timers[Heartbeat], at: int) -> None:
    due = timers.due_at(_HEARTBEAT)
    if due is None or at < due:
        timers.set(_HEARTBEAT, at, Heartbeat())


def _candidates(members: Members, history: History, member: Membership) -> list[Channel]:
    """The channels where people spoke last, of those it can see.

    Never DMs, help channels or others' threads.
    """
    channels = sorted(
        history.channels.values(),
        key=lambda one: (not may_speak_up_in(member.character, one.place), -one.human_at),
    )
    suitable = (
        channel
        for channel in channels
        if channel.place.kind != "dm"
        and may_use(member.character, channel.place)
        and not lists(member.character.help_in, channel.place)
        and (channel.place.kind == "channel" or members.state_in(channel.place.id, member).own)
        and any(member.key in line.attention for line in _latest(history, channel))
    )
    return list(islice(suitable, _CHANNELS_CONSIDERED))


def _latest(history: History, channel: Channel) -> Iterator[Line]:
    return islice(history.newest_first(channel.place.id), _LINES_CONSIDERED)


def _interest(history: History, member: Membership, channel: Channel) -> int:
    text = " ".join(line.text for line in _latest(history, channel) if line.human)
    topics = phrases_in(text, member.character.interests)
    return min(len(topics) * _PER_INTEREST, _MOST_FOR_INTEREST)


def _longest(objections: Iterator[Objection]) -> Objection | None:
    return max(objections, key=_lapses, default=None)


def _lapses(objection: Objection) -> float:
    return float("inf") if objection.until is None else objection.until
