"""The three needs. Their levels are computed from elapsed time, so silence costs nothing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from reactivex import compose

from quarkmind.model.character import NeedRates
from quarkmind.model.chat.action_kinds import ACTION_KINDS
from quarkmind.model.chat.decisions import Need, NeedChange
from quarkmind.model.chat.events import Join, Reaction
from quarkmind.model.mind.records import Temperament, TemperamentChange
from quarkmind.model.record import DAY, HOUR, NEVER, SECOND, Record
from quarkmind.model.table import Table
from quarkmind.model.words import phrases_in
from quarkmind.operators.chat.acting import Acted
from quarkmind.operators.chat.attention.classes import Noticed, Spoke
from quarkmind.operators.chat.membership import Members, Membership
from quarkmind.operators.durable.clock import Clock
from quarkmind.operators.stage import Operator, before, on, stage
from quarkmind.operators.tables.rules import Times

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
_READIEST = 50  # growth never makes a need urgent below this


class TemperamentState(Record):
    """Chat's row of a character whose temperament has moved."""

    written: NeedRates
    temperament: Temperament


class Needs(Record):
    """Levels as they stood at a time. Later levels follow from the time elapsed."""

    at: int
    levels: dict[Need, float]
    topics: dict[str, int] = {}
    """When each interest last came up."""
    days: dict[int, dict[Need, float]] = {}
    """The levels at the first change of each recent day, by days since the epoch."""


@dataclass(frozen=True)
class NeedTables:
    """Both by character."""

    needs: Annotated[Table[Needs], Times(past=("at", "topics"), days="days")]
    temperaments: Table[TemperamentState]

    def change(
        self, at: int, member: Membership, need: Need, by: float, why: str
    ) -> Iterator[NeedChange]:
        needs = self.needs[member.key]
        before = _level_at(needs, member.character.needs, need, at)
        if abs(_clamp(before + by) - before) >= 1:  # a sated need is not topped up on every message
            levels = levels_at(needs, member.character.needs, at) | {need: _clamp(before + by)}
            days = needs.days
            if at // DAY not in days:
                today = {at // DAY: {name: round(level, 1) for name, level in levels.items()}}
                days = dict(list((days | today).items())[-_DAYS_KEPT:])
            self.needs[member.key] = needs.but(at=at, levels=levels, days=days)
            yield _record(member, need, before, levels[need], why, at)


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
def update_needs(tables: NeedTables, members: Members, clock: Clock) -> Operator:
    """Fill needs from what a character hears, and release them when it speaks.

    Keyed by server, on its clock. Keeps each character's levels at their last change.
    """

    def hear(noticed: Noticed) -> Iterator[NeedChange] | None:
        topics = phrases_in(noticed.line.text, noticed.member.character.interests)
        return fill(noticed, topics) if topics or noticed.attention != "ambient" else None

    def fill(noticed: Noticed, topics: list[str]) -> Iterator[NeedChange]:
        member = noticed.member
        if noticed.attention != "ambient":
            reason = f"{noticed.attention} message"
            yield from tables.change(
                clock.now(), member, "social", _SOCIAL_FILL[noticed.attention], reason
            )
        for topic in topics:
            needs, at = tables.needs[member.key], clock.now()
            if at - needs.topics.get(topic, NEVER) >= _TOPIC_STAYS_OLD:
                tables.needs[member.key] = needs.but(topics=needs.topics | {topic: at})
                yield from tables.change(
                    clock.now(), member, "curiosity", _CURIOSITY_FILL, f"talk of {topic}"
                )
                return

    def see_reaction(reaction: Reaction) -> Iterator[NeedChange]:
        for member in members.authors_of(reaction.channel, reaction.message):
            yield from tables.change(clock.now(), member, "social", _REACTION_FILL, "a reaction")

    def speak_as_author(spoke: Spoke) -> Iterator[NeedChange]:
        if spoke.member.mode == "as":  # in other modes its action has been counted already
            yield from tables.change(
                clock.now(), spoke.member, "expression", _EXPRESSION_RELEASE, "it spoke"
            )

    return compose(
        before(Noticed, hear), before(Reaction, see_reaction), before(Spoke, speak_as_author)
    )


@stage(emits=NeedChange)
def relieve_needs(tables: NeedTables, members: Members) -> Operator:
    """Acting relieves the need to speak, and the need behind it. Keyed by server."""

    def release(acted: Acted) -> Iterator[NeedChange]:
        action, member = acted.action, members[acted.action.character]
        if ACTION_KINDS[action.kind].posts:
            yield from tables.change(
                action.at, member, "expression", _EXPRESSION_RELEASE, "it spoke"
            )
        # Else a character whose interests never come up would ask about them as often as it may.
        if action.need in ("social", "curiosity"):
            yield from tables.change(
                action.at, member, action.need, _REACHING_OUT_FILL, "it reached out"
            )

    return before(Acted, release)


def record_drift(needs: Needs, member: Membership, need: Need, at: int) -> NeedChange:
    """Say how far time alone has moved a need since its last change."""
    level = levels_at(needs, member.character.needs, at)[need]
    return _record(member, need, needs.levels[need], level, "urgent with time", at)


def _record(
    member: Membership, need: Need, before: float, level: float, why: str, at: int
) -> NeedChange:
    before, level = round(before, 2), round(level, 2)
    return NeedChange(
        at=at, character=member.key, need=need, before=before, after=level, reason=why
    )


def _clamp(level: float) -> float:
    return min(max(level, 0.0), 100.0)


@stage()
def set_up_needs(tables: NeedTables, members: Members, clock: Clock) -> Operator:
    """Start a new member's needs, and scale their rates by its temperament, but never restraint.

    Keyed by server, on its clock. Keeps each character's temperament, and its rates as written.
    """
    needs, tempered = tables.needs, tables.temperaments

    def change(event: TemperamentChange) -> None:
        if member := members.get(event.character):
            rates, before = member.character.needs, tempered.get(member.key)
            if row := needs.get(member.key):  # the time so far passed at the old rates
                at = max(clock.now(), row.at)
                needs[member.key] = row.but(at=at, levels=levels_at(row, rates, at))
            apply(member, before.written if before else rates, event.temperament)

    def rejoin(join: Join) -> None:
        if join.character.key not in needs:
            levels = {need: getattr(join.character.needs, need) for need in _RATES}
            needs[join.character.key] = Needs(at=join.at, levels=levels)
        if before := tempered.get(join.character.key):
            apply(members[join.character.key], join.character.needs, before.temperament)

    def apply(member: Membership, written: NeedRates, temperament: Temperament) -> None:
        tempered[member.key] = TemperamentState(written=written, temperament=temperament)
        character = member.character.but(needs=_scaled(written, temperament))
        members[member.key] = member.but(character=character)

    return compose(on(TemperamentChange, change), before(Join, rejoin))


def _scaled(written: NeedRates, by: Temperament) -> NeedRates:
    urgent_at = 100 - (100 - written.urgent_at) * by.speaking
    return written.but(
        social_drain=min(written.social_drain * by.social, 100),
        curiosity_drain=min(written.curiosity_drain * by.curiosity, 100),
        expression_build=min(written.expression_build * by.expression, 100),
        urgent_at=max(urgent_at, min(written.urgent_at, _READIEST)),
    )
