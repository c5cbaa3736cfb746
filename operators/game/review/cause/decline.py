"""Explains a game that slipped away without one fight."""

from collections.abc import Sequence

from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.fights import ReviewedFight
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.cause.shortfall import Standing, explain_shortfall
from quarkmind.operators.game.review.cause.turn import Turn
from quarkmind.operators.game.review.player_side import EARLY, PlayerSide, army_among, price, rough

_LEAST_ATTACK = 300
_FEW_WORKERS = 3
_SOON = loops(120)


def explain_slide(
    loser: PlayerSide, winner: PlayerSide, turn: Turn, fights: Sequence[ReviewedFight]
) -> Finding:
    end, early = turn.end, min(turn.end, turn.start + _SOON)
    staked = f"{loser.they} had cut workers for an army" if _staked(loser, winner, turn) else None
    if why := loser.proxy(early) or staked:
        harm = len(winner.workers_lost(min(end, early + _SOON // 2)))
        done = "only " * (harm <= _FEW_WORKERS) + winner.workers(harm) if harm else "no workers"
        lesson = "Keep making workers behind an early attack, and expand when it stalls."
        return Finding("failed_attack", "gamble", f"{why}, and the attack killed {done}", lesson)
    at_home = price(death for death in loser.side.lost_in(0, early) if death.ground == "home")
    rushed = winner.all_in(loser, early) if at_home >= _LEAST_ATTACK else None
    if why := winner.proxy(early) or rushed:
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
    standing = f"{rough(own.worth)} standing to {theirs} {rough(other.worth)}"
    return f"by {game_time(end)} {loser.they} had {' and '.join(shown[:2]) or standing}"


def _staked(loser: PlayerSide, winner: PlayerSide, turn: Turn) -> bool:
    """Cutting workers is an attack only if the money went into an army that went out."""

    def committed(loop: int) -> bool:
        made, theirs = (
            party.army(loop) + price(army_among(party.side.lost_in(0, loop)))
            for party in (loser, winner)
        )
        lean = loser.is_lean(winner, loop)
        return loop <= EARLY and lean and made >= max(1.25 * theirs, _LEAST_ATTACK)

    fell_there = [d for d in army_among(loser.side.lost_in(0, turn.end)) if d.ground == "away"]
    killed_there = [d for d in winner.side.lost_in(0, turn.end) if d.ground == "home"]
    went_out = price(fell_there + killed_there) >= _LEAST_ATTACK / 3
    return went_out and any(
        map(committed, range(turn.start, min(turn.end, turn.start + _SOON) + 1, loops(20)))
    )
