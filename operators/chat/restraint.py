"""The rules of restraint. Each is asked before a model call, and again before acting."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from quarkmind.model.character import Restraint
from quarkmind.model.chat.access import may_use
from quarkmind.model.chat.decisions import Layer
from quarkmind.model.chat.tables import Channel, ChatTables, Line, Membership
from quarkmind.model.record import HOUR, MINUTE, SECOND
from quarkmind.operators.chat.history import slot
from quarkmind.operators.chat.membership import allowance_of, present, state_in

SERVER_GAP = 30 * SECOND
LONGEST_BACKOFF_IN_COMPANY = 4 * HOUR
"""Without this cap, a character that often chose to wait would fall silent for good."""


class Objection(NamedTuple):
    layer: Layer
    reason: str
    until: int | None = None
    """When it lapses. None if time alone will not lift it."""


def against_answering(
    member: Membership, channel: Channel, asked: Sequence[Line], at: int
) -> Iterator[Objection]:
    """What forbids an answer outright. The governor only delays one: see `answer_slot`."""
    yield from _against_anything(member, channel)
    if not member.character.restraint.answers_in_quiet_hours:
        yield from _quiet_hours(member.character.restraint, at)
    if not any(line.human for line in asked):
        yield from _bot_turns(member, channel)


def answer_slot(tables: ChatTables, member: Membership, person: str, at: int) -> int:
    """When the governor next allows an answer to this person. Decisions in flight count."""
    limits = member.character.restraint
    used = [(a.at, a.people) for a in allowance_of(tables, member).answers if at - a.at < MINUTE]
    used += [
        (at, tuple(line.author for line in decision.asked))
        for decision in tables.decisions.values()
        if decision.character == member.key and not decision.need
    ]
    windows = (
        ([when for when, _ in used], limits.answers_per_minute),
        ([when for when, people in used if person in people], limits.answers_per_person),
    )
    return max((times[-most] + MINUTE for times, most in windows if len(times) >= most), default=at)


def against_taking_the_floor(
    tables: ChatTables, member: Membership, at: int
) -> Iterator[Objection]:
    """Back-off, which is asked only before the call."""
    allowance, limits = allowance_of(tables, member), member.character.restraint
    if allowance.unanswered:
        rest = int(limits.backoff_seconds * SECOND) << min(allowance.unanswered - 1, 20)
        if any(channel.human_at > allowance.floor_at for channel in tables.channels.values()):
            rest = min(rest, max(LONGEST_BACKOFF_IN_COMPANY, int(limits.backoff_seconds * SECOND)))
        reason = f"nobody has taken it up, so it backs off for {rest / MINUTE:.0f} min"
        yield from _until(allowance.floor_at + rest, at, "pacing", reason)
    for other in present(tables):
        theirs = allowance_of(tables, other)
        if other.key != member.key and theirs.unanswered:
            until = theirs.floor_at + int(other.character.restraint.backoff_seconds * SECOND)
            yield from _until(until, at, "floor", "another character has just had the floor")


def against_speaking_up(tables: ChatTables, member: Membership, at: int) -> Iterator[Objection]:
    """The governor's rules for an unprompted post anywhere in the server."""
    allowance, limits = allowance_of(tables, member), member.character.restraint
    yield from _quiet_hours(limits, at)
    gap, pause = limits.unprompted_gap_seconds, limits.after_action_seconds
    until = allowance.unprompted_at + int(gap * SECOND)
    yield from _until(until, at, "governor", f"one unprompted post in {gap:g} s")
    until = allowance.acted_at + int(pause * SECOND)
    yield from _until(until, at, "governor", f"it acted less than {pause:g} s ago")
    latest = max((row.unprompted_at for row in tables.allowances.values()), default=None)
    if latest is not None:
        yield from _until(latest + SERVER_GAP, at, "floor", "the server's 30 s between such posts")


def against_speaking_in(
    tables: ChatTables, member: Membership, channel: Channel, at: int
) -> Iterator[Objection]:
    """Pacing: whether this channel has room for an unprompted post."""
    limits, name = member.character.restraint, channel.place.id
    yield from _against_anything(member, channel)
    yield from _bot_turns(member, channel)
    until = state_in(tables, name, member).posted_at + int(limits.channel_gap_seconds * SECOND)
    yield from _until(until, at, "pacing", "it has only just posted there")
    if channel.count > limits.busy_messages:
        one_too_many = tables.history[slot(name, channel.count - limits.busy_messages - 1)]
        yield from _until(one_too_many.at + MINUTE, at, "pacing", "the channel is busy")
    yield from _until(channel.typing_until, at, "pacing", "someone is typing")


def _against_anything(member: Membership, channel: Channel) -> Iterator[Objection]:
    if member.paused or not member.present:
        yield Objection("paused", "a moderator paused it" if member.present else "it has left")
    if not may_use(member.character, channel.place):
        yield Objection("allow-list", "it may not use this channel")


def _bot_turns(member: Membership, channel: Channel) -> Iterator[Objection]:
    most = member.character.restraint.bot_turns
    if channel.bot_turns >= most:
        yield Objection("bots", f"{most} bot turns without a human one")


def _quiet_hours(limits: Restraint, at: int) -> Iterator[Objection]:
    if limits.quiet_hours is None:
        return
    hour, minute, end_hour, end_minute = map(int, re.findall(r"\d+", limits.quiet_hours))
    start, end = time(hour, minute), time(end_hour % 24, end_minute)
    local = datetime.fromtimestamp(at / SECOND, ZoneInfo(limits.timezone))
    clock = local.time()
    if start <= clock < end if start < end else not end <= clock < start:
        day = local.date() + timedelta(days=clock >= end)
        until = int(datetime.combine(day, end, local.tzinfo).timestamp() * SECOND)
        yield Objection("quiet hours", f"quiet from {limits.quiet_hours}", until)


def _until(until: int, at: int, layer: Layer, reason: str) -> Iterator[Objection]:
    if at < until:
        yield Objection(layer, reason, until)
