"""What to do while workers or bases are being killed."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import TYPES, label
from quarkmind.model.game.clock import loops
from quarkmind.operators.game.analysis import Raid
from quarkmind.operators.game.coach.orders import Case, Order
from quarkmind.operators.game.perception.scouting import is_battle, raider
from quarkmind.operators.game.phrases import some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position

_NO_ARMY = 200  # in value
_RUSHES_UNTIL = loops(240)


def save_workers(case: Case) -> Iterator[Order]:
    if raid := case.intel.raid:
        enemy = raider(raid)
        remedy = PLAYBOOK.remedies[_remedy(case, raid, enemy)].format(reveal=_reveal(case.position))
        attackers = label(enemy, 2) if enemy else "unseen attackers"
        yield Order(words={"enemy": attackers, "fallen": raid.lost, "remedy": remedy})


def _remedy(case: Case, raid: Raid, enemy: str | None) -> str:
    """The first that fits, of `remedies` in `plays.toml`."""
    position, fight, item = case.position, case.intel.fight, TYPES.get(enemy or "")
    unarmed, one_base = position.army_value < _NO_ARMY, position.bases < 2
    rush = position.frame.loop < _RUSHES_UNTIL and enemy in PLAYBOOK.melee
    fits = {
        "base_trade": fight and "base_trade" in fight.noted,
        "away": not raid.at_home,
        "unseen": enemy is None or enemy in PLAYBOOK.cloaked - PLAYBOOK.splash - PLAYBOOK.flying,
        "static": item and item.is_building,
        "fight_back": (item and item.role == "worker") or (rush and unarmed),
        "splash": enemy in PLAYBOOK.splash,
        "cornered": one_base and unarmed,
        "one_base": one_base,
        "assault": unarmed or (fight and is_battle(fight)),
        "air": enemy in PLAYBOOK.flying,
    }
    return next((remedy for remedy, fitting in fits.items() if fitting), "harassment")


def _reveal(position: Position) -> str:
    if position.finished("OrbitalCommand"):
        return "scan"
    detectors = PLAYBOOK.races[position.race].detectors
    mobile = next((name for name in detectors if name in position.frame.units), None)
    return f"bring {some(mobile, 1)}" if mobile else "get detection"


def base_trade(case: Case) -> Iterator[Order]:
    if case.position.frame.workers and case.intel.fight:
        yield Order()
