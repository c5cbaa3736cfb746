"""Goes one step back from a lost fight, to a decision. The first rule that the replay bears out
gives the root."""

from collections.abc import Callable, Mapping, Sequence

from quarkmind.model.game.catalog import TYPES, UPGRADES, Counts, army_of, label, value_of
from quarkmind.model.game.clock import game_time, loops, seconds
from quarkmind.model.game.fights import GOOD_ODDS, POOR_ODDS, harm
from quarkmind.operators.game.phrases import listed
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import NEARLY_MAXED
from quarkmind.operators.game.review import weaknesses
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.scene import Scene
from quarkmind.operators.game.review.cause.shortfall import explain_shortfall
from quarkmind.operators.game.review.player_side import EARLY, army_among, price, rough

_LARGE_PART = 0.35  # of a fight's losses
_SPARE = 600
_FAR_LARGER = 1.5
_LEAST_REINFORCED = 600
_JUST_AFTER = loops(45)
_SLOW_PULL = loops(8)
_LARGE_BANK, _REMAX = 3000, loops(45)
_TIME_TO_LEAVE = loops(8)

_GIVEN_AWAY_BY: Mapping[str, str] = {
    **{name: item.needs[-1] for name, item in TYPES.items() if item.fights and item.needs},
    **dict.fromkeys(("Banshee", "Liberator", "Viking"), "Starport"),
    **dict.fromkeys(("Oracle", "Phoenix", "VoidRay"), "Stargate"),
}


def explain_fight(scene: Scene) -> Finding:
    found = next(finding for rule in _RULES if (finding := rule(scene)))
    if scene.is_base_trade:
        return found._replace(kind="base_trade")
    return found._replace(kind="raid") if scene.is_raid and found.kind == "fight" else found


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


def _no_detection(scene: Scene) -> Finding | None:
    if not (unit := _main_killer(scene, weaknesses.lost_unseen(scene.fight))):
        return None
    loser, wanted = scene.loser, PLAYBOOK.races[scene.loser.race].detection[:2]
    named = " or ".join(map(label, wanted))
    why = f"{loser.they} had no {named} there to see {label(unit, 2)}{_warning(scene, unit)}"
    lesson = f"Have detection ready before {label(unit, 2)} can arrive, at home and with your army."
    return Finding("tech", "no_detection", why, lesson)


def _no_anti_air(scene: Scene) -> Finding | None:
    fight, loser = scene.fight, scene.loser
    if not (unit := _main_killer(scene, flyers := weaknesses.lost_to_air(fight))):
        return None
    answers, shoots = (
        PLAYBOOK.races[loser.race].answers.get(unit, ()),
        weaknesses.anti_air(fight.own),
    )
    air = {name: count for name, count in fight.enemy.army.items() if name in flyers}
    had = f"anti-air worth only {shoots:,}" if shoots else "no real anti-air"
    why = f"{loser.they} had {had} against {listed(air)}{_warning(scene, unit)}"
    wanted = " or ".join(label(name, 2) for name in answers[:2]) or "anti-air"
    lesson = f"Scout for air tech, and make {wanted} as soon as you see it."
    return Finding("tech", "no_anti_air", why, lesson)


def _rush(scene: Scene) -> Finding | None:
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


def _unarmed(scene: Scene) -> Finding | None:
    """Whatever else was behind, the first units were never made."""
    loser, fight = scene.loser, scene.fight
    made = fight.own.army_value + price(army_among(loser.side.lost_in(0, fight.loop - 1)))
    if fight.loop > EARLY or fight.attacker != "enemy" or made > fight.enemy.army_value / 3:
        return None
    why = f"{loser.they} had made next to no units by then: {scene.armies}"
    why += (
        f", with {rough(bank)} unspent"
        if (bank := loser.side.at(fight.loop - 1).bank) >= _SPARE
        else ""
    )
    why += f", and {loser.they} {blind}" if (blind := loser.unscouted(0, fight.loop)) else ""
    lesson = "Make your first units before you expand or tech: the first attack will not wait."
    return Finding("fight", "greed", why, lesson)


def _army_away(scene: Scene) -> Finding | None:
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


def _raid(scene: Scene) -> Finding | None:
    loser, winner, fight = scene.loser, scene.winner, scene.fight
    if not scene.is_raid or fight.enemy.army_value > _FAR_LARGER * fight.own.strength + 300:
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


def _gamble(scene: Scene) -> Finding | None:
    loser, winner, start = scene.loser, scene.winner, scene.fight.loop
    if start > EARLY or scene.fight.attacker == "enemy":
        return None
    why = loser.proxy(start)
    lean = loser.is_lean(winner, start)
    if not why and lean and scene.fight.own.army_value >= scene.fight.enemy.army_value:
        why = loser.stake(winner, start)
    if not why:
        return None
    why += ", so the attack had to work"
    why += f"; it went in with {scene.armies}" if scene.fight.own.army_value else ""
    why += (
        f" and {listed(scene.fight.enemy.defence)}"
        if scene.fight.enemy.defence and scene.fight.own.army
        else ""
    )
    lesson = "Keep making workers behind an early attack, and call it off when they are ready."
    return Finding("failed_attack", "gamble", why, lesson)


def _static_defence(scene: Scene) -> Finding | None:
    if not weaknesses.is_into_defence(scene.fight):
        return None
    why = f"{scene.loser.they} took {scene.armies} into {listed(scene.fight.enemy.defence)}"
    lesson = "Look before you go in. If they have dug in, expand or hit another base."
    return Finding("fight", "static_defence", f"{why}, at {scene.odds}", lesson)


def _poor_odds(scene: Scene) -> Finding | None:
    if not weaknesses.is_at_poor_odds(scene.fight):
        return None
    why = f"{scene.loser.they} went out to it with {scene.armies}, at {scene.odds}"
    lesson = "Size up their army before you move out, and stay by your defences while it is larger."
    if scene.fight.enemy.army_value > _FAR_LARGER * scene.fight.own.army_value:
        why += f"; {explain_shortfall(scene.standing, in_army=True).why}"
    return Finding("fight", "poor_odds", why, lesson)


def _outnumbered(scene: Scene) -> Finding | None:
    return _smaller(scene) if weaknesses.is_outnumbered(scene.fight) else None


def _a_little_smaller(scene: Scene) -> Finding | None:
    fight = scene.fight
    smaller = fight.enemy.army_value > weaknesses.LARGER * fight.own.army_value
    return _smaller(scene) if smaller and fight.expected < GOOD_ODDS else None


def _smaller(scene: Scene) -> Finding:
    found = explain_shortfall(scene.standing, in_army=True)
    return found._replace(why=f"{scene.loser.they} had {scene.armies}: {found.why}")


def _upgrade_timing(scene: Scene) -> Finding | None:
    """Only an upgrade for a good part of this army, in a fight that could have waited."""
    fight, loser = scene.fight, scene.loser
    wanted = {
        name
        for line in PLAYBOOK.races[loser.race].upgrades
        if 3 * value_of({n: fight.own.army.get(n, 0) for n in line.army}) >= fight.own.army_value
        for name in line.levels
    } - {"WarpGateResearch"}
    for done, name in loser.side.upgrades if fight.attacker != "enemy" else ():
        if name in wanted and _TIME_TO_LEAVE <= done - fight.loop <= _JUST_AFTER:
            upgrade, late = UPGRADES[name].label, seconds(done - fight.loop)
            why = f"{loser.their} {upgrade} finished {late} s after it began"
            lesson = f"Time an attack by your upgrades: wait for {upgrade}."
            return Finding("fight", "upgrade_timing", f"{why}; {_went_in(scene)}", lesson)
    return None


def _upgrades(scene: Scene) -> Finding | None:
    own, other = scene.fight.own.levels, scene.fight.enemy.levels
    if sum(other) - sum(own) < 2:
        return None
    why = f"{scene.loser.their} attack and armor were at +{own[0]}/+{own[1]}, against "
    why += f"{scene.winner.their} +{other[0]}/+{other[1]}; {_went_in(scene)}"
    lesson = "Start attack and armor upgrades sooner, and start each level as the last finishes."
    return Finding("fight", "upgrades", why, lesson)


def _unspent(scene: Scene) -> Finding | None:
    loser, fight = scene.loser, scene.fight
    own, after = loser.side.at(fight.loop - 1), loser.side.at(fight.end + _REMAX)
    spare = own.bank - scene.winner.side.at(fight.loop - 1).bank
    # With the larger army, only a bank that would have doubled it is to blame.
    enough = fight.own.army_value / (4 if fight.own.army_value <= fight.enemy.army_value else 1)
    if own.supply < NEARLY_MAXED and spare >= max(1000, enough):
        why = f"{_went_in(scene)}, with {rough(own.bank)} unspent at {own.supply:.0f} supply"
        lesson = "Spend your bank before you fight: add production, and keep it all busy."
    elif after.bank >= max(0.75 * fight.net_loss, _LARGE_BANK) and after.supply < NEARLY_MAXED:
        why = f"{_went_in(scene)}, and still had {rough(after.bank)} unspent at "
        why += game_time(after.loop)
        lesson = "Have enough production to replace your army as it dies, and use it."
    else:
        return None
    return Finding("unspent", "unspent", why, lesson)


def _went_in(scene: Scene) -> str:
    return f"{scene.loser.they} had {scene.armies}"


def _reinforced(scene: Scene) -> Finding | None:
    fight, loser, winner = scene.fight, scene.loser, scene.winner
    own, other = (
        party.army(fight.end + 1)
        - party.army(fight.loop)
        + price(army_among(party.side.lost_in(fight.loop, fight.end)))
        for party in (loser, winner)
    )
    if other - own < max(_LEAST_REINFORCED, fight.own.army_value / 5, fight.net_loss / 3):
        return None
    why = f"{_went_in(scene)}, but in the {seconds(fight.end - fight.loop)} s that it lasted "
    why += (
        f"{winner.they} added {rough(other)} and {loser.they} {rough(own) if own > 0 else 'none'}"
    )
    lesson = "Keep producing while you fight, and leave before their new units tip it."
    return Finding("fight", "reinforcements", why, lesson)


def _execution(scene: Scene) -> Finding:
    """Neither the armies nor their upgrades explain it."""
    fight, stayed = scene.fight, _stayed(scene)
    larger = fight.own.strength >= weaknesses.OUTNUMBERED * fight.enemy.strength
    ground = {"away": f" on {scene.winner.their} ground", "home": " at home"}.get(fight.where, "")
    if fight.expected < POOR_ODDS and fight.attacker == "own" and not larger:
        why = f"{_went_in(scene)}, which{ground} gave {scene.odds}"
        lesson = "The defender has the edge. Attack with a clear lead, or let them come to you."
        return Finding("fight", "poor_odds", why + stayed, lesson)
    good = fight.expected >= GOOD_ODDS
    why = f"it was lost from {'good ' * good}{scene.odds}{ground}, with {scene.armies}"
    why += f", and {listed(fight.own.defence)} to help" if fight.own.defence else ""
    if larger and not good:
        why = f"it was not for want of numbers: {_went_in(scene)}"
        why += f", but {scene.odds}{ground}"
    lesson = "The numbers do not explain it. Watch that fight for position and spells."
    if not good and fight.attacker == "own":
        lesson = "A lead in army is not enough on their ground. Go in only with a large one."
    if stayed:
        lesson = "Leave a fight as soon as the first trades go against you."
    return Finding("fight", "good_odds" if good else "even_odds", why + stayed, lesson)


def _stayed(scene: Scene) -> str:
    """That the loser fought on well after falling far behind, where there was somewhere to go."""
    loser, fight = scene.loser, scene.fight
    both = scene.deaths(loser), scene.deaths(scene.winner)
    for loop in range(fight.loop, fight.end - _TIME_TO_LEAVE, loops(2)):
        lost, killed = (price(d for d in deaths if d.loop <= loop) for deaths in both)
        rest = fight.own.lost_value - lost
        if (
            lost >= max(2 * killed, fight.own.lost_value / 5)
            and rest >= lost
            and fight.where != "home"
        ):
            return (
                f"; by {game_time(loop)} {loser.they} were losing two for one, "
                f"and went on to lose {rough(rest)} more"
            )
    return ""


_RULES: Sequence[Callable[[Scene], Finding | None]] = (
    _no_detection,
    _no_anti_air,
    _rush,
    _unarmed,
    _army_away,
    _raid,
    _gamble,
    _static_defence,
    _poor_odds,
    _outnumbered,
    _upgrade_timing,
    _unspent,
    _upgrades,
    _reinforced,
    _a_little_smaller,
    _execution,
)
