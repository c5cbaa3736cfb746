"""Explains a game that slipped away without one fight."""

from collections.abc import Sequence

from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.fights import ReviewedFight
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.shortfall import Standing, explain_shortfall
from quarkmind.operators.game.review.cause.turn import Turn
from quarkmind.operators.game.review.player_side import (
    EARLY,
    PlayerSide,
    army_among,
    price,
    rough,
    workers_among,
)

_LEAST_ATTACK = 300
_FEW_WORKERS = 3
_SOON = loops(120)


def explain_slide(
    loser: PlayerSide, winner: PlayerSide, turn: Turn, fights: Sequence[ReviewedFight]
) -> Finding:
    end, early = turn.end, min(turn.end, turn.start + _SOON)
    proxy = winner.proxy(early)
    if (loser.proxy(early) or not proxy) and (found := _gamble(loser, winner, turn, early)):
        return found
    at_home = price(death for death in loser.side.lost_in(0, early) if death.ground == "home")
    rushed = winner.all_in(loser, early) if at_home >= _LEAST_ATTACK else None
    if why := proxy or rushed:
        blind = loser.unscouted(0, turn.start)
        why += f"; {loser.they} {blind}" if blind else ""
        why += f", and it cost {loser.them} {rough(at_home)} at home" if at_home else ""
        lesson = "Scout early, round your own bases too, and answer a rush with units at once."
        return Finding("all_in", "unscouted" if blind else "greed", why, lesson)
    own, other = loser.side.at(end - 1), winner.side.at(end - 1)
    return explain_shortfall(
        Standing(loser, winner, end, fights, turn.start), own.economy >= other.economy
    )


def deficits(loser: PlayerSide, winner: PlayerSide, end: int) -> str:
    """The two plainest things in which the loser was behind, as a clause."""
    own, other, theirs = loser.side.at(end - 1), winner.side.at(end - 1), winner.their
    army, other_army = loser.army(end), winner.army(end)
    shown = []
    if other.workers - own.workers >= _FEW_WORKERS:
        shown.append(f"{loser.workers(own.workers)} to {theirs} {other.workers}")
    if other_army - army >= max(army / 5, 200):
        shown.append(
            f"{f'an army worth {army:,}' if army else 'no army'} to {theirs} {other_army:,}"
        )
    if other.income > 1.1 * own.income:
        shown.append(f"an income of {rough(own.income)} a minute to {theirs} {rough(other.income)}")
    standing = f"units and buildings worth {rough(own.worth)} to {theirs} {rough(other.worth)}"
    return f"by {game_time(end)} {loser.they} had {' and '.join(shown[:2]) or standing}"


def _gamble(loser: PlayerSide, winner: PlayerSide, turn: Turn, early: int) -> Finding | None:
    """Cutting workers is an attack only if the money went into an army that went out."""

    def committed(loop: int) -> bool:
        made, theirs = (
            party.army(loop) + price(army_among(party.side.lost_in(0, loop)))
            for party in (loser, winner)
        )
        lean = loser.is_lean(winner, loop)
        return loop <= EARLY and lean and made >= max(1.25 * theirs, _LEAST_ATTACK)

    until = min(turn.end, EARLY)
    if turn.fight and turn.fight.attacker == "own" and turn.fight.loop <= until:
        until = turn.fight.end
    cost = price(death for death in loser.side.lost_in(0, until) if death.ground != "home")
    killed = winner.side.lost_in(0, until)
    there = [d for d in loser.side.lost_in(0, until) if d.ground == "away"]
    went_out = price(there + [d for d in killed if d.ground == "home"]) >= _LEAST_ATTACK
    staked = went_out and any(map(committed, range(turn.start, early + 1, loops(20))))
    why = loser.proxy(early) or (f"{loser.they} had cut workers for an army" if staked else None)
    if not why:
        return None
    dead = len(workers_among(killed))
    why += (
        f", and by {game_time(until)} had killed {winner.workers(dead) if dead else 'no workers'}"
    )
    why += f" and lost {rough(cost)} in resources away from home" if cost else ""
    lesson = "Keep making workers behind an early attack. Once it stalls, stop and expand."
    return Finding("failed_attack", "gamble", why, lesson)
