"""Why one side had less than the other.

All that a side has mined is army, bank, economy and tech, losses, or in production. So a gap is
the sum of the gaps in those, and the largest of them is followed back to its own reason.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from quarkmind.model.game.catalog import basic, count_role
from quarkmind.model.game.clock import game_time, loops
from quarkmind.model.game.fights import WORKER_WORTH, ReviewedFight
from quarkmind.model.game.hindsight import BUILD_KEPT_FOR, Sample
from quarkmind.model.wording import ORDINALS, plural
from quarkmind.operators.game.position import NEARLY_MAXED
from quarkmind.operators.game.review.cause.finding import Finding
from quarkmind.operators.game.review.player_side import (
    PlayerSide,
    killers_of,
    price,
    rough,
    workers_among,
)

_FEW_WORKERS = 4
_ORDINARY_BANK, _LOOSE_CHANGE = 1200, 150
_LEVEL_WITHIN = 1  # workers
_LATE_BASE, _STILL_TELLS = loops(30), loops(300)
_MINED_BY = loops(45)  # the workers that mined the money are those of a little before
_SLIDE_BEGINS = loops(120)  # at most this long before it shows in the odds
_JUST_BEFORE = loops(20)
_EXPANSIONS = ORDINALS[1:6]


class Standing(NamedTuple):
    """Both sides just before a loop, with the loser's fights."""

    loser: PlayerSide
    winner: PlayerSide
    loop: int
    fights: Sequence[ReviewedFight]
    slide: int | None = None
    """When the slide began, if the gap is one's."""

    def mined_more(self, since: int) -> int:
        """What the winner had mined beyond the loser, from that loop on."""
        own, other = (p.mined(self.loop) - p.mined(since) for p in (self.loser, self.winner))
        return other - own


def explain_shortfall(standing: Standing, in_army: bool) -> Finding:
    """Of the army if `in_army`, and else of all that stood on the map."""
    loser, winner, loop, fights, slide = standing

    def ahead(read: Callable[[Sample], int], at: int) -> int:
        return read(winner.side.at(at)) - read(loser.side.at(at))

    def invested(sample: Sample) -> int:
        return sample.economy + sample.tech + sample.in_progress

    def gap(at: int) -> int:
        return winner.army(at) - loser.army(at) + ahead(invested, at - 1) * (not in_army)

    # Only what happened since the sides were last level can have opened the gap.
    earlier = (sample.loop for sample in reversed(loser.side.samples) if sample.loop < loop)
    level = gap(loop) / 10
    since = next((at for at in earlier if gap(at) <= level), 0)
    since = since if slide is None else max(min(since, slide), slide - _SLIDE_BEGINS)
    since = min([since, *(fight.loop for fight in fights if fight.loop < since <= fight.end)])

    def gained(read: Callable[[Sample], int]) -> int:
        return ahead(read, loop - 1) - ahead(read, since)

    bank = attrgetter("bank")
    lost, killed = (price(party.side.lost_in(since, loop - 1)) for party in (loser, winner))
    mined = standing.mined_more(since)
    usual = max(_LOOSE_CHANGE, loser.army(loop) / 10)
    spare = loser.side.at(loop - 1).bank - _ORDINARY_BANK - usual
    maxed = loser.side.at(loop - 1).supply >= NEARLY_MAXED
    terms: dict[Callable[[Standing], Finding], float] = {
        # What they mined more and put back into economy is no army.
        partial(_mined_less, since=since): mined - max(gained(invested), 0) * in_army / 2,
        # The opponent's hoard does not excuse one that would have bought the missing army.
        _unspent: 0 if maxed else max(-ahead(bank, loop - 1) - usual, spare * (1 + in_army) / 2),
        partial(_traded_worse, since=since): lost - killed,
        _invested: -max(gained(invested), ahead(invested, loop - 1)) * in_army,
    }
    return max(terms, key=terms.__getitem__)(standing)


def _unspent(standing: Standing) -> Finding:
    loser, winner, loop, *_ = standing
    own, other = loser.side.at(loop - 1), winner.side.at(loop - 1)
    why = f"{loser.they} had {rough(own.bank)} unspent"
    why += f", to {winner.their} {rough(other.bank)}" if 3 * other.bank < 2 * own.bank else ""
    lesson = "Spend as you mine: when the bank grows, add production and keep it all busy."
    if own.supply >= own.supply_cap - 1:
        why += f", and were supply blocked at {own.supply_cap:.0f}"
        lesson = "Build supply ahead of need, so that your money can become army."
    return Finding("unspent", "unspent", why, lesson)


def _invested(standing: Standing) -> Finding:
    loser, winner, loop, *_ = standing
    own, other = loser.side.at(loop - 1), winner.side.at(loop - 1)
    more = {
        "workers and bases": own.economy - other.economy,
        "tech and buildings": own.tech - other.tech,
        "what was still in production": own.in_progress - other.in_progress,
    }
    what = max(more, key=more.__getitem__)
    why = f"{loser.they} had put {rough(more[what])} more than {winner.them} into {what}"
    if blind := loser.unscouted(loop - loops(120), loop):
        why += f", and {blind}"
    lesson = "Keep an eye on their army, and match it before you invest in anything else."
    return Finding("fight", "greed", why, lesson)


def _traded_worse(standing: Standing, since: int) -> Finding:
    loser, winner, loop, fights, _ = standing
    lost, killed = (party.side.lost_in(since, loop - 1) for party in (loser, winner))
    raided, net = len(workers_among(lost)) - len(workers_among(killed)), price(lost) - price(killed)
    if raided >= _FEW_WORKERS and WORKER_WORTH * raided >= net:
        return _raided(standing)
    why = f"since {game_time(since)} {loser.they} had lost {rough(price(lost))}"
    why += f" to kill {rough(price(killed))}" if killed else " for nothing"
    lesson = "Keep your units alive: pull back from each small trade that is going against you."
    earlier = (fight for fight in fights if since <= fight.end and fight.loop < loop)
    worst = max(earlier, key=lambda fight: fight.net_loss, default=None)
    if worst and 2 * worst.net_loss >= net > 0:
        what = "attack" if worst.attacker == "own" else "fight"
        why += f", above all in the {what} of {game_time(worst.loop)}"
        lesson = f"Break off a losing {what} sooner, and rebuild before the next."
        if loop - worst.end <= _JUST_BEFORE:
            lesson = (
                "Keep your army together: a part that is caught alone loses the next fight too."
            )
    return Finding("fight", "earlier_fights", why, lesson)


def _raided(standing: Standing) -> Finding:
    loser, _, loop, fights, _ = standing
    dead = loser.workers_lost(loop - 1)
    why = f"{loser.they} had lost {loser.workers(len(dead))} before then"
    why += f", mostly to {named}" if (named := killers_of(dead)) else ""
    raids = [fight for fight in fights if fight.loop < loop]
    worst = max(raids, key=lambda fight: fight.own.workers_lost, default=None)
    if worst and 2 * worst.own.workers_lost >= len(dead):
        why += f", {worst.own.workers_lost} of them at {game_time(worst.loop)}"
    lesson = "Guard each mineral line, pull workers at the first hit, and replace them at once."
    return Finding("raid", "earlier_raids", why, lesson)


def _mined_less(standing: Standing, since: int) -> Finding:
    loser, winner, loop, *_ = standing
    then, more = max(loop - _MINED_BY, 0), winner.mined(loop) - loser.mined(loop)
    mined = f", and in all {winner.they} had mined {rough(more)} more" if more > 0 else ""
    times = [sample.loop for sample in loser.side.samples if sample.loop < loop]
    unmade = {at: winner.workers_made(at) - loser.workers_made(at) for at in times}
    lately = [at for at in times if at >= since] or times
    widest = max(reversed(lately), key=unmade.__getitem__)
    raided = len(loser.workers_lost(then)) - len(winner.workers_lost(then))
    if raided >= max(unmade[widest], _FEW_WORKERS):
        found = _raided(standing)
        return found._replace(why=found.why + mined)
    fewer = fmean(winner.side.at(at).workers - loser.side.at(at).workers for at in lately)
    late, worker = _late_base(loser, winner, then), basic(loser.race, "worker").plural
    if fewer < _FEW_WORKERS / 2 and late:
        return Finding("economy", "expansion", late + mined, "Take your next base sooner.")
    if min(fewer, unmade[widest] - _LEVEL_WITHIN) <= 0:
        less = standing.mined_more(since)
        if less < _LOOSE_CHANGE:
            lesson = "Watch the minutes before that in the replay: the numbers do not explain it."
            return Finding("unclear", None, "no one thing explains that gap", lesson)
        why = f"{loser.they} were not short of workers, but from {game_time(since)} mined "
        why += f"{rough(less)} less"
        lesson = f"Make {worker} sooner, and keep them mining: 16 to a base, three to a gas."
        return Finding("economy", "mining", why, lesson)
    level = max((at for at in times if at < widest and unmade[at] <= _LEVEL_WITHIN), default=0)
    made, theirs = (p.workers_made(widest) - p.workers_made(level) for p in (loser, winner))
    few = loser.workers(made) if made > 0 else f"no {worker}"
    why = f"from {game_time(level)} to {game_time(widest)} {loser.they} added {few}"
    why += f" while {winner.they} added {theirs}" + (f"; {late}" if late else "")
    lesson = f"Keep making {worker} from every base, and expand before they are full."
    return Finding("economy", "workers", why + mined, lesson)


def _late_base(loser: PlayerSide, winner: PlayerSide, until: int) -> str:
    spare = int(winner.race == "Zerg" != loser.race)  # who is a base ahead as a matter of course
    if until > BUILD_KEPT_FOR:
        have, other = (
            count_role(Counter(site.type for site in party.side.sites_before(until)), "base")
            for party in (loser, winner)
        )
        behind = f"{loser.they} had {plural(have, 'base')} to {winner.their} {other}"
        return behind if other > have + spare else ""
    own, theirs = ([loop for loop in p.expansions() if loop <= until] for p in (loser, winner))
    for n, (nth, began) in enumerate(zip(_EXPANSIONS, theirs[spare:], strict=False)):
        mine = own[n] if n < len(own) else until
        if mine - began >= _LATE_BASE and mine >= until - _STILL_TELLS:
            late = f"{loser.their} {nth} base dated from {game_time(mine)}"
            late = late if n < len(own) else f"{loser.they} had no {nth} base"
            return f"{late}, and {winner.their}s dated from {game_time(theirs[n])}"
    return ""
