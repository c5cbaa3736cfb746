"""Where the specialists' wishes meet the bank. Every game action leaves from here."""

from collections.abc import Iterator
from functools import partial

from quarkmind.model.game.agent import Action
from quarkmind.model.game.catalog import TYPES
from quarkmind.model.record import Record
from quarkmind.operators.game.agent.case import Case, Wish
from quarkmind.operators.game.modes import gated
from quarkmind.operators.stage import Operator, stage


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
