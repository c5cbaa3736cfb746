"""Whether a play can be carried out right now, and with how much of what."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple, TypeAlias

from quarkmind.model.game.catalog import (
    LARVA,
    MAX_SUPPLY,
    TYPES,
    Item,
    army_of,
    basic,
    label,
    value_of,
)
from quarkmind.model.game.moments import Intel
from quarkmind.operators.game.playbook import PLAYBOOK
from quarkmind.operators.game.position import Position
from quarkmind.operators.game.scouting import WORKERS_WORTH_NOTING, is_battle
from quarkmind.operators.game.tech import next_tech, next_upgrade

_BANK_WORTH_SPENDING = 400
_MOST_UNITS = 8  # in one piece of advice
_FULL_BASE_INCOME = 900


class Case(NamedTuple):
    """All that a plan may rest on."""

    position: Position
    intel: Intel
    subject: str | None
    """The type that the moment is about."""
    unknown_patch: bool

    @property
    def embattled(self) -> bool:
        fight = self.intel.fight
        return fight is not None and (is_battle(fight) or "base_under_attack" in fight.noted)


@dataclass(frozen=True)
class Order:
    """With no item, there is nothing to check."""

    item: Item | None = None
    count: int = 0
    words: Mapping[str, object] = field(default_factory=dict)


Plan: TypeAlias = Callable[[Case], Iterable[Order]]


def _order(position: Position, item: Item, wanted: int, **words: object) -> Iterator[Order]:
    if (count := min(wanted, position.can_start(item))) > 0:
        yield Order(item, count, words)


def _supply(case: Case) -> Iterator[Order]:
    position, provider = case.position, basic(case.position.race, "supply")
    short = position.supply_needed - position.supply_room - position.supply_coming
    useful = MAX_SUPPLY - position.frame.supply_cap - position.supply_coming
    # One that is nearly enough is on its way, and so is the supply of a new base.
    if short > 0 and (short >= provider.provides / 2 or not position.supply_coming):
        wanted = min(ceil(min(short + 4, useful) / provider.provides), 4)
        yield from _order(position, provider, wanted)


def _workers(case: Case) -> Iterator[Order]:
    position, room = case.position, case.position.workers_wanted
    if room >= 3 and not case.embattled:
        yield from _order(position, position.worker, min(room, 6), room=room)


def _replace_workers(case: Case) -> Iterator[Order]:
    if not case.position.pending(case.position.worker.name):
        yield from _workers(case)


def _save_workers(case: Case) -> Iterator[Order]:
    fight, frame = case.intel.fight, case.position.frame
    dying = any(c.at_home and c.type == case.position.worker.name for c in frame.losses)
    attackers = army_of(dict.fromkeys(frame.enemies, 1))
    if not fight or case.position.bases < 2:  # on one base, they have nowhere to run to
        return
    if dying and attackers and fight.workers_lost >= WORKERS_WORTH_NOTING:
        yield Order(words={"enemy": label(min(attackers), 2), "fallen": fight.workers_lost})


def _army(case: Case) -> Iterator[Order]:
    """More of what the player has chosen to make, by how much of the bank it would spend."""
    position, frame = case.position, case.position.frame
    if frame.minerals < _BANK_WORTH_SPENDING:
        return
    chosen = {
        name: count
        for name, count in frame.started.items()
        if name in TYPES and TYPES[name].role == "army" and TYPES[name].producer
    }
    staples = [name for name in chosen if 8 * value_of({name: chosen[name]}) >= value_of(chosen)]
    orders = [
        order
        for name in sorted(staples) or [PLAYBOOK.races[position.race].first_unit]
        for order in _order(position, TYPES[name], _MOST_UNITS * TYPES[name].batch)
        if _spend(order) >= 150
    ]
    yield from sorted(orders, key=_spend, reverse=True)[:3]


def _spend(order: Order) -> int:
    return order.item.value * order.count if order.item else 0


def _army_in_peace(case: Case) -> Iterator[Order]:
    if not case.embattled:
        yield from _army(case)


def _reinforce_at_home(case: Case) -> Iterator[Order]:
    if case.intel.fight and case.intel.fight.at_home:
        yield from _army(case)


def _rebuild_army(case: Case) -> Iterator[Order]:
    if case.subject == "shrunk":
        yield from _army_in_peace(case)


def _retreat(case: Case) -> Iterator[Order]:
    fight = case.intel.fight
    if not fight or fight.at_home or case.position.army_value < fight.army_before / 3:
        return
    if fight.value_lost >= 1.5 * fight.value_killed:
        yield Order(words={"lost": f"{fight.value_lost:,}", "killed": f"{fight.value_killed:,}"})


def _production(case: Case) -> Iterator[Order]:
    """More of the building that makes most of the army, if the income would keep it busy."""
    position, frame = case.position, case.position.frame
    per_base = PLAYBOOK.races[position.race].production
    if case.embattled or not per_base:
        return

    def output(producer: str) -> int:
        made = army_of(frame.started)
        return value_of({name: n for name, n in made.items() if TYPES[name].producer == producer})

    producer = max(per_base, key=output)
    supported = round(per_base[producer] * frame.mineral_income / _FULL_BASE_INCOME)
    others = sum(position.owned(name) for name in per_base if name != producer)
    missing = supported - position.owned(producer) - others // 2
    if not position.pending(producer):
        yield from _order(position, TYPES[producer], min(missing, 3))


def _base(case: Case) -> Iterator[Order]:
    position = case.position
    if not case.embattled and not position.bases_coming:
        yield from _order(position, basic(position.race, "base"), 1)


def _spare_base(case: Case) -> Iterator[Order]:
    """A bank that is no fault of idle production or of supply."""
    position = case.position
    starved = position.race == "Zerg" and position.idle(LARVA) <= 2
    full = position.frame.workers >= position.mining_places - 4
    if (starved or full) and position.frame.minerals >= 700 and not position.blocked:
        yield from _base(case)


def _gas(case: Case) -> Iterator[Order]:
    position, geyser = case.position, basic(case.position.race, "gas")
    free = 2 * min(position.bases, position.frame.workers // 16) - position.owned(geyser.name)
    if position.frame.gas < 100 and not position.pending(geyser.name) and not case.embattled:
        yield from _order(position, geyser, min(free, 2))


def _queens(case: Case) -> Iterator[Order]:
    position = case.position
    if not case.embattled:
        yield from _order(
            position, TYPES["Queen"], min(position.bases, 3) - position.owned("Queen")
        )


def _tech(case: Case) -> Iterator[Order]:
    if (step := next_tech(case.position)) and not case.embattled:
        yield from _order(case.position, TYPES[step.build], 1, why=step.why)


def _upgrade(case: Case) -> Iterator[Order]:
    upgrade = next_upgrade(case.position)
    if upgrade and case.position.affordable(upgrade) and not case.embattled:
        yield Order(words={"upgrade": upgrade.label, "lab": label(upgrade.needs[0])})


def _detection(case: Case) -> Iterator[Order]:
    position, race = case.position, PLAYBOOK.races[case.position.race]
    if case.subject in PLAYBOOK.cloaked and not any(map(position.owned, race.detectors)):
        for name in race.detection:
            if name in race.detectors or not position.owned(name):
                yield from _order(position, TYPES[name], 1, enemy=label(case.subject or "", 2))


def _answer(case: Case) -> Iterator[Order]:
    position, enemy = case.position, case.subject or ""
    answers = [TYPES[name] for name in PLAYBOOK.races[position.race].answers.get(enemy, ())]
    ready = sum(item.value * position.owned(item.name) for item in answers)
    if (
        answers
        and ready < 2 * TYPES[enemy].value
        and not any(position.pending(a.name) for a in answers)
    ):
        for item in answers:
            wanted = min(position.bases, 3) if item.is_building else 4
            yield from _order(position, item, wanted, enemy=label(enemy, 2))


PLANS: Mapping[str, Plan] = {
    "always": lambda case: [] if case.embattled else [Order()],
    "answer": _answer,
    "army": _army_in_peace,
    "base": _base,
    "detection": _detection,
    "gas": _gas,
    "production": _production,
    "queens": _queens,
    "rebuild_army": _rebuild_army,
    "reinforce": _army,
    "reinforce_at_home": _reinforce_at_home,
    "replace_workers": _replace_workers,
    "retreat": _retreat,
    "save_workers": _save_workers,
    "spare_base": _spare_base,
    "supply": _supply,
    "tech": _tech,
    "unknown_patch": lambda case: [Order()] if case.unknown_patch else [],
    "upgrade": _upgrade,
    "workers": _workers,
}
