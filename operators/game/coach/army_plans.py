"""Plans for the army: what to build, when to scout, and what to do about a raid."""

from collections.abc import Iterator

from quarkmind.model.game.catalog import LARVA, TYPES, Item, army_of, label, value_of
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.moments import Fight
from quarkmind.operators.game.coach.orders import Case, Order, up_to
from quarkmind.operators.game.perception.fights import is_battle, raider
from quarkmind.operators.game.perception.turns import losing_now
from quarkmind.operators.game.phrases import some
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import Position

_BANK_WORTH_SPENDING = 400
_MOST_UNITS = 8  # in one piece of advice
_STAPLE_SHARE = 0.2
_IN_TIME = loops(33)
_NEWS_LASTS = loops(75)
_OPENING = loops(180)
_NO_ARMY = 200  # in value
_RUSHES_UNTIL = loops(240)
_ALWAYS_CLOAKED = PLAYBOOK.cloaked - PLAYBOOK.splash - PLAYBOOK.flying


def army(case: Case) -> Iterator[Order]:
    """More of what the player has chosen to make, if it fits the enemy and would dent the bank."""
    position, bank = case.position, case.position.frame.minerals
    if bank < _BANK_WORTH_SPENDING:
        return
    orders = [
        order
        for item in _fitting(case)
        for order in up_to(_MOST_UNITS * item.batch, item, position, idle=_idle(item, position))
        if order.minerals >= min(max(bank / 4, 200), 400)
    ]
    yield from sorted(orders, key=_value, reverse=True)


def _fitting(case: Case) -> list[Item]:
    """The staples that could shoot at all that is attacking. Against air, any unit that can."""
    names = {item.name for item in _staples(case.position)}
    if case.attacked_from("air"):
        answers = PLAYBOOK.races[case.position.race].answers
        names |= {name for one in case.attackers for name in answers.get(one, ())}
        names &= PLAYBOOK.hits_air
    if case.attacked_from("ground"):
        names -= PLAYBOOK.cannot_hit_ground
    return [TYPES[name] for name in sorted(names) if TYPES[name].producer]


def _staples(position: Position) -> list[Item]:
    """Judged by the army that stands, or once that is gone, by all that was ever made."""
    made = position.army if position.army_value >= 1000 else army_of(position.frame.started)
    share = _STAPLE_SHARE * value_of(made)
    chosen = [TYPES[name] for name in sorted(made) if TYPES[name].value * made[name] >= share]
    staples = [item for item in chosen if item.role == "army" and item.producer]
    cheapest = TYPES[PLAYBOOK.races[position.race].first_unit]
    short_of_gas = position.frame.minerals > 3 * position.frame.gas
    if cheapest not in staples and (short_of_gas or not staples):
        staples.append(cheapest)
    return staples


def _idle(item: Item, position: Position) -> str:
    if item.producer == LARVA:
        return f"{position.frame.larvae} larvae waiting"
    producer = item.producer or ""
    return f"room in your {label(producer, position.finished(producer))}"


def _value(order: Order) -> int:
    return order.item.value * order.count if order.item else 0


def reinforce(case: Case) -> Iterator[Order]:
    """Only what would be out in time, and nothing against Dark Templar or Lurkers unseen."""
    attackers, detectors = case.attackers, PLAYBOOK.races[case.position.race].detectors
    unseen = attackers and attackers.keys() <= _ALWAYS_CLOAKED
    if case.intel.fights and (not unseen or any(map(case.position.finished, detectors))):
        yield from (order for order in army(case) if order.item and order.item.time <= _IN_TIME)


def defend(case: Case) -> Iterator[Order]:
    if any(fight.at_home for fight in case.intel.fights):
        yield from reinforce(case)


def rebuild_army(case: Case) -> Iterator[Order]:
    if case.subject == "shrunk" and case.intel.posture != "building":
        yield from army(case)


def retreat(case: Case) -> Iterator[Order]:
    """Only while it is true: a second later there may be nothing left to get away from."""
    if case.intel.fight and losing_now(case.intel.fight, case.analysis):
        yield Order()


def detection(case: Case) -> Iterator[Order]:
    position, race = case.position, PLAYBOOK.races[case.position.race]
    if case.subject in PLAYBOOK.cloaked and not any(map(position.owned, race.detectors)):
        for name in race.detection:
            if name in race.detectors or not position.owned(name):
                yield from up_to(1, TYPES[name], position, enemy=label(case.subject or "", 2))


def answer(case: Case) -> Iterator[Order]:
    """Static defence is wanted at each base. Units are wanted if the player has few that serve."""
    position, enemy = case.position, case.subject or ""
    answers = [TYPES[name] for name in PLAYBOOK.races[position.race].answers.get(enemy, ())]
    ready = sum(item.value * position.owned(item.name) for item in answers)
    for item in answers:
        if item.is_building:
            wanted = min(position.bases, 3) - position.owned(item.name)
        else:
            wanted = 4 if ready < 2 * TYPES[enemy].value and not position.pending(item.name) else 0
        yield from up_to(wanted, item, position, enemy=label(enemy, 2))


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


def save_workers(case: Case) -> Iterator[Order]:
    if raid := case.intel.raid:
        enemy = raider(raid)
        remedy = PLAYBOOK.remedies[_remedy(case, raid, enemy)].format(reveal=_reveal(case.position))
        attackers = label(enemy, 2) if enemy else "unseen attackers"
        yield Order(words={"enemy": attackers, "fallen": raid.workers_lost, "remedy": remedy})


def _remedy(case: Case, raid: Fight, enemy: str | None) -> str:
    """The first that fits, of `remedies` in `plays.toml`."""
    position, item = case.position, TYPES.get(enemy or "")
    unarmed, one_base = position.army_value < _NO_ARMY, position.bases < 2
    rush = position.frame.loop < _RUSHES_UNTIL and enemy in PLAYBOOK.melee
    fits = {
        "base_trade": any("base_trade" in fight.noted for fight in case.intel.fights),
        "away": not raid.at_home,
        "unseen": enemy is None or enemy in _ALWAYS_CLOAKED,
        "static": item and item.is_building,
        "fight_back": (item and item.role == "worker") or (rush and unarmed),
        "splash": enemy in PLAYBOOK.splash,
        "cornered": one_base and unarmed,
        "one_base": one_base,
        "assault": unarmed or is_battle(raid),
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
