"""The rules of restraint. Each is asked before a model call, and again before acting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

from quarkmind.model.character import Restraint
from quarkmind.model.chat.access import may_speak_up_in, may_use
from quarkmind.model.chat.decisions import Layer, Refusal
from quarkmind.model.durable import Cooldown
from quarkmind.model.record import DAY, HOUR, MINUTE, SECOND, Record
from quarkmind.model.table import Table
from quarkmind.operators.chat.history.lines import Line
from quarkmind.operators.chat.history.tables import Channel, History
from quarkmind.operators.chat.membership import Members, Membership, Restriction, restriction_name
from quarkmind.operators.durable.cooldown import COOLDOWN_TIMES, Cooldowns

SERVER_GAP = 30 * SECOND
POSTS_IN_HAND = 3
LONGEST_BACKOFF_IN_COMPANY = 4 * HOUR
"""Without this cap, a character that often chose to wait would fall silent for good."""
REBUFF_REMEMBERED = DAY
"""Rebuffs this close together add up. It is also the longest silence that they bring."""


class Objection(NamedTuple):
    layer: Layer
    reason: str
    until: int | None = None
    """When it lapses. None if time alone will not lift it."""

    def refusal(
        self,
        member: Membership,
        channel: str | None,
        at: int,
        lines: Sequence[Line] = (),
        decision: str | None = None,
    ) -> Refusal:
        return Refusal(
            at=at,
            character=member.key,
            channel=channel,
            layer=self.layer,
            reason=self.reason,
            messages=tuple(line.id for line in lines),
            decision=decision,
        )


def against_answering(
    member: Membership, channel: Channel, asked: Sequence[Line], at: int
) -> Iterator[Objection]:
    """What forbids an answer outright. The rate limit only delays one: see `answer_slot`."""
    yield from _against_anything(member, channel)
    if repeat := against_repeating(member, asked):
        yield repeat
    if asked and all(member.blocks(line.author) for line in asked):
        yield against_person(member, asked[0].author)
    if not member.character.restraint.answers_in_quiet_hours:
        yield from _quiet_hours(member.character.restraint, at)
    if not any(line.human for line in asked):
        yield from _bot_turns(member, channel)


class Lead(Record):
    """How far a character's unprompted posts are ahead of the talk that earns them."""

    messages: int


@dataclass(frozen=True)
class Pacing:
    """The rules for unprompted posts.

    Each character has four cooldowns: `floor` starts when it is asked whether to speak, `acted`
    when it does anything, `unprompted` when it does so unasked, and `rebuffed` when told off.
    """

    members: Members
    history: History
    cooldowns: Annotated[Table[Cooldown], COOLDOWN_TIMES]  # by kind/character
    leads: Table[Lead]  # by character

    @cached_property
    def rests(self) -> Cooldowns:
        return Cooldowns(self.cooldowns)

    def move_lead(self, member: Membership, by: int) -> None:
        lead = self.leads.get(member.key)
        if (messages := by + (lead.messages if lead else 0)) > 0:
            self.leads[member.key] = Lead(messages=messages)
        elif lead:
            del self.leads[member.key]

    def against_taking_the_floor(self, member: Membership, at: int) -> Iterator[Objection]:
        """Back-off, which is asked only before the call."""
        floor, first = self.rests[f"floor/{member.key}"], _backoff(member)
        if floor.times:
            rest = first << min(floor.times - 1, 20)
            if any(channel.human_at > floor.since for channel in self.history.channels.values()):
                rest = min(rest, max(LONGEST_BACKOFF_IN_COMPANY, first))
            reason = f"nobody has taken it up, so it backs off for {rest / MINUTE:.0f} min"
            yield from self._cooling("floor", member.key, rest, at, "pacing", reason)
        if rebuffs := self.rests[f"rebuffed/{member.key}"].times:
            usual = min(first << min(max(floor.times - 1, 0), 20), LONGEST_BACKOFF_IN_COMPANY)
            rest = max(min(usual << min(rebuffs, 20), REBUFF_REMEMBERED), 2 * first)
            reason = f"it was told to be quiet, so it backs off for {rest / MINUTE:.0f} min"
            yield from self._cooling("rebuffed", member.key, rest, at, "pacing", reason)
        for other in self.members.present():
            if other.key != member.key and self.rests[f"floor/{other.key}"].times:
                reason = "another character has just had the floor"
                yield from self._cooling("floor", other.key, _backoff(other), at, "floor", reason)

    def against_speaking_up(self, member: Membership, at: int) -> Iterator[Objection]:
        """The rules for an unprompted post anywhere in the server."""
        limits = member.character.restraint
        yield from _quiet_hours(limits, at)
        lead, price = self.leads.get(member.key), limits.messages_per_unprompted
        if lead and price and lead.messages > (POSTS_IN_HAND - 1) * price:
            yield Objection("pacing", f"one unprompted post for every {price} messages by people")
        for name, seconds, reason in (
            ("unprompted", limits.unprompted_gap_seconds, "one unprompted post in {:g} s"),
            ("acted", limits.after_action_seconds, "it acted less than {:g} s ago"),
        ):
            length = int(seconds * SECOND)
            yield from self._cooling(
                name, member.key, length, at, "governor", reason.format(seconds)
            )
        until = max(
            self.rests.ends(f"unprompted/{one}", SERVER_GAP) for one in self.members.members
        )
        yield from _until(until, at, "floor", "the server's 30 s between such posts")

    def against_speaking_in(
        self, member: Membership, channel: Channel, at: int
    ) -> Iterator[Objection]:
        """Whether this channel has room for an unprompted post."""
        limits, name = member.character.restraint, channel.place.id
        yield from _against_anything(member, channel)
        if not may_speak_up_in(member.character, channel.place):
            yield Objection(
                "allow-list", "the channel is private, and not in unprompted_in_private"
            )
        yield from _bot_turns(member, channel)
        until = self.members.state_in(name, member).posted_at + int(
            limits.channel_gap_seconds * SECOND
        )
        yield from _until(until, at, "pacing", "it has only just posted there")
        if channel.count > limits.busy_messages:
            one_too_many = self.history.line(name, channel.count - limits.busy_messages - 1)
            yield from _until(one_too_many.at + MINUTE, at, "pacing", "the channel is busy")
        yield from _until(channel.typing_until, at, "pacing", "someone is typing")

    def _cooling(
        self, name: str, character: str, length: int, at: int, layer: Layer, reason: str
    ) -> Iterator[Objection]:
        return _until(self.rests.ends(f"{name}/{character}", length), at, layer, reason)


def _backoff(member: Membership) -> int:
    return int(member.character.restraint.backoff_seconds * SECOND)


def _against_anything(member: Membership, channel: Channel) -> Iterator[Objection]:
    if member.paused or not member.present:
        yield Objection("paused", "a moderator paused it" if member.present else "it has left")
    if not may_use(member.character, channel.place):
        yield Objection("allow-list", "it may not use this channel")
    if member.restrictions:
        for name, where in (
            (restriction_name("server"), "the whole server"),
            (restriction_name("channel", channel.place.id), "this channel"),
            (restriction_name("channel", channel.place.parent), "this thread's channel"),
        ):
            if mute := member.restrictions.get(name):
                yield Objection("muted", f"a moderator muted it in {where} {_lasting(mute)}")


def against_repeating(member: Membership, asked: Sequence[Line]) -> Objection | None:
    if any(line.at <= member.restored_at for line in asked):
        return Objection("restored", "it may have been answered before the store was restored")
    return None


def against_person(member: Membership, person: str) -> Objection:
    """For someone whom it blocks."""
    block = member.restrictions[restriction_name("person", person)]
    return Objection("blocked", f"a moderator blocked the author {_lasting(block)}")


def _lasting(restriction: Restriction) -> str:
    if restriction.until is None:
        return "until further notice"
    return f"until {datetime.fromtimestamp(restriction.until / SECOND, UTC):%Y-%m-%d %H:%M} UTC"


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
