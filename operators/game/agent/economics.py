"""The economics specialist, and the bank that settles what all the specialists wish for."""

from collections.abc import Iterator
from functools import partial

from quarkmind.model.game.advice import Action
from quarkmind.model.game.catalog import MAX_SUPPLY, TYPES
from quarkmind.model.record import Record
from quarkmind.operators.game.agent.case import Case, Need, Stance, Wish
from quarkmind.operators.game.analysis import gated
from quarkmind.operators.game.position import Position
from quarkmind.operators.stage import Operator, stage

_WAY_TO_TANKS = ("Refinery", "Factory", "FactoryTechLab")
_SUPPLY_PER_PRODUCER = 1.5  # used while one depot is built


@stage(emits=Case)
def run_economy() -> Operator:
    """Add the economy's wishes to each case. It spends nothing, and keeps nothing."""

    def wish(case: Case) -> Iterator[Record]:
        wishes = (
            Wish(item=item, count=count, need=need, by="economics", reason=reason)
            for item, count, need, reason in (
                _wanted(case.position, case.stance) if case.stance else ()
            )
            if count > 0
        )
        yield case.but(wishes=(*case.wishes, *wishes))

    return gated("economics", Case, wish)


def _wanted(position: Position, stance: Stance) -> Iterator[tuple[str, int, Need, str]]:
    frame, coming = position.frame, position.supply_coming
    producers = position.bases + position.finished("Barracks") + 2 * position.finished("Factory")
    short = position.supply_room + coming <= 1 + _SUPPLY_PER_PRODUCER * producers
    if short and frame.supply_cap + coming < MAX_SUPPLY:
        yield "SupplyDepot", 1, Need.SUPPLY, "supply is running out"
    workers = min(stance.workers - position.owned("SCV"), position.workers_wanted + 2)
    yield "SCV", workers, Need.WORKERS, "there is room to mine"
    if not position.bases_coming and position.bases < stance.bases and not frame.threat:
        yield "CommandCenter", 1, Need.BASE, "the strategy calls for another base"
    if (owned := position.owned("Barracks")) < stance.barracks:
        yield "Barracks", 1, Need.PRODUCTION if owned else Need.WORKERS, "more production"
    missing = next((name for name in _WAY_TO_TANKS if not position.owned(name)), None)
    if stance.tanks and missing:
        yield missing, 1, Need.PRODUCTION, "it leads to Siege Tanks"


@stage(emits=Action)
def settle_spending() -> Operator:
    """Turn each case into actions that the frame can pay for, all together. It keeps nothing."""

    def settle(case: Case) -> Iterator[Record]:
        action = partial(Action, at=case.frame.at, game=case.game.id, loop=case.frame.loop)
        for wish, count in _granted(case):
            yield action(kind="make", item=wish.item, count=count, by=wish.by, reason=wish.reason)
        for march in case.marches:
            yield action(kind=march.kind, to=march.to, by="tactics", reason=march.reason)

    return gated("actions", Case, settle, keep=True)


def _granted(case: Case) -> Iterator[tuple[Wish, int]]:
    """In order of need. A wish that lacks only minerals is saved for: nothing after it is paid."""
    position, frame = case.position, case.frame
    minerals, gas, supply = frame.minerals - frame.promised, frame.gas, position.supply_room
    for wish in sorted(case.wishes, key=lambda wish: wish.need):
        item = TYPES[wish.item]
        limits = [wish.count * position.has_tech_for(item)]
        limits += [position.idle(item.producer)] if item.producer else []
        limits += [gas // item.gas] if item.gas else []
        limits += [int(supply // item.supply)] if item.supply else []
        if (possible := min(limits)) <= 0:
            continue
        if (count := min(possible, minerals // item.minerals)) > 0:
            yield wish, count
        if count < possible:
            return
        minerals -= count * item.minerals
        gas -= count * item.gas
        supply -= count * item.supply
