"""Explains a game that slipped away without one blow, by what most of the gap was made of."""

from quarkmind.model.game.clock import game_time, loops
from quarkmind.operators.game.phrases import number
from quarkmind.operators.game.review.cause.player_side import (
    EARLY,
    Finding,
    PlayerSide,
    army_among,
    killers,
    price,
    rough,
    workers_among,
)
from quarkmind.operators.game.review.cause.turn import LEAD_IN, Turn

_LATE_BASE = loops(30)  # three times that against Zerg, who expands first as a matter of course
_LEAST_BANK = 400  # beyond the other side's
_LEAST_ATTACK = 300
_FEW_WORKERS = 3


def explain_slide(loser: PlayerSide, winner: PlayerSide, turn: Turn) -> Finding:
    end = turn.end
    own, other = loser.side.at(end), winner.side.at(end)
    gap = max(other.worth + other.in_progress - own.worth - own.in_progress, 1)
    behind = f"by {game_time(end)} {loser.they} had {_deficits(loser, winner, end)}"
    lost = loser.side.lost_in(turn.start - LEAD_IN, end)
    killed = winner.side.lost_in(turn.start - LEAD_IN, end)
    staked = f"{loser.they} had cut workers for an army" if _staked(loser, winner, turn) else None
    if why := loser.proxy(end) or staked:
        harm = len(winner.workers_lost(end))
        done = "only " * (harm <= _FEW_WORKERS) + winner.workers(harm) if harm else "no workers"
        return Finding("failed_attack", behind, f"{why}, and the attack killed {done}")
    if why := winner.proxy(end):
        cost = rough(own.lost)
        return Finding("all_in", behind, f"{why}, and it had cost {loser.them} {cost} in resources")
    raided = len(workers_among(lost)) - len(workers_among(killed))
    if raided >= max(_FEW_WORKERS, (other.workers - own.workers) / 2):
        workers = workers_among(lost)
        by = f"{winner.their} {killers(workers) or 'attacks'}"
        return Finding("raid", behind, f"{by} picked off {loser.workers(len(workers))} meanwhile")
    traded, spare = price(lost) - price(killed), own.bank - other.bank
    if spare >= max(_LEAST_BANK, gap / 2, traded):
        why = f"{loser.they} had {rough(own.bank)} unspent, to {winner.their} {rough(other.bank)}"
        return Finding("unspent", behind, why)
    if traded >= gap / 2:
        mostly = f", mostly to {named}," if (named := killers(lost)) else ""
        trade = f"lost {rough(price(lost))} in resources{mostly} to kill {rough(price(killed))}"
        return Finding("fight", behind, f"in that time {loser.they} {trade}")
    return Finding("economy", behind, _slow_economy(loser, winner, end))


def _deficits(loser: PlayerSide, winner: PlayerSide, end: int) -> str:
    """The two plainest things in which the loser was behind."""
    own, other, theirs = loser.side.at(end), winner.side.at(end), winner.their
    army = f"an army worth {rough(own.army)}" if own.army else "no army"
    shown = []
    if other.workers - own.workers >= _FEW_WORKERS:
        shown.append(f"{loser.workers(own.workers)} to {theirs} {other.workers}")
    if other.army - own.army >= max(own.army / 5, 200):
        shown.append(f"{army} to {theirs} {rough(other.army)}")
    if other.income > 1.1 * own.income:
        shown.append(f"an income of {rough(own.income)} a minute to {theirs} {rough(other.income)}")
    return (
        " and ".join(shown[:2]) or f"{rough(own.worth)} standing to {theirs} {rough(other.worth)}"
    )


def _staked(loser: PlayerSide, winner: PlayerSide, turn: Turn) -> bool:
    """Cutting workers is an attack only if the money went into an army that went out."""

    def committed(loop: int) -> bool:
        made, theirs = (
            party.side.at(loop).army + price(army_among(party.side.lost_in(0, loop)))
            for party in (loser, winner)
        )
        lean = loser.cut_workers(loop) and loser.workers_made(loop) <= 0.85 * winner.workers_made(
            loop
        )
        return loop <= EARLY and lean and made >= max(1.1 * theirs, _LEAST_ATTACK)

    fell_there = [d for d in army_among(loser.side.lost_in(0, turn.end)) if d.ground == "away"]
    killed_there = [d for d in winner.side.lost_in(0, turn.end) if d.ground == "home"]
    went_out = price(fell_there + killed_there) >= _LEAST_ATTACK / 3
    return went_out and (committed(turn.start) or committed(turn.end))


def _slow_economy(loser: PlayerSide, winner: PlayerSide, end: int) -> str:
    reasons = []
    fewer = winner.workers_made(end) - loser.workers_made(end)
    if fewer >= _FEW_WORKERS:
        reasons.append(f"{loser.they} had made {number(fewer)} fewer workers")
    own, theirs = ([loop for loop in p.expansions() if loop <= end] for p in (loser, winner))
    for nth, began in zip(("second", "third", "fourth"), theirs, strict=False):
        mine = own.pop(0) if own else None
        if (mine or end) - began >= _LATE_BASE * (3 if winner.race == "Zerg" != loser.race else 1):
            when = f"went down at {game_time(mine)}" if mine else "was not yet started"
            reasons.append(
                f"{loser.their} {nth} base {when}, against {game_time(began)} for {winner.their}s"
            )
            break
    more = winner.mined(end) - loser.mined(end)
    mined = f"{winner.they} had mined {rough(more)} more" if more > 0 else ""
    if reasons:
        return " and ".join(reasons) + (f", so {mined}" if mined else "")
    return f"no fight was to blame: {mined or f'{winner.they} had simply built more'}"
