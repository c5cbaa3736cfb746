"""Roots in what the loser was not ready for: cloak, air, a rush or a raid."""

from collections.abc import Mapping

from quarkmind.model.game.catalog import TYPES, Counts, army_of, label, value_of
from quarkmind.model.game.clock import game_time, loops, seconds
from quarkmind.model.game.fights import harm
from quarkmind.operators.game.phrases import listed
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.review import weaknesses
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.scene import Scene
from quarkmind.operators.game.review.player_side import EARLY, army_among, price, rough

_LARGE_PART = 0.35  # of a fight's losses
_SPARE = 600
_SLOW_PULL = loops(8)

_GIVEN_AWAY_BY: Mapping[str, str] = {
    **{name: item.needs[-1] for name, item in TYPES.items() if item.fights and item.needs},
    **dict.fromkeys(("Banshee", "Liberator", "Viking"), "Starport"),
    **dict.fromkeys(("Oracle", "Phoenix", "VoidRay"), "Stargate"),
}


def _main_killer(scene: Scene, values: Counts) -> str | None:
    large = sum(values.values()) >= _LARGE_PART * scene.fight.own.lost_value
    return max(sorted(values), key=values.__getitem__) if values and large else None


def _warning(scene: Scene, unit: str) -> str:
    """Since when the enemy's tech could be known, as a closing clause."""
    loser, winner, start = scene.loser, scene.winner, scene.fight.loop
    earlier = (death for death in loser.side.lost_in(0, start - loops(60)) if death.killer == unit)
    if met := next(earlier, None):
        return f", though {loser.they} had first met them at {game_time(met.loop)}"
    building = _GIVEN_AWAY_BY.get(unit, "")
    placed = next((step for step in winner.side.build if step.name == building), None)
    begun = placed.loop if placed else winner.side.first_made.get(building)
    if begun is None:
        return ""
    name = f"{'proxy ' if placed and placed.proxy else ''}{label(building)}"
    blind = loser.unscouted(begun, start)
    dated = f"; {winner.their} {name} dated from {game_time(begun)}"
    return f"{dated}, and {loser.they} {blind}" if blind else dated


def no_detection(scene: Scene) -> Finding | None:
    if not (unit := _main_killer(scene, weaknesses.lost_unseen(scene.fight))):
        return None
    loser, wanted = scene.loser, PLAYBOOK.races[scene.loser.race].detection[:2]
    named = " or ".join(map(label, wanted))
    why = f"{loser.they} had no {named} there to see {label(unit, 2)}{_warning(scene, unit)}"
    lesson = f"Have detection ready before {label(unit, 2)} can arrive, at home and with your army."
    return Finding("tech", "no_detection", why, lesson)


def no_anti_air(scene: Scene) -> Finding | None:
    fight, loser = scene.fight, scene.loser
    if not (unit := _main_killer(scene, flyers := weaknesses.lost_to_air(fight))):
        return None
    answers = PLAYBOOK.races[loser.race].answers.get(unit, ())
    shoots = weaknesses.anti_air(fight.own)
    air = {name: count for name, count in fight.enemy.army.items() if name in flyers}
    had = f"anti-air worth only {shoots:,}" if shoots else "no real anti-air"
    why = f"{loser.they} had {had} against {listed(air)}{_warning(scene, unit)}"
    wanted = " or ".join(label(name, 2) for name in answers[:2]) or "anti-air"
    lesson = f"Scout for air tech, and make {wanted} as soon as you see it."
    return Finding("tech", "no_anti_air", why, lesson)


def rush(scene: Scene) -> Finding | None:
    loser, winner, fight = scene.loser, scene.winner, scene.fight
    if fight.loop > EARLY or fight.attacker != "enemy":
        return None
    larger = fight.enemy.army_value >= fight.own.army_value
    if not (why := winner.proxy(fight.loop) or (larger and winner.all_in(loser, fight.loop))):
        return None
    if blind := loser.unscouted(fight.loop - loops(120), fight.loop):
        why += f"; {loser.they} {blind}, and met it with {scene.armies}"
        lesson = "Scout their base early and again. If it is short of workers or buildings, arm."
        return Finding("all_in", "unscouted", why, lesson)
    why += f", and {loser.they} met it with {scene.armies}"
    lesson = "When your scout finds too little at their base, stop workers for units and defence."
    return Finding("all_in", "greed", why, lesson)


def unarmed(scene: Scene) -> Finding | None:
    """Whatever else was behind, the first units were never made."""
    loser, fight = scene.loser, scene.fight
    made = fight.own.strength + price(army_among(loser.side.lost_in(0, fight.loop - 1)))
    if fight.loop > EARLY or fight.attacker != "enemy" or made >= fight.enemy.army_value / 3:
        return None
    why = f"{loser.they} had made next to no units by then: {scene.armies}"
    if (bank := loser.side.at(fight.loop - 1).bank) >= _SPARE:
        why += f", with {rough(bank)} unspent"
    why += f", and {loser.they} {blind}" if (blind := loser.unscouted(0, fight.loop)) else ""
    lesson = "Make your first units before you expand or tech: the first attack will not wait."
    return Finding("fight", "greed", why, lesson)


def army_away(scene: Scene) -> Finding | None:
    """The fights abroad prove where it was, by what it lost and killed there."""
    loser, army = scene.loser, scene.fight.own.army_value
    there = sum(value_of(army_of(one.own.lost)) + one.enemy.lost_value for one in scene.abroad)
    here = value_of(army_of(scene.fight.own.lost)) + scene.fight.enemy.lost_value
    costlier = harm(scene.fight.own.lost) >= sum(one.net_loss for one in scene.abroad)
    if not (scene.is_base_trade or (costlier and there >= max(army / 3, 300, here))):
        return None
    why = f"{loser.their} army was away, in the fight of {game_time(scene.abroad[0].loop)}"
    if scene.is_base_trade:
        why += f", and {loser.they} began the trade with {scene.armies}"
    elif not scene.fight.own.defence:
        why += ", and that base had no static defence"
    lesson = "Before you move out, find their army, and leave defence at home."
    return Finding("fight", "army_away", why, lesson)


def raid(scene: Scene) -> Finding | None:
    loser, winner, fight = scene.loser, scene.winner, scene.fight
    if (
        not scene.is_raid
        or fight.enemy.army_value > weaknesses.FAR_LARGER * fight.own.strength + 300
    ):
        return None
    own, other = (party.side.at(fight.end + loops(8)).workers for party in (loser, winner))
    left = f"{loser.they} were left with {loser.workers(own)} to {winner.their} {other}"
    dead = [death.loop for death in scene.dead_workers] or [fight.loop]
    took = dead[-1] - dead[0]
    raider = max(sorted(fight.own.lost_to), key=fight.own.lost_to.__getitem__, default="")
    walked_in = raider not in PLAYBOOK.flying | PLAYBOOK.splash and took >= _SLOW_PULL
    if walked_in and fight.own.defence:
        why = f"{winner.they} got past {listed(fight.own.defence)}, "
        why += f"{loser.their} army did not stop {winner.them} for {seconds(took)} s, and {left}"
    elif fight.own.defence:
        how = f"went on dying for {seconds(took)} s" if took >= _SLOW_PULL else "died together"
        why = f"the workers {how} beside {listed(fight.own.defence)}, and {left}"
        return Finding("raid", "slow_pull", why, "Pull and spread your workers at the first hit.")
    else:
        why = f"that base had no static defence, {loser.their} army did not stop it, and {left}"
    lesson = "Put static defence or a few units in each mineral line, and watch the minimap."
    if walked_in:
        lesson = "Close the way into your bases, and keep units where they cover your workers."
    return Finding("raid", "undefended", why, lesson)
