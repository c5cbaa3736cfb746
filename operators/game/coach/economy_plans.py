"""Plans for supply, workers, production, bases and tech."""

from collections.abc import Iterator
from math import ceil

from quarkmind.model.game.catalog import LARVA, MAX_SUPPLY, TYPES, army_of, basic, label, value_of
from quarkmind.model.game.clock import loops
from quarkmind.operators.game.coach.orders import Case, Order, up_to
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK, next_tech, next_upgrade
from quarkmind.operators.game.position import WORKERS_PER_BASE

_FULL_BASE_INCOME = 900
_QUIET = loops(30)
_ARMIES_BY, _ARMY_PER_BASE = loops(270), 250
_WAVE = 300
_MOST_WORKERS = 6  # in one piece of advice


def supply(case: Case) -> Iterator[Order]:
    position, provider = case.position, basic(case.position.race, "supply")
    frame, coming = position.frame, position.supply_coming
    if position.follows_opening:
        return
    short = position.supply_needed - position.supply_room - coming
    if short >= (provider.provides / 2 if coming else 0):
        useful = min(short + provider.provides / 2, MAX_SUPPLY - frame.supply_cap - coming)
        yield from up_to(min(ceil(useful / provider.provides), 4), provider, position)


def workers(case: Case) -> Iterator[Order]:
    position, room = case.position, case.position.workers_wanted
    if not (position.race == "Zerg" and _larvae_are_for_army(case)):
        yield from up_to(min(room, _MOST_WORKERS), position.worker, position, room=room)


def _larvae_are_for_army(case: Case) -> bool:
    """In the minute after a battle, and while a wave of units is hatching."""
    hatching = {n: c for n, c in army_of(case.position.frame.pending).items() if n != "Queen"}
    return case.intel.posture != "building" or value_of(hatching) >= _WAVE


def replace_workers(case: Case) -> Iterator[Order]:
    position = case.position
    if position.workers_wanted >= _MOST_WORKERS and not position.pending(position.worker.name):
        yield from workers(case)


def round_of_workers(case: Case) -> Iterator[Order]:
    """While nobody is attacking, workers are the best use of a bank."""
    if case.intel.posture == "building" and not case.met_army_within(_QUIET):
        yield from (order for order in workers(case) if order.count >= 4)


def production(case: Case) -> Iterator[Order]:
    """More of the building that makes most of the army, if the income would keep it busy."""
    position, frame = case.position, case.position.frame
    per_base, made = PLAYBOOK.races[position.race].production, army_of(frame.started)
    if position.blocked or not per_base:
        return

    def output(producer: str) -> int:
        return value_of({name: n for name, n in made.items() if TYPES[name].producer == producer})

    # With little gas, only the first kind can turn minerals into army.
    producer = max(per_base, key=output) if frame.gas >= 200 else next(iter(per_base))
    supported = round(per_base[producer] * frame.mineral_income / _FULL_BASE_INCOME)
    others = sum(position.owned(name) for name in per_base if name != producer)
    missing = supported - position.owned(producer) - others
    if not position.pending(producer) and position.idle(producer) <= 1:
        yield from up_to(min(missing, 3), TYPES[producer], position)


def base(case: Case) -> Iterator[Order]:
    """After the opening, only with an army that could hold it."""
    position = case.position
    if case.outgunned:
        return
    if position.frame.loop > _ARMIES_BY and position.army_value < _ARMY_PER_BASE * position.bases:
        return
    why = "your bases are full" if position.saturated else "your minerals are running out"
    if not position.bases_coming:
        yield from up_to(1, basic(position.race, "base"), position, why=why)


def spare_base(case: Case) -> Iterator[Order]:
    """For a bank that is no fault of supply or of idle production."""
    position = case.position
    starved = position.race == "Zerg" and position.idle(LARVA) <= position.bases
    if (starved or position.saturated) and position.frame.minerals >= 700 and not position.blocked:
        why = "you are short of larvae" if starved else "your bases are full"
        yield from (Order(order.item, order.count, {"why": why}) for order in base(case))


def gas(case: Case) -> Iterator[Order]:
    position, geyser = case.position, basic(case.position.race, "gas")
    manned = min(position.bases, position.frame.workers // WORKERS_PER_BASE)
    if position.frame.gas < 100 and not position.pending(geyser.name) and not position.blocked:
        yield from up_to(min(2 * manned - position.geysers, 2), geyser, position)


def queens(case: Case) -> Iterator[Order]:
    yield from up_to(case.position.queens_wanted, TYPES["Queen"], case.position)


def tech(case: Case) -> Iterator[Order]:
    if step := next_tech(case.position):
        yield from up_to(1, TYPES[step.build], case.position, why=step.why)


def upgrade(case: Case) -> Iterator[Order]:
    wanted = next_upgrade(case.position)
    if wanted and case.position.affordable(wanted):
        yield Order(words={"upgrade": wanted.label, "lab": label(wanted.needs[0])})
