"""The measures that one fight sets. A game's is that of its worst fight."""

from collections.abc import Callable, Mapping

from quarkmind.model.game.fights import ReviewedFight
from quarkmind.model.game.measures import Measure, Measures
from quarkmind.model.game.moments import Fight
from quarkmind.model.game.review import Review
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.review import weaknesses
from quarkmind.operators.game.review.player_side import EARLY


def _is_rush(fight: ReviewedFight) -> bool:
    return fight.attacker == "enemy" and fight.loop <= EARLY


def _is_ill_chosen(fight: ReviewedFight) -> bool:
    return weaknesses.is_at_poor_odds(fight) or weaknesses.is_into_defence(fight)


_FROM_OWN_SIDE: Mapping[Measure, Callable[[Fight], int]] = {
    "worst_raid": lambda fight: fight.workers_lost,
    "worst_fight": lambda fight: fight.value_lost - fight.value_killed,
}
_IN_HINDSIGHT: Mapping[Measure, Callable[[ReviewedFight], int]] = {
    "worst_rush": lambda fight: fight.net_loss * _is_rush(fight),
    "worst_attack": lambda fight: fight.net_loss * _is_ill_chosen(fight),
    "lost_unseen": lambda fight: sum(weaknesses.lost_unseen(fight).values()),
    "lost_to_air": lambda fight: sum(weaknesses.lost_to_air(fight).values()),
    "levels_behind": lambda fight: sum(fight.enemy.levels) - sum(fight.own.levels),
}
_TESTED_BY: Mapping[Measure, Callable[[ReviewedFight], bool]] = {
    "worst_rush": _is_rush,
    "levels_behind": lambda fight: sum(fight.enemy.levels) > 0,
    "lost_unseen": lambda fight: bool(weaknesses.cloaked(fight.enemy) & fight.enemy.army.keys()),
    "lost_to_air": lambda fight: bool(PLAYBOOK.flying & fight.own.lost_to.keys()),
}


def fight_measures(review: Review, only: int | None = None) -> Measures:
    """With `only`, those of the fight that began at that loop."""
    own = [fight for fight in review.scorecard.fights if only in (None, fight.start)]
    both = [fight for fight in review.fights if only in (None, fight.loop)]
    measures = {name: max([0, *map(read, own)]) for name, read in _FROM_OWN_SIDE.items()}
    if review.opponent_measures:  # so both sides are known
        measures |= {name: max([0, *map(read, both)]) for name, read in _IN_HINDSIGHT.items()}
    return measures


def was_tested(measure: Measure, review: Review) -> bool:
    """Losing nothing to a threat that never came shows nothing."""
    came = _TESTED_BY.get(measure)
    return (
        came is None
        or review.scorecard.measures.get(measure, 0) > 0
        or any(map(came, review.fights))
    )
