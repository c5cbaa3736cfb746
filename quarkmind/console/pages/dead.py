"""Dead letters: `quarkmind dead list`."""

from quarkmind.console.pages.visit import Content, Visit
from quarkmind.services.chat.erased import Erasures
from quarkmind.services.operate.dead_letters import read_letters

_SHOWN = 50


async def content(visit: Visit) -> Content:
    every, erasures = await read_letters(visit.backend), Erasures(visit.backend)
    listed = [letter for letter in every if visit.given("all") or not letter.handled]
    return {
        "letters": [
            (letter, (await erasures.of(letter.value.key)).may_be_in(letter.entry, None))
            for letter in listed[::-1][:_SHOWN]
        ],
        "listed": len(listed),
        "handled": sum(bool(letter.handled) for letter in every),
        "figures": visit.status.figures,
    }
