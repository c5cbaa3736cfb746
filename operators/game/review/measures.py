"""Takes a game's measures: most from its frames as they pass, and some from the replay after."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from math import log
from typing import TypeAlias

from quarkmind.model.game.catalog import TYPES, UPGRADES, Race, army_of, basic, count_role, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops, seconds
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.hindsight import Side
from quarkmind.model.game.measures import MEASURES, Measure, Measures
from quarkmind.model.game.review import Scorecard

SHORTEST_MEASURED = 3 * LOOPS_PER_MINUTE
"""Of the games whose spending and raids say anything."""

_FULLY_GROWN = 10 * LOOPS_PER_MINUTE
_APART = loops(30)  # for two looks to count as two
_IN_USE = 5  # times that a control group was selected by its key
_LARVAE_PER_HATCHERY = 3  # it makes no more by itself while it has this many
_OLD_MINUTE = 1.4  # the quotient was defined on a clock that ran this much faster


def with_measures(card: Scorecard, frame: Frame, race: Race, span: int) -> Scorecard:
    """Add a reading that stands for the last `span` loops, and take the measures that are due."""
    idle, places = _idle_production(frame, race)
    card = card.but(
        income_loops=card.income_loops + (frame.mineral_income + frame.gas_income) * span,
        income_span=card.income_span + span,
        idle_loops=card.idle_loops + idle * span,
        production_loops=card.production_loops + places * span,
        first_scout=card.first_scout or frame.last_scouted,
    )
    looked = frame.last_scouted
    if looked and (not card.looks or looked - card.last_look >= _APART):
        card = card.but(looks=card.looks + 1, last_look=looked)
    due = {
        measure: value
        for measure, read in _READINGS.items()
        if frame.loop >= MEASURES[measure].by and measure not in card.measures
        if (value := read(card, frame, race)) is not None
    }
    return card.but(measures=card.measures | due) if due else card


def final_measures(card: Scorecard, race: Race, side: Side | None, fought: Measures) -> Measures:
    """All of a finished game's measures, in the order in which they are shown."""
    measures: dict[Measure, int | None] = dict(card.measures.items())
    # What a rush cost counts however soon it ended the game.
    measures |= {name: value for name, value in fought.items() if value}
    if card.loop >= SHORTEST_MEASURED:
        measures |= {**fought, "spending_overall": spending_quotient(card)}
    if side:
        counted = {**_FROM_UNITS, **_FROM_COMMANDS}
        for measure, count in counted.items():
            known_until = side.commands_until if measure in _FROM_COMMANDS else card.loop
            if min(card.loop, known_until) >= MEASURES[measure].by:
                measures[measure] = count(side, MEASURES[measure].by)
        if card.loop >= _FULLY_GROWN:
            measures["most_workers"] = max(sample.workers for sample in side.samples)
        measures["apm"] = side.apm
    return {
        measure: value
        for measure, definition in MEASURES.items()
        if race in definition.races and (value := measures.get(measure)) is not None
    }


def _count(times: Sequence[int] | None, by: int) -> int | None:
    return None if times is None else bisect_right(times, by)


def _screens(side: Side, by: int) -> int | None:
    count = _count(side.screens, by)
    return None if count is None else round(count * LOOPS_PER_MINUTE / by)


def _control_groups(side: Side, by: int) -> int | None:
    if side.recalls is None:
        return None
    return sum(bisect_right(times, by) >= _IN_USE for times in side.recalls)


_Counted: TypeAlias = Mapping[Measure, Callable[[Side, int], int | None]]
_FROM_UNITS: _Counted = {
    "injects": lambda side, by: _count(side.injects, by),
    "creep_tumors": lambda side, by: _count(side.tumors, by),
    "mules": lambda side, by: _count(side.mules, by),
}
_FROM_COMMANDS: _Counted = {
    "chrono_boosts": lambda side, by: _count(side.chronos, by),
    "screens": _screens,
    "control_groups": _control_groups,
}


def spending_quotient(card: Scorecard) -> int | None:
    """The players' usual formula, which rates the average bank against the average income."""
    if not card.income_loops:
        return None
    income, bank = card.income_loops / card.income_span / _OLD_MINUTE, card.bank_loops / card.loop
    return round(35 * (0.00137 * income - log(max(bank, 1))) + 240)


def _idle_production(frame: Frame, race: Race) -> tuple[int, int]:
    """How many of the buildings that make army stand idle, and how many there are."""
    if race == "Zerg":
        hatcheries = count_role(frame.buildings, "base")
        return min(frame.larvae // _LARVAE_PER_HATCHERY, hatcheries), hatcheries
    idle = places = 0
    for name, count in frame.buildings.items():
        if name in TYPES and TYPES[name].role == "production":
            busy = sum(n for unit, n in frame.pending.items() if _producer(unit) == name)
            busy = max(busy, frame.gates_recharging) if name == "Gateway" else busy
            idle, places = idle + max(count - busy, 0), places + count
    return idle, places


def _producer(name: str) -> str | None:
    item = TYPES.get(name)
    if item and item.role == "addon":  # its building makes nothing else meanwhile
        return item.needs[0] if item.needs else None
    return item.producer if item else None


def _first_scout(card: Scorecard) -> int | None:
    """With none by its time, it is that time."""
    if card.first_scout is None:
        return None
    by = MEASURES["first_scout"].by
    return seconds(min(card.first_scout or by, by))


def _idle_share(card: Scorecard) -> int | None:
    return round(100 * card.idle_loops / card.production_loops) if card.production_loops else None


_READINGS: Mapping[Measure, Callable[[Scorecard, Frame, Race], int | None]] = {
    "spending_quotient": lambda card, *_: spending_quotient(card),
    "average_bank": lambda card, *_: card.bank_loops // card.loop,
    "workers": lambda _, frame, __: frame.workers,
    "workers_late": lambda _, frame, __: frame.workers,
    "bases": lambda _, frame, race: frame.started.get(basic(race, "base").name),
    "army": lambda _, frame, __: value_of(army_of(frame.units)),
    "supply": lambda _, frame, __: round(frame.supply_used),
    "upgrades": lambda _, frame, __: sum(name in UPGRADES for name in frame.upgrades),
    "first_scout": lambda card, *_: _first_scout(card),
    "scouting": lambda card, *_: None if card.first_scout is None else card.looks,
    "idle_production": lambda card, *_: _idle_share(card),
    "seconds_blocked": lambda card, *_: seconds(card.loops_blocked),
    "workers_lost": lambda card, *_: card.workers_lost,
}
