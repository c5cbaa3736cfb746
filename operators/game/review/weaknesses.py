"""What a fight proves that a side lacked. The cause and the drills go by the same tests."""

from quarkmind.model.game.catalog import Counts, army_of, value_of
from quarkmind.model.game.fights import POOR_ODDS, Force, ReviewedFight, defence_value
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK

LARGER, OUTNUMBERED, FAR_LARGER = 1.1, 1.2, 1.5

_ENOUGH_ANTI_AIR = 0.6  # of the air units' value
_FORTIFIED, _LEAST_DEFENCE = 0.2, 250  # of the attacking army's value, or of its losses
_CLOAK_RESEARCH = {"Banshee": "BansheeCloak"}


def cloaked(force: Force) -> set[str]:
    """The types that, with its upgrades, it takes detection to shoot."""
    return {
        name
        for name in PLAYBOOK.cloaked - {"Mothership"}
        if name not in _CLOAK_RESEARCH or _CLOAK_RESEARCH[name] in force.upgrades
    }


def lost_unseen(fight: ReviewedFight) -> Counts:
    """The value lost to each cloaked type, with no detector. Killing one shows a scan."""
    unseen = set() if fight.own.detection else cloaked(fight.enemy) - fight.enemy.lost.keys()
    return {name: value for name, value in fight.own.lost_to.items() if name in unseen}


def anti_air(force: Force) -> int:
    both = force.army | force.defence
    return value_of({name: count for name, count in both.items() if name in PLAYBOOK.hits_air})


def lost_to_air(fight: ReviewedFight) -> Counts:
    """The value lost to each flying type, with too little that shoots up."""
    flyers = {name: value for name, value in fight.own.lost_to.items() if name in PLAYBOOK.flying}
    met = value_of({name: fight.enemy.army.get(name, 0) for name in flyers})
    return flyers if anti_air(fight.own) < _ENOUGH_ANTI_AIR * met else {}


def is_outnumbered(fight: ReviewedFight) -> bool:
    return fight.enemy.army_value > OUTNUMBERED * fight.own.strength


def is_into_defence(fight: ReviewedFight) -> bool:
    """The player attacked static defence that was a large part of what they faced."""
    own, defence = fight.own, fight.enemy.defence
    done = sum(value for name, value in own.lost_to.items() if name in defence)
    large = defence_value(defence) >= max(_FORTIFIED * own.army_value, _LEAST_DEFENCE)
    deadly = done >= max(_FORTIFIED * value_of(army_of(own.lost)), _LEAST_DEFENCE)
    return fight.attacker == "own" and (large or deadly)


def is_at_poor_odds(fight: ReviewedFight) -> bool:
    """The player went out to it with the smaller army. Zerg's odds are poor even with the same."""
    smaller = fight.enemy.strength > LARGER * fight.own.strength
    return fight.attacker != "enemy" and smaller and fight.expected < POOR_ODDS
