"""Roots in a battle itself: whether to take it, with what, and for how long."""

from quarkmind.model.game.catalog import UPGRADES, value_of
from quarkmind.model.game.clock import game_time, loops, seconds
from quarkmind.model.game.fights import GOOD_ODDS, POOR_ODDS
from quarkmind.operators.game.phrases import listed
from quarkmind.operators.game.playbook.knowledge import PLAYBOOK
from quarkmind.operators.game.position import NEARLY_MAXED
from quarkmind.operators.game.review import weaknesses
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.scene import Scene
from quarkmind.operators.game.review.cause.shortfall import explain_shortfall
from quarkmind.operators.game.review.player_side import EARLY, army_among, price, rough

_LEAST_REINFORCED = 600
_JUST_AFTER = loops(45)
_LARGE_BANK, _REMAX = 3000, loops(45)
_TIME_TO_LEAVE = loops(8)


def gamble(scene: Scene) -> Finding | None:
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
    if scene.fight.enemy.defence and scene.fight.own.army:
        why += f" and {listed(scene.fight.enemy.defence)}"
    lesson = "Keep making workers behind an early attack, and call it off when they are ready."
    return Finding("failed_attack", "gamble", why, lesson)


def static_defence(scene: Scene) -> Finding | None:
    if not weaknesses.is_into_defence(scene.fight):
        return None
    why = f"{scene.loser.they} took {scene.armies} into {listed(scene.fight.enemy.defence)}"
    lesson = "Look before you go in. If they have dug in, expand or hit another base."
    return Finding("fight", "static_defence", f"{why}, at {scene.odds}", lesson)


def poor_odds(scene: Scene) -> Finding | None:
    if not weaknesses.is_at_poor_odds(scene.fight):
        return None
    why = f"{scene.loser.they} went out to it with {scene.armies}, at {scene.odds}"
    lesson = "Size up their army before you move out, and stay by your defences while it is larger."
    if scene.fight.enemy.army_value > weaknesses.FAR_LARGER * scene.fight.own.army_value:
        why += f"; {explain_shortfall(scene.standing, in_army=True).why}"
    return Finding("fight", "poor_odds", why, lesson)


def outnumbered(scene: Scene) -> Finding | None:
    return _smaller(scene) if weaknesses.is_outnumbered(scene.fight) else None


def a_little_smaller(scene: Scene) -> Finding | None:
    fight = scene.fight
    smaller = fight.enemy.army_value > weaknesses.LARGER * fight.own.army_value
    return _smaller(scene) if smaller and fight.expected < GOOD_ODDS else None


def _smaller(scene: Scene) -> Finding:
    found = explain_shortfall(scene.standing, in_army=True)
    return found._replace(why=f"{scene.loser.they} had {scene.armies}: {found.why}")


def upgrade_timing(scene: Scene) -> Finding | None:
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


def upgrades(scene: Scene) -> Finding | None:
    own, other = scene.fight.own.levels, scene.fight.enemy.levels
    if sum(other) - sum(own) < 2:
        return None
    why = f"{scene.loser.their} attack and armor were at +{own[0]}/+{own[1]}, against "
    why += f"{scene.winner.their} +{other[0]}/+{other[1]}; {_went_in(scene)}"
    lesson = "Start attack and armor upgrades sooner, and start each level as the last finishes."
    return Finding("fight", "upgrades", why, lesson)


def unspent(scene: Scene) -> Finding | None:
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


def reinforced(scene: Scene) -> Finding | None:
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


def execution(scene: Scene) -> Finding:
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
    if larger and not good and fight.where == "away":
        lesson = "A lead in army is not enough on their ground. Go in only with a large one."
    if stayed:
        lesson = "Leave a fight as soon as the first trades go against you."
    return Finding("fight", "good_odds" if good else "even_odds", why + stayed, lesson)


def _stayed(scene: Scene) -> str:
    """That the loser fought on well after falling far behind, where there was somewhere to go."""
    loser, fight = scene.loser, scene.fight
    if fight.where == "home":
        return ""
    both = scene.deaths(loser), scene.deaths(scene.winner)
    for loop in range(fight.loop, fight.end - _TIME_TO_LEAVE, loops(2)):
        lost, killed = (price(d for d in deaths if d.loop <= loop) for deaths in both)
        rest = fight.own.lost_value - lost
        if rest >= lost >= max(2 * killed, fight.own.lost_value / 5):
            return (
                f"; by {game_time(loop)} {loser.they} were losing two for one, "
                f"and went on to lose {rough(rest)} more"
            )
    return ""
