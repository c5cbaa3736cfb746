"""Puts an order into a coach's words, as the playbook has them."""

import re

from quarkmind.operators.game.coach.orders import Order
from quarkmind.operators.game.lifecycle import FrameAnalysis
from quarkmind.operators.game.phrases import more, number, some
from quarkmind.operators.game.playbook.knowledge import Play
from quarkmind.operators.game.position import Position

_SENTENCE_START = re.compile(r"(^|[.!?] )[a-z]")


def playbook_line(analysis: FrameAnalysis, play: Play, order: Order, turn: int) -> str:
    frame, position = analysis.frame, Position(analysis.game.setup.player.race, analysis.frame)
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
    lines = play.say[analysis.game.coach]
    line = lines[turn % len(lines)].format_map(words | dict(order.words))
    return _SENTENCE_START.sub(lambda start: start[0].upper(), line)
