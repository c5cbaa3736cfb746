"""The three needs. Their levels are computed from elapsed time, so silence costs nothing."""

import math
from collections.abc import Iterator

from reactivex import compose

from quarkmind.model.character import NeedRates
from quarkmind.model.chat.decisions import Action, Need, NeedChange
from quarkmind.model.chat.events import Join, Reaction
from quarkmind.model.chat.tables import NEVER, ChatTables, Needs, Seat
from quarkmind.model.record import HOUR, SECOND, Record
from quarkmind.model.words import phrase_pattern
from quarkmind.operators.chat.passing import Noticed, Spoke
from quarkmind.operators.chat.seats import focus_on, present
from quarkmind.operators.flow.clock import now
from quarkmind.operators.flow.stage import Operator, after

_SOCIAL_FILL = {"direct": 10, "elevated": 3}
_REACTION_FILL = 3
_CURIOSITY_FILL = 15
_EXPRESSION_RELEASE = -30
_TOPIC_STAYS_OLD = 6 * HOUR


def _drift(rates: NeedRates) -> dict[Need, float]:
    """The change of each level in one millisecond."""
    beat = rates.heartbeat_seconds * SECOND
    return {
        "social": -rates.social_drain / beat,
        "curiosity": -rates.curiosity_drain / beat,
        "expression": rates.expression_build / beat,
    }


def levels_at(needs: Needs, rates: NeedRates, at: int) -> dict[Need, float]:
    elapsed = max(at - needs.at, 0)
    return {need: _clamp(needs.levels[need] + d * elapsed) for need, d in _drift(rates).items()}


def pressure(need: Need, level: float) -> float:
    """How hard a need presses, from 0 to 100."""
    return level if need == "expression" else 100 - level


def most_pressing(needs: Needs, rates: NeedRates, at: int) -> tuple[Need, float]:
    pressures = {need: pressure(need, level) for need, level in levels_at(needs, rates, at).items()}
    return max(pressures.items(), key=lambda item: item[1])


def urgent_from(needs: Needs, rates: NeedRates) -> int | None:
    """When the first need turns urgent if nothing happens, or None if none ever will."""
    times = []
    for need, drift in _drift(rates).items():
        headroom = rates.urgent_at - pressure(need, needs.levels[need])
        if headroom <= 0 or drift:
            times.append(needs.at + (math.ceil(headroom / abs(drift)) if headroom > 0 else 0))
    return min(times, default=None)


def feel_needs(tables: ChatTables) -> Operator:
    """Fill needs from what a character hears, and release them when it speaks.

    Keyed by server, on its clock. Keeps each character's levels at their last change.
    """

    def start(join: Join) -> None:
        if join.character.key not in tables.needs:
            rates = join.character.needs
            levels = {need: getattr(rates, need) for need in _drift(rates)}
            tables.needs[join.character.key] = Needs(at=join.at, levels=levels)

    def hear(noticed: Noticed) -> Iterator[Record]:
        seat = noticed.seat
        if noticed.attention != "ambient":
            reason = f"{noticed.attention} message"
            yield from _change(tables, seat, "social", _SOCIAL_FILL[noticed.attention], reason)
        if not seat.character.interests:
            return
        needs, at = tables.needs[seat.key], now(tables.clock)
        for topic in phrase_pattern(seat.character.interests).findall(noticed.line.text.casefold()):
            if at - needs.topics.get(topic, NEVER) >= _TOPIC_STAYS_OLD:
                tables.needs[seat.key] = needs.but(topics=needs.topics | {topic: at})
                yield from _change(tables, seat, "curiosity", _CURIOSITY_FILL, f"talk of {topic}")
                return

    def enjoy(reaction: Reaction) -> Iterator[Record]:
        for seat in present(tables):
            if reaction.message in focus_on(tables, reaction.channel, seat).own:
                yield from _change(tables, seat, "social", _REACTION_FILL, "a reaction")

    def speak_as_author(spoke: Spoke) -> Iterator[Record]:
        if spoke.seat.mode == "as":  # in other modes its action has been counted already
            yield from _change(tables, spoke.seat, "expression", _EXPRESSION_RELEASE, "it spoke")

    return compose(
        after(Join, start),
        after(Noticed, hear),
        after(Reaction, enjoy),
        after(Spoke, speak_as_author),
    )


def release_expression(tables: ChatTables) -> Operator:
    """Speaking relieves the need to speak. Keyed by server, on its clock."""

    def release(action: Action) -> Iterator[Record]:
        if action.kind != "react":
            seat = tables.seats[action.character]
            yield from _change(tables, seat, "expression", _EXPRESSION_RELEASE, "it spoke")

    return after(Action, release)


def record_drift(tables: ChatTables, seat: Seat, need: Need) -> NeedChange:
    """Say how far time alone has moved a need since its last change."""
    needs, at = tables.needs[seat.key], now(tables.clock)
    level = levels_at(needs, seat.character.needs, at)[need]
    return _record(seat, need, needs.levels[need], level, "urgent with time", at)


def _change(tables: ChatTables, seat: Seat, need: Need, by: float, why: str) -> Iterator[Record]:
    needs, at = tables.needs[seat.key], now(tables.clock)
    levels = levels_at(needs, seat.character.needs, at)
    before, levels[need] = levels[need], _clamp(levels[need] + by)
    if levels[need] != before:
        tables.needs[seat.key] = Needs(at=at, levels=levels, topics=needs.topics)
        yield _record(seat, need, before, levels[need], why, at)


def _record(seat: Seat, need: Need, before: float, level: float, why: str, at: int) -> NeedChange:
    before, level = round(before, 2), round(level, 2)
    return NeedChange(at=at, character=seat.key, need=need, before=before, after=level, reason=why)


def _clamp(level: float) -> float:
    return min(max(level, 0.0), 100.0)
