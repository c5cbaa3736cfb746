"""When to look at the enemy's base, and with what."""

from collections.abc import Iterator

from quarkmind.model.game.clock import game_time, loops
from quarkmind.operators.game.coach.orders import Case, Order
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK

_NEWS_LASTS = loops(75)
_OPENING = loops(180)


def scout(case: Case) -> Iterator[Order]:
    """Not if the enemy has just shown its hand, as that is what a scout would be for."""
    position, frame = case.position, case.position.frame
    if case.met_army_within(_NEWS_LASTS):
        return
    opening, last = frame.loop < _OPENING, frame.last_scouted
    scouts = {} if opening else PLAYBOOK.races[position.race].scouts
    how = next((how for name, how in scouts.items() if position.finished(name)), None)
    yield Order(
        words={
            "how": how or PLAYBOOK.races[position.race].first_scout,
            "why": f"your last look was at {game_time(last)}"
            if last
            else "you have not seen their base",
            "what": "whether they have expanded" if opening else "their tech and their bases",
        }
    )
