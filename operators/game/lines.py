"""Puts an order into a coach's words, as the playbook has them."""

import re

from quarkmind.operators.game.lifecycle import Look
from quarkmind.operators.game.orders import Order
from quarkmind.operators.game.phrases import more, number, some
from quarkmind.operators.game.playbook import Play
from quarkmind.operators.game.position import Position

_SENTENCE_START = re.compile(r"(^|[.!?] )[a-z]")


def playbook_line(look: Look, play: Play, order: Order, turn: int) -> str:
    frame, position = look.frame, Position(look.game.setup.player.race, look.frame)
    words: dict[str, object] = {
        "supply": f"{frame.supply_used:g}/{frame.supply_cap:.0f}",
        "minerals": f"{frame.minerals:,}",
        "gas": f"{frame.gas:,}",
        "workers": frame.workers,
        "worker_plural": position.worker.plural,
        "bases": f"{number(position.bases)} base{'s' * (position.bases != 1)}",
    }
    if item := order.item:
        words["name"] = item.label
        words["some"] = some(item.name, order.count)
        words["more"] = (more if position.owned(item.name) else some)(item.name, order.count)
    lines = play.say[look.game.coach]
    line = lines[turn % len(lines)].format_map(words | dict(order.words))
    return _SENTENCE_START.sub(lambda start: start[0].upper(), line)
