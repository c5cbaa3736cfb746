"""Explains a game that turned on one attack or fight. The first rule that fits gives the cause."""

from collections.abc import Callable, Mapping, Sequence

from quarkmind.model.game.catalog import TYPES, Race, label
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.hindsight import Death
from quarkmind.operators.game.phrases import number
from quarkmind.operators.game.position import NEARLY_MAXED
from quarkmind.operators.game.review.cause.player_side import (
    EARLY,
    RAID,
    WORKER_WORTH,
    Finding,
    PlayerSide,
    army_among,
    killers,
    price,
    price_by,
    rough,
    workers_among,
)
from quarkmind.operators.game.review.cause.turn import LEAD_IN, Turn

_OUTNUMBERED = 1.2
_STILL_NEW = loops(45)  # after its first kill, for which a type of unit is a surprise
_LARGE_BANK, _REMAX = 4000, loops(45)
_BASE_TRADE = 12  # workers lost on each side

_SURPRISES: Mapping[str, str] = {
    "Banshee": "Starport",
    "Battlecruiser": "FusionCore",
    "BroodLord": "GreaterSpire",
    "Carrier": "FleetBeacon",
    "DarkTemplar": "DarkShrine",
    "Lurker": "LurkerDenMP",
    "Mutalisk": "Spire",
    "Oracle": "Stargate",
    "SwarmHostMP": "InfestationPit",
    "Tempest": "FleetBeacon",
    "VoidRay": "Stargate",
}
"""Units that need a particular answer, and the building that gives each away."""
_UNSEEN = frozenset({"DarkTemplar", "Lurker"})
_GROUND = _UNSEEN | {"SwarmHostMP"}
_ANTI_AIR: Mapping[Race, str] = {
    "Terran": "MissileTurret",
    "Protoss": "PhotonCannon",
    "Zerg": "SporeCrawler",
}
_DETECTORS: Mapping[Race, tuple[str, ...]] = {
    "Terran": ("MissileTurret", "Raven"),
    "Protoss": ("Observer", "PhotonCannon"),
    "Zerg": ("Overseer", "SporeCrawler"),
}


class _Scene:
    """The blow, and how both sides stood as it began."""

    def __init__(self, loser: PlayerSide, winner: PlayerSide, turn: Turn) -> None:
        self.loser, self.winner, self.start, self.end = loser, winner, turn.start, turn.end
        self.own, self.other = (p.side.at(turn.start - LEAD_IN) for p in (loser, winner))
        self.lost = loser.side.lost_in(turn.start, turn.end)
        self.killed = winner.side.lost_in(turn.start - LEAD_IN, turn.end)
        self.workers_lost = workers_among(self.lost)
        self.army_lost = army_among(self.lost)
        self.ground = price_by(self.lost, lambda death: death.ground).most_common(1)[0][0]

    @property
    def is_raid(self) -> bool:
        """Workers were the main loss, and the army outlived them."""
        workers, army = len(self.workers_lost), price(self.army_lost)
        outlived = army <= max(self.own.army / 2, 300) or army <= workers * WORKER_WORTH / 3
        return workers >= RAID and workers * WORKER_WORTH >= army and outlived

    @property
    def armies(self) -> str:
        own = f"an army worth {rough(self.own.army)}" if self.own.army else "no army"
        return f"{own} against {self.winner.their} {rough(self.other.army)}"

    @property
    def trade(self) -> str:
        lost, workers = f"lost {rough(price(self.lost))} in resources", len(self.workers_lost)
        if workers >= RAID:
            lost += f" ({self.loser.workers(workers)} included)"
        return (
            f"{lost} to kill {rough(price(self.killed))}" if self.killed else f"{lost} for nothing"
        )

    @property
    def battle(self) -> str:
        foes = f"{self.winner.their} {killers(self.lost) or 'army'}"
        action = {
            "home": f"defended against {foes}",
            "field": f"met {foes} in the open",
            "away": f"attacked into {foes}",
        }[self.ground]
        return f"{self.loser.they} {action} and {self.trade}"

    def unscouted(self, since: int) -> str:
        """That the loser did not look between then and the attack, as a closing clause."""
        loser, scouts = self.loser, self.loser.side.scouts
        if scouts is None or self.start > loser.side.commands_until:
            return ""
        sent = [loop for loop in scouts if loop <= self.start - loops(15)]
        base = f"{self.winner.their} base"
        if not sent:
            return f", and {loser.they} had sent no scout to {base}"
        if sent[-1] < since:
            return f", and {loser.they} had sent nothing to {base} since {game_time(sent[-1])}"
        return ""


def explain_blow(loser: PlayerSide, winner: PlayerSide, turn: Turn) -> Finding:
    scene = _Scene(loser, winner, turn)
    return next(finding for rule in _RULES if (finding := rule(scene)))


def raid_on(loser: PlayerSide, winner: PlayerSide, lost: Sequence[Death]) -> str:
    dead = workers_among(lost)
    workers = loser.workers(len(dead)).replace(" ", f" of {loser.their} ", 1)
    return f"{winner.their} {killers(dead) or 'attack'} killed {workers}"


def _base_trade(scene: _Scene) -> Finding | None:
    loser, winner = scene.loser, scene.winner
    theirs = [death for death in workers_among(scene.killed) if death.ground == "home"]
    if min(len(scene.workers_lost), len(theirs)) < _BASE_TRADE:
        return None
    what = f"each side went for the other's base, and {loser.they} {scene.trade}"
    why = f"{loser.they} began it with {scene.armies}, and killed {winner.workers(len(theirs))}"
    return Finding("base_trade", what, why)


def _tech(scene: _Scene) -> Finding | None:
    loser, winner = scene.loser, scene.winner
    costs = price_by(scene.lost, lambda death: death.killer)
    known = {death.killer for death in loser.side.lost_in(0, scene.start - _STILL_NEW)}
    new = (unit for unit in _SURPRISES.keys() - known if costs[unit] >= 0.35 * costs.total())
    unit = max(sorted(new), key=costs.__getitem__, default=None)
    if unit is None:
        return None
    building = _SURPRISES[unit]
    placed = next((step for step in winner.side.build if step.name == building), None)
    begun = placed.loop if placed else winner.side.first_made.get(building, scene.start)
    name = f"{'proxy ' if placed and placed.proxy else ''}{label(building)}"
    why = f"{winner.their} {name} dated from {game_time(begun)}"
    detectors = _DETECTORS[loser.race]
    made = (loser.side.first_made.get(detector, scene.start) for detector in detectors)
    if unit in _UNSEEN and min(made) >= scene.start:
        why += f", and {loser.they} had no {' or '.join(map(label, detectors))}"
    else:
        unready = "" if unit in _GROUND else _anti_air(loser, scene.start)
        why += unready or scene.unscouted(since=begun)
    what = f"{winner.their} {label(unit, 2)} first struck, and {loser.they} {scene.trade}"
    return Finding("tech", what, why)


def _anti_air(party: PlayerSide, loop: int) -> str:
    """That no building could yet shoot up, as a closing clause."""
    building = TYPES[_ANTI_AIR[party.race]]
    begun = party.side.first_made.get(building.name)
    if begun is None or begun > loop:
        return f", and {party.they} had no {building.label}"
    if begun + building.time > loop:
        return f", and {party.their} first {building.label} only from {game_time(begun)}"
    return ""


def _all_in(scene: _Scene) -> Finding | None:
    loser, winner, start = scene.loser, scene.winner, scene.start
    if start > EARLY or scene.ground == "away":
        return None
    outnumbered = f", and {loser.they} met it with {scene.armies}"
    if why := winner.proxy(start):
        why += outnumbered if scene.other.army > scene.own.army else ""
    elif scene.other.army >= scene.own.army and _committed(winner, loser, start):
        lean = winner.workers_made(start) < loser.workers_made(start)
        why = winner.stake(loser, start) if lean else f"{winner.they} had cut workers for it"
        why += scene.unscouted(since=start - loops(90)) or outnumbered
    else:
        return None
    units = f" with {named}" if (named := killers(scene.lost)) else ""
    return Finding(
        "all_in", f"{winner.their} early attack{units} hit, and {loser.they} {scene.trade}", why
    )


def _committed(attacker: PlayerSide, defender: PlayerSide, loop: int) -> bool:
    made, theirs = attacker.workers_made(loop), defender.workers_made(loop)
    fewer_bases = attacker.bases(loop) < defender.bases(loop)
    if attacker.cut_workers(loop):
        return made <= 0.9 * theirs or (loop <= EARLY / 2 and made <= 1.1 * theirs)
    if attacker.race == "Zerg" != defender.race:  # who would be ahead in workers by choice
        return made <= 0.85 * theirs
    return made <= 0.85 * theirs and fewer_bases


def _raid(scene: _Scene) -> Finding | None:
    if not scene.is_raid:
        return None
    loser, winner = scene.loser, scene.winner
    what = raid_on(loser, winner, scene.lost)
    abroad = price(death for death in scene.army_lost if death.ground != "home")
    if abroad > max(price(scene.army_lost) / 2, 200):
        why = f"{loser.their} army was fighting elsewhere"
    elif scene.other.army > _OUTNUMBERED * scene.own.army:
        why = f"{loser.they} had {scene.armies}"
    else:
        why = f"{loser.their} army was a match for {winner.their}s but did not stop it"
    own, other = (party.side.at(scene.end + LEAD_IN).workers for party in (loser, winner))
    left = f"{loser.they} were left with {loser.workers(own)} to {winner.their} {other}"
    return Finding("raid", what, f"{why}, and {left}")


def _failed_attack(scene: _Scene) -> Finding | None:
    loser, winner, start = scene.loser, scene.winner, scene.start
    if start > EARLY or scene.ground == "home":
        return None
    why = loser.proxy(start)
    if not why and scene.ground == "away" and loser.cut_workers(start):
        lean = loser.workers_made(start) <= 0.85 * winner.workers_made(start)
        why = loser.stake(winner, start) if lean else None
    return (
        Finding("failed_attack", scene.battle, f"{why}, so the attack had to work") if why else None
    )


def _unspent(scene: _Scene) -> Finding | None:
    own, other = scene.own, scene.other
    spare, short = own.bank - other.bank, other.army - own.army
    if own.supply >= NEARLY_MAXED or short < 0 or spare < max(700, 0.75 * short, own.army / 6):
        return None
    why = f"{scene.loser.they} had {scene.armies}, with {rough(own.bank)} unspent in the bank"
    return Finding("unspent", scene.battle, why)


def _economy(scene: _Scene) -> Finding | None:
    loser, winner = scene.loser, scene.winner
    mined = loser.mined(scene.start)
    more, short = winner.mined(scene.start) - mined, scene.other.army - scene.own.army
    if scene.other.army <= 1.1 * scene.own.army or more < max(short / 2, mined / 12):
        return None
    # The workers that mined it are those of a minute or two before.
    then = max(scene.start - loops(90), 0)
    own, other = loser.side.at(then).workers, winner.side.at(then).workers
    raided, raided_back = loser.workers_lost(then), winner.workers_lost(then)
    gap = f"{winner.they} had mined {rough(more)} more"
    if other - own >= RAID and len(raided) - len(raided_back) >= 0.75 * (other - own):
        mostly = f", mostly to {named}," if (named := killers(raided)) else ""
        why = f"{loser.they} had lost {loser.workers(len(raided))}{mostly} before it, so {gap}"
        return Finding("raid", scene.battle, why)
    if other > own + 2:
        gap += f", with {winner.workers(other)} to {loser.their} {own} at {game_time(then)}"
    return Finding("economy", scene.battle, f"{gap}, so {loser.they} had {scene.armies}")


def _fight(scene: _Scene) -> Finding:
    loser, winner, own, other = scene.loser, scene.winner, scene.own, scene.other
    levels, theirs = (
        sum("Level" in name for loop, name in party.side.upgrades if loop <= scene.start)
        for party in (loser, winner)
    )
    short, why = other.army - own.army, f"{loser.they} had {scene.armies}"
    invested = own.economy + own.tech - other.economy - other.tech
    unfinished = own.in_progress - other.in_progress
    if (saved := loser.side.at(scene.end + _REMAX).bank) >= max(own.bank / 2, _LARGE_BANK):
        why += f", and afterwards left {rough(saved)} in the bank that could have replaced it"
    elif theirs - levels >= 2:
        why += f", and were {number(theirs - levels)} attack and armor upgrades behind"
    elif own.army > _OUTNUMBERED * other.army:
        why += ", so it was not for want of numbers"
    elif other.army <= _OUTNUMBERED * own.army:
        why += ", so position, control or the mix of units decided it"
    elif own.lost - other.lost >= short / 2:
        why += f", after earlier trades had cost {loser.them} {rough(own.lost - other.lost)} more"
    elif invested >= max(short / 2, unfinished):
        why += f", having put {rough(invested)} more into economy and tech"
    elif unfinished >= short / 2:
        why += f", with {rough(own.in_progress)} still in production"
    return Finding("fight", scene.battle, why)


_RULES: Sequence[Callable[[_Scene], Finding | None]] = (
    _base_trade,
    _tech,
    _all_in,
    _raid,
    _failed_attack,
    _unspent,
    _economy,
    _fight,
)
