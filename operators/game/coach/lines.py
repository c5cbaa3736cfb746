"""Puts an order into a coach's words, as the playbook has them."""

from quarkmind.operators.game.analysis import FrameAnalysis
from quarkmind.operators.game.coach.orders import Order
from quarkmind.operators.game.phrases import more, sentences, some
from quarkmind.operators.game.playbook.knowledge import Play
from quarkmind.operators.game.position import Position


def playbook_line(analysis: FrameAnalysis, play: Play, order: Order, turn: int) -> str:
    position = Position(analysis.game.setup.player.race, analysis.frame)
    words = position.words
    if item := order.item:
        words["name"] = item.label
        words["some"] = some(item.name, order.count)
        words["more"] = (more if position.owned(item.name) else some)(item.name, order.count)
    lines = play.say[analysis.game.coach]
    return sentences(lines[turn % len(lines)].format_map(words | dict(order.words)))
