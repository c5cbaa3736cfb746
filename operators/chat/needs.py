"""The three needs. Their levels are computed from elapsed time, so silence costs nothing."""

import math
from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.character import NeedRates
from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Action, Need, NeedChange
from quarkmind.model.chat.events import Join, Reaction
from quarkmind.model.chat.tables import Membership, Needs
from quarkmind.model.record import DAY, HOUR, NEVER, SECOND
from quarkmind.model.table import Table
from quarkmind.model.words import phrases_in
from quarkmind.operators.chat.membership import Members
from quarkmind.operators.chat.records import Noticed, Spoke
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, after, stage

_RATES: dict[Need, tuple[str, int]] = {
    "social": ("social_drain", -1),
    "curiosity": ("curiosity_drain", -1),
    "expression": ("expression_build", 1),
}
_SOCIAL_FILL = {"direct": 10, "elevated": 3}
_REACTION_FILL = 3
_CURIOSITY_FILL = 15
_REACHING_OUT_FILL = 15
_EXPRESSION_RELEASE = -30
_TOPIC_STAYS_OLD = 6 * HOUR
_DAYS_KEPT = 42


def _drift(rates: NeedRates, need: Need) -> float:
    """The change of a level in one millisecond."""
    field, sign = _RATES[need]
    return float(sign * getattr(rates, field) / (rates.heartbeat_seconds * SECOND))


def _level_at(needs: Needs, rates: NeedRates, need: Need, at: int) -> float:
    return _clamp(needs.levels[need] + _drift(rates, need) * max(at - needs.at, 0))


def levels_at(needs: Needs, rates: NeedRates, at: int) -> dict[Need, float]:
    return {need: _level_at(needs, rates, need, at) for need in _RATES}


def pressure(need: Need, level: float) -> float:
    """How hard a need presses, from 0 to 100."""
    return level if need == "expression" else 100 - level


def most_pressing(needs: Needs, rates: NeedRates, at: int) -> tuple[Need, float]:
    pressures = {need: pressure(need, level) for need, level in levels_at(needs, rates, at).items()}
    return max(pressures.items(), key=lambda item: item[1])


def urgent_from(needs: Needs, rates: NeedRates) -> int | None:
    """When the first need turns urgent if nothing happens, or None if none ever will."""
    times = []
    for need in _RATES:
        drift = _drift(rates, need)
        headroom = rates.urgent_at - pressure(need, needs.levels[need])
        if headroom <= 0 or drift:
            times.append(needs.at + (math.ceil(headroom / abs(drift)) if headroom > 0 else 0))
    return min(times, default=None)


@stage(emits=NeedChange)
def update_needs(table: Table[Needs], members: Members, clock: Clock) -> Operator:
    """Fill needs from what a character hears, and release them when it speaks.

    Keyed by server, on its clock. Keeps each character's levels at their last change.
    """

    def start(join: Join) -> None:
        if join.character.key not in table:
            rates = join.character.needs
            levels = {need: getattr(rates, need) for need in _RATES}
            table[join.character.key] = Needs(at=join.at, levels=levels)

    def hear(noticed: Noticed) -> Iterator[NeedChange]:
        member = noticed.member
        if noticed.attention != "ambient":
            reason = f"{noticed.attention} message"
            yield from _change(
                table, clock, member, "social", _SOCIAL_FILL[noticed.attention], reason
            )
        for topic in phrases_in(noticed.line.text, member.character.interests):
            needs, at = table[member.key], clock.now()
            if at - needs.topics.get(topic, NEVER) >= _TOPIC_STAYS_OLD:
                table[member.key] = needs.but(topics=needs.topics | {topic: at})
                yield from _change(
                    table, clock, member, "curiosity", _CURIOSITY_FILL, f"talk of {topic}"
                )
                return

    def see_reaction(reaction: Reaction) -> Iterator[NeedChange]:
        for member in members.authors_of(reaction.channel, reaction.message):
            yield from _change(table, clock, member, "social", _REACTION_FILL, "a reaction")

    def speak_as_author(spoke: Spoke) -> Iterator[NeedChange]:
        if spoke.member.mode == "as":  # in other modes its action has been counted already
            yield from _change(
                table, clock, spoke.member, "expression", _EXPRESSION_RELEASE, "it spoke"
            )

    return compose(
        after(Join, start),
        after(Noticed, hear),
        after(Reaction, see_reaction),
        after(Spoke, speak_as_author),
    )


@stage(emits=NeedChange)
def relieve_needs(table: Table[Needs], members: Table[Membership], clock: Clock) -> Operator:
    """Acting relieves the need to speak, and the need behind it. Keyed by server, on its clock."""

    def release(action: Action) -> Iterator[NeedChange]:
        member = members[action.character]
        if ACTION_KINDS[action.kind].posts:
            yield from _change(table, clock, member, "expression", _EXPRESSION_RELEASE, "it spoke")
        # Else a character whose interests never come up would ask about them as often as it may.
        if action.need in ("social", "curiosity"):
            yield from _change(
                table, clock, member, action.need, _REACHING_OUT_FILL, "it reached out"
            )

    return after(Action, release)


def record_drift(needs: Needs, member: Membership, need: Need, at: int) -> NeedChange:
    """Say how far time alone has moved a need since its last change."""
    level = levels_at(needs, member.character.needs, at)[need]
    return _record(member, need, needs.levels[need], level, "urgent with time", at)


def _change(
    table: Table[Needs], clock: Clock, member: Membership, need: Need, by: float, why: str
) -> Iterator[NeedChange]:
    needs, at = table[member.key], clock.now()
    before = _level_at(needs, member.character.needs, need, at)
    if abs(_clamp(before + by) - before) >= 1:  # a sated need is not topped up on every message
        levels = levels_at(needs, member.character.needs, at) | {need: _clamp(before + by)}
        days = needs.days
        if at // DAY not in days:
            today = {at // DAY: {name: round(level, 1) for name, level in levels.items()}}
            days = dict(list((days | today).items())[-_DAYS_KEPT:])
        table[member.key] = needs.but(at=at, levels=levels, days=days)
        yield _record(member, need, before, levels[need], why, at)


def _record(
    member: Membership, need: Need, before: float, level: float, why: str, at: int
) -> NeedChange:
    before, level = round(before, 2), round(level, 2)
    return NeedChange(
        at=at, character=member.key, need=need, before=before, after=level, reason=why
    )


def _clamp(level: float) -> float:
    return min(max(level, 0.0), 100.0)
