"""Takes a game's measures: most from its frames as they pass, and some from the replay after."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import log

from quarkmind.model.game.catalog import TYPES, UPGRADES, Race, army_of, basic, count_role, value_of
from quarkmind.model.game.clock import LOOPS_PER_MINUTE, loops, seconds
from quarkmind.model.game.frame import Frame
from quarkmind.model.game.hindsight import Side
from quarkmind.model.game.measures import MEASURES, Measure, Measures
from quarkmind.model.game.review import Raid, Scorecard

SHORTEST_MEASURED = 3 * LOOPS_PER_MINUTE
"""Of the games whose spending and raids say anything."""

_MOST_RAIDS = 100
_LULL = loops(12)  # between two fights
_APART = loops(30)  # for two looks, or two attacks on workers, to count as two
_LARVAE_PER_HATCHERY = 3  # it makes no more by itself while it has this many
_OLD_MINUTE = 1.4  # the quotient was defined on a clock that ran this much faster


def with_casualties(card: Scorecard, frame: Frame) -> Scorecard:
    lost, killed = (Counter(c.type for c in fallen) for fallen in (frame.losses, frame.kills))
    if workers := count_role(lost, "worker"):
        raids, raid = card.raids, Raid(start=frame.loop, end=frame.loop, workers=workers)
        if raids and frame.loop - raids[-1].end < _APART:
            raid = raids[-1].but(end=frame.loop, workers=raids[-1].workers + workers)
            raids = raids[:-1]
        card = card.but(
            workers_lost=card.workers_lost + workers, raids=(*raids, raid)[-_MOST_RAIDS:]
        )
    if frame.loop - card.deficit_loop >= _LULL:
        card = card.but(worst_deficit=max(card.worst_deficit, card.deficit), deficit=0)
    deficit = card.deficit + value_of(lost) - value_of(killed)
    return card.but(deficit=deficit, deficit_loop=frame.loop)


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


def final_measures(card: Scorecard, race: Race, side: Side | None) -> Measures:
    """All of a finished game's measures, in the order in which they are shown."""
    measures: dict[Measure, int | None] = dict(card.measures.items())
    if card.loop >= SHORTEST_MEASURED:
        measures.setdefault("spending_quotient", spending_quotient(card))
        # An attack counts once it is over, so the one that ends a game does not.
        over = (raid.workers for raid in card.raids if card.loop - raid.end >= _APART)
        measures["worst_raid"] = max(over, default=0)
        measures["worst_fight"] = round(max(card.worst_deficit, card.deficit), -2)
    if side:
        read = side.commands_until >= MEASURES["chrono_boosts"].by
        casts: Mapping[Measure, Sequence[int] | None] = {
            "injects": side.injects,
            "creep_tumors": side.tumors,
            "mules": side.mules,
            "chrono_boosts": side.chronos if read else None,
        }
        for measure, times in casts.items():
            if times is not None and card.loop >= MEASURES[measure].by:
                measures[measure] = bisect_right(times, MEASURES[measure].by)
        measures["apm"] = side.apm
    return {
        measure: value
        for measure, definition in MEASURES.items()
        if race in definition.races and (value := measures.get(measure)) is not None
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
